#include "io/writer.h"

#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define LARGE_PIECE (32 * KIB)
#define GATHERED_BYTES (256 * KIB)
#define RESERVED_BYTES (16 * MIB)

bool writer_fail(const Writer *writer, Error *error) {
    error_set(error, "cannot write %s: %s", writer->name, strerror(errno));
    error->passing = true;
    return false;
}

// Writing into space that is set aside is about a tenth quicker. Nothing is lost if there is none.
static void reserve_ahead(Writer *writer, size_t count) {
    writer->unreserved += count;
    if (!writer->reserves || writer->unreserved < RESERVED_BYTES)
        return;
    writer->unreserved = 0;
    writer->has_reserved = true;
    fallocate(writer->descriptor, FALLOC_FL_KEEP_SIZE, lseek(writer->descriptor, 0, SEEK_CUR),
              (off_t)(count + 2 * RESERVED_BYTES));
}

static bool give_up_reserve(const Writer *writer) {
    return !writer->has_reserved ||
           ftruncate(writer->descriptor, lseek(writer->descriptor, 0, SEEK_END)) == 0;
}

static bool write_after_pending(Writer *writer, const void *bytes, size_t count, Error *error) {
    struct iovec parts[] = {{writer->pending.bytes, writer->pending.length},
                            {(void *)bytes, count}};
    reserve_ahead(writer, writer->pending.length + count);
    writer->pending.length = 0;
    while (parts[0].iov_len || parts[1].iov_len) {
        ssize_t written = writev(writer->descriptor, parts, COUNT_OF(parts));
        if (written < 0 && errno == EAGAIN) // the parent may have made its pipe non-blocking
            poll(&(struct pollfd){.fd = writer->descriptor, .events = POLLOUT}, 1, -1);
        else if (written < 0 && errno != EINTR)
            return writer_fail(writer, error);
        for (struct iovec *part = parts; written > 0 && part < parts + COUNT_OF(parts); part++) {
            size_t done = MIN((size_t)written, part->iov_len);
            if (done)
                *part = (struct iovec){(char *)part->iov_base + done, part->iov_len - done};
            written -= (ssize_t)done;
        }
    }
    return true;
}

bool writer_flush(Writer *writer, Error *error) {
    Piece shared = writer->shared;
    writer->shared = (Piece){0};
    bool written = write_after_pending(writer, shared.bytes, shared.count, error);
    pool_release(&shared.holder);
    return written;
}

bool piece_join(Piece *piece, Piece next) {
    bool follows = piece->holder == next.holder && piece->bytes + piece->count == next.bytes;
    piece->count += follows ? next.count : 0;
    return follows;
}

// A block that is large for its pool is needed back at once.
bool writer_share(Writer *writer, Piece piece, Error *error) {
    if (piece_join(&writer->shared, piece))
        return true;
    if (piece.holder->size > pool_limit(piece.holder->pool) / 4)
        return writer_write(writer, piece.bytes, piece.count, error);
    if (writer->shared.holder && !writer_flush(writer, error))
        return false;
    writer->shared = piece;
    pool_share(piece.holder);
    return true;
}

bool writer_write(Writer *writer, const void *bytes, size_t count, Error *error) {
    if (writer->shared.holder && !writer_flush(writer, error))
        return false;
    if (count >= LARGE_PIECE)
        return write_after_pending(writer, bytes, count, error);
    text_add_bytes(&writer->pending, bytes, count);
    return writer->pending.length < GATHERED_BYTES || writer_flush(writer, error);
}

bool writer_drain(Writer *writer, Text *text, Error *error) {
    size_t count = text->length;
    text->length = 0;
    return writer_write(writer, text->bytes, count, error);
}

bool writer_seek(Writer *writer, size_t offset, Error *error) {
    return writer_flush(writer, error) &&
           (lseek(writer->descriptor, (off_t)offset, SEEK_SET) >= 0 || writer_fail(writer, error));
}

bool writer_read_back(Writer *writer, Text *text, Error *error) {
    if (!writer_seek(writer, 0, error))
        return false;
    char piece[LARGE_PIECE];
    ssize_t count;
    do {
        count = TEMP_FAILURE_RETRY(read(writer->descriptor, piece, sizeof piece));
        text_add_bytes(text, piece, (size_t)MAX(count, 0));
    } while (count > 0);
    return count == 0 || writer_fail(writer, error);
}

bool writer_close(Writer *writer, Error *error) {
    if (!writer_flush(writer, error))
        return false;
    if (!give_up_reserve(writer) || (writer->syncs && fsync(writer->descriptor) != 0))
        return writer_fail(writer, error);
    int descriptor = writer->descriptor;
    writer->descriptor = -1;
    return close(descriptor) == 0 || writer_fail(writer, error);
}

void writer_discard(Writer *writer) {
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    pool_release(&writer->shared.holder);
    text_free(&writer->pending);
}

bool writer_refuse_terminal(const Writer *writer, Error *error) {
    return !isatty(writer->descriptor) ||
           REFUSE(error,
                  "will not write binary data to a terminal; redirect it, or give -o a path");
}
