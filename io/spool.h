// Holds bytes until they can be written: in memory up to a limit, and in a temporary file past it.
#pragma once

#include "io/writer.h"

#include <stdio.h>

typedef struct {
    char *memory;
    size_t memory_bytes;
    FILE *overflow;
} Spool;

void spool_open(Spool *spool, size_t memory_bytes);
void spool_close(Spool *spool);

bool spool_put(Spool *spool, size_t offset, const void *bytes, size_t count, Error *error);
bool spool_write_out(Spool *spool, size_t count, Writer *writer, Error *error);
