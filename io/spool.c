#include "io/spool.h"

#include "base/util.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void spool_open(Spool *spool, size_t memory_bytes) {
    *spool = (Spool){checked(malloc(MAX(memory_bytes, 1))), memory_bytes, NULL};
}

void spool_close(Spool *spool) {
    free(spool->memory);
    if (spool->overflow)
        fclose(spool->overflow);
}

static size_t part_in_memory(const Spool *spool, size_t offset, size_t count) {
    return offset < spool->memory_bytes ? MIN(count, spool->memory_bytes - offset) : 0;
}

static bool seek_overflow(Spool *spool, size_t offset) {
    return (spool->overflow || (spool->overflow = tmpfile())) &&
           fseeko(spool->overflow, (off_t)(offset - spool->memory_bytes), SEEK_SET) == 0;
}

static bool fail_overflow(Error *error) {
    return FAIL(error,
                "cannot keep a batch in a temporary file: %s; lower --batch-size or raise "
                "--memory",
                strerror(errno));
}

bool spool_put(Spool *spool, size_t offset, const void *bytes, size_t count, Error *error) {
    size_t near = part_in_memory(spool, offset, count);
    if (near)
        memcpy(spool->memory + offset, bytes, near);
    return near == count ||
           (seek_overflow(spool, offset + near) &&
            fwrite((const char *)bytes + near, count - near, 1, spool->overflow) == 1) ||
           fail_overflow(error);
}

bool spool_write_out(Spool *spool, size_t count, Writer *writer, Error *error) {
    size_t near = part_in_memory(spool, 0, count);
    if (near && !writer_write(writer, spool->memory, near, error))
        return false;
    if (near < count && !seek_overflow(spool, near))
        return fail_overflow(error);
    char piece[64 * KIB];
    for (size_t done = near; done < count; done += sizeof piece) {
        size_t length = MIN(sizeof piece, count - done);
        if (fread(piece, length, 1, spool->overflow) != 1)
            return fail_overflow(error);
        if (!writer_write(writer, piece, length, error))
            return false;
    }
    return true;
}
