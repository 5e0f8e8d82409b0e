// Holds bytes until they can be written: where they lie, by sharing their blocks up to a limit, and
// in a temporary file past it.
#pragma once

#include "io/writer.h"

#include <stdio.h>

// To start, set `limit` and leave the rest zero.
typedef struct {
    size_t limit, held_bytes;
    Piece *pieces;
    size_t piece_count, piece_capacity;
    FILE *overflow;
    size_t overflow_bytes;
} Spool;

bool spool_add(Spool *spool, Piece piece, Error *error);

// Empties the spool.
bool spool_write_out(Spool *spool, Writer *writer, Error *error);

void spool_close(Spool *spool);
