// What every thread of a run knows, and the memory that they share.
#pragma once

#include "base/pool.h"
#include "fallback/loops.h"
#include "io/listing.h"
#include "pipeline/spec.h"

// Waiting for a pool is allowed only in this order. Nobody waits for results.
typedef enum { POOL_STAGING, POOL_FILES, POOL_SCRATCH, POOL_RESULTS, POOL_COUNT } PoolName;

typedef struct {
    const Spec *spec;
    const Listing *listing;
    const size_t *order; // the index of each sample; NULL for the whole listing
    size_t sample_count;
    const CpuLoops *loops;
    SampleKey key; // but for the index
    uint64_t max_pixels;
    bool traced;
    int threads;
    Pool *pools[POOL_COUNT];
    // Optional: slow work on a good row, done by any worker before the row is delivered.
    bool (*finish_row)(const void *context, size_t index, TensorType type, const void *values,
                       Error *error);
    const void *finish_context;
} Job;

static inline size_t job_index(const Job *job, size_t sample) {
    return job->order ? job->order[sample] : sample;
}

// What host threads spend their time on.
typedef enum {
    STAGE_READ,
    STAGE_PLAN,
    STAGE_DECODE,
    STAGE_TRANSFORM,
    STAGE_STAGE,
    STAGE_WRITE,
    HOST_STAGE_COUNT,
} HostStage;
