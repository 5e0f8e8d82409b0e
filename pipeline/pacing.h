// Chooses the size of chunks from what earlier rows weighed. It affects speed, never results.
#pragma once

#include "pipeline/chunk.h"
#include "pipeline/job.h"

// Recent rows: on the CPU, and on the device.
typedef struct {
    Weight recent[2];
} Pacing;

typedef struct {
    size_t rows;
    size_t staging_bytes, results_bytes;
    size_t most_chunks; // that may be under way, this one included
} ChunkShape;

size_t pacing_most_chunks(const Job *job);

// The most that a chunk of ordinary images takes.
size_t pacing_staging_bytes(const Job *job);
size_t pacing_unpacked_bytes(const Job *job);

void pacing_record(Pacing *pacing, const Chunk *chunk);

// `engine` is NULL for the CPU.
ChunkShape pacing_shape(const Pacing *pacing, const Job *job, const ClEngine *engine,
                        size_t rows_left);
