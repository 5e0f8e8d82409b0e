#include "io/gzip.h"

#include "base/util.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ISA-L needs a member's header in one piece.
#define LONGEST_HEADER (68 * KIB)

struct Gzip {
    FILE *file;
    const char *failure;
    bool is_in_member;
    struct inflate_state state;
    uint8_t in[2 * LONGEST_HEADER], out[256 * KIB];
};

static void top_up(Gzip *gzip, size_t wanted) {
    struct inflate_state *state = &gzip->state;
    size_t kept = state->avail_in;
    if (kept >= wanted || feof(gzip->file))
        return;
    state->next_in = memmove(gzip->in, state->next_in, kept);
    state->avail_in += (uint32_t)fread(gzip->in + kept, 1, sizeof gzip->in - kept, gzip->file);
    if (ferror(gzip->file))
        gzip->failure = strerror(errno);
}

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
    isal_inflate_init(&gzip->state);
    gzip->state.next_in = memcpy(gzip->in, magic, sizeof magic);
    gzip->state.avail_in = sizeof magic;
    return gzip;
}

void gzip_close(Gzip *gzip) {
    if (gzip)
        fclose(gzip->file);
    free(gzip);
}

// Files may be joined, and padded with zeros. False at the end of the last.
static bool start_member(Gzip *gzip) {
    struct inflate_state *state = &gzip->state;
    for (top_up(gzip, LONGEST_HEADER); state->avail_in && !*state->next_in;
         top_up(gzip, LONGEST_HEADER)) {
        state->next_in++;
        state->avail_in--;
    }
    isal_inflate_reset(state);
    state->crc_flag = ISAL_GZIP;
    return gzip->is_in_member = state->avail_in;
}

ssize_t gzip_read(Gzip *gzip, const void **piece) {
    struct inflate_state *state = &gzip->state;
    *piece = state->next_out = gzip->out;
    state->avail_out = sizeof gzip->out;
    while (state->avail_out && !gzip->failure && (gzip->is_in_member || start_member(gzip))) {
        top_up(gzip, 1);
        int status = isal_inflate(state);
        gzip->is_in_member = state->block_state != ISAL_BLOCK_FINISH;
        if (status != ISAL_DECOMP_OK)
            gzip->failure =
                status == ISAL_INCORRECT_CHECKSUM ? "wrong gzip checksum" : "invalid gzip data";
        else if (gzip->is_in_member && state->avail_out && feof(gzip->file))
            gzip->failure = "the gzip data ends early";
    }
    return gzip->failure ? -1 : state->next_out - gzip->out;
}

const char *gzip_failure(const Gzip *gzip) {
    return gzip->failure;
}
