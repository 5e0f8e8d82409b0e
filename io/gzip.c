// Not gzread, which would take the damaged start of a joined file for the end.
#include "io/gzip.h"

#include "base/util.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { GZIP_WRAPPER = 16 };

struct Gzip {
    FILE *file;
    const char *failure;
    bool is_in_member;
    z_stream stream;
    uint8_t in[128 * KIB], out[256 * KIB];
};

Gzip *gzip_open(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    char magic[2];
    if (!fread(magic, sizeof magic, 1, file) || memcmp(magic, "\x1F\x8B", sizeof magic) != 0) {
        fclose(file);
        return NULL;
    }
    Gzip *gzip = allocate_zeroed(1, sizeof *gzip);
    gzip->file = file;
    gzip->stream.next_in = memcpy(gzip->in, magic, sizeof magic);
    gzip->stream.avail_in = sizeof magic;
    return checked(inflateInit2(&gzip->stream, GZIP_WRAPPER + MAX_WBITS) == Z_OK ? gzip : NULL);
}

void gzip_close(Gzip *gzip) {
    if (!gzip)
        return;
    inflateEnd(&gzip->stream);
    fclose(gzip->file);
    free(gzip);
}

static bool has_input(Gzip *gzip) {
    z_stream *stream = &gzip->stream;
    if (stream->avail_in || feof(gzip->file))
        return stream->avail_in;
    stream->next_in = gzip->in;
    stream->avail_in = (uInt)fread(gzip->in, 1, sizeof gzip->in, gzip->file);
    if (ferror(gzip->file))
        gzip->failure = strerror(errno);
    return stream->avail_in;
}

ssize_t gzip_read(Gzip *gzip, const void **piece) {
    z_stream *stream = &gzip->stream;
    *piece = stream->next_out = gzip->out;
    stream->avail_out = sizeof gzip->out;
    while (stream->avail_out && !gzip->failure && has_input(gzip)) {
        if (!gzip->is_in_member && !*stream->next_in) { // padding
            stream->next_in++;
            stream->avail_in--;
            continue;
        }
        int status = inflate(stream, Z_NO_FLUSH);
        gzip->is_in_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(stream);
        else if (status != Z_OK)
            gzip->failure = "its gzip data is invalid, or fails its checksum";
    }
    if (stream->avail_out && !gzip->failure && gzip->is_in_member)
        gzip->failure = "its gzip data ends early";
    return gzip->failure ? -1 : stream->next_out - gzip->out;
}

const char *gzip_failure(const Gzip *gzip) {
    return gzip->failure;
}
