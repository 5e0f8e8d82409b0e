// Writes to a descriptor. Small pieces are gathered; large ones are never copied, as stdio would.
#pragma once

#include "base/pool.h"
#include "base/text.h"

// Bytes that do not change while their block is shared.
typedef struct {
    const uint8_t *bytes;
    size_t count;
    Block *holder;
} Piece;

// Extends `piece` if `next` follows it in memory.
bool piece_join(Piece *piece, Piece next);

typedef struct {
    int descriptor;
    const char *name; // for messages; borrowed
    Text pending;
    Piece shared;  // pending too, after that
    bool syncs;    // on closing
    bool reserves; // may set disk space aside, because the file is ours alone
    bool has_reserved;
    size_t unreserved; // bytes written since then
} Writer;

bool writer_write(Writer *writer, const void *bytes, size_t count, Error *error);
// Pieces that follow one another in a block are written together, without a copy.
bool writer_share(Writer *writer, Piece piece, Error *error);

bool writer_flush(Writer *writer, Error *error);

// Writes the text and empties it.
bool writer_drain(Writer *writer, Text *text, Error *error);

// These two are for files. The second adds all that was written to `text`.
bool writer_seek(Writer *writer, size_t offset, Error *error);
bool writer_read_back(Writer *writer, Text *text, Error *error);

// Flushes first. Afterwards, or instead, call writer_discard.
bool writer_close(Writer *writer, Error *error);
void writer_discard(Writer *writer);

bool writer_refuse_terminal(const Writer *writer, Error *error);

// Reports errno as a failure to write. Returns false.
bool writer_fail(const Writer *writer, Error *error);
