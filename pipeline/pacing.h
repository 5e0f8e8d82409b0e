// Learns from earlier rows how large chunks should be, and whether a GPU is worth starting. It
// affects speed, never results.
#pragma once

#include "pipeline/chunk.h"
#include "pipeline/job.h"

typedef struct {
    Weight recent[2];   // on the CPU, and on the device
    double rows;        // so far
    Effort effort;      // of those
    size_t device_rows; // that were left when the device joined in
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

// `engine` is NULL for the CPU. `rows_left` counts those that may be started now.
ChunkShape pacing_shape(Pacing *pacing, const Job *job, const ClEngine *engine, size_t next_sample,
                        size_t rows_left);

// `writing` is the seconds that the rows so far have taken to deliver.
bool pacing_device_pays(const Pacing *pacing, const Job *job, size_t next_sample, double writing);
