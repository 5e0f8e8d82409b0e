#include "io/writer.h"

#include "base/util.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define LARGE_PIECE (32 * KIB)
#define GATHERED_BYTES (256 * KIB)

bool writer_fail(const Writer *writer, Error *error) {
    error_set(error, "cannot write %s: %s", writer->name, strerror(errno));
    error->passing = true;
    return false;
}

static bool write_fully(Writer *writer, const char *bytes, size_t count, Error *error) {
    while (count) {
        ssize_t written = write(writer->descriptor, bytes, count);
        if (written >= 0) {
            bytes += written;
            count -= (size_t)written;
        } else if (errno == EAGAIN) { // the parent may have made its pipe non-blocking
            poll(&(struct pollfd){.fd = writer->descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return writer_fail(writer, error);
        }
    }
    return true;
}

bool writer_flush(Writer *writer, Error *error) {
    size_t count = writer->pending.length;
    writer->pending.length = 0;
    return write_fully(writer, writer->pending.bytes, count, error);
}

bool writer_write(Writer *writer, const void *bytes, size_t count, Error *error) {
    if (count >= LARGE_PIECE)
        return writer_flush(writer, error) && write_fully(writer, bytes, count, error);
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
    if (writer->syncs && fsync(writer->descriptor) != 0)
        return writer_fail(writer, error);
    int descriptor = writer->descriptor;
    writer->descriptor = -1;
    return close(descriptor) == 0 || writer_fail(writer, error);
}

void writer_discard(Writer *writer) {
    if (writer->descriptor >= 0)
        close(writer->descriptor);
    text_free(&writer->pending);
}

bool writer_refuse_terminal(const Writer *writer, Error *error) {
    return !isatty(writer->descriptor) ||
           REFUSE(error,
                  "will not write binary data to a terminal; redirect it, or give -o a path");
}
