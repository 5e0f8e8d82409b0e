// What every thread of a run knows, and the memory that they share.
#pragma once

#include "base/pool.h"
#include "fallback/loops.h"
#include "io/listing.h"
#include "pipeline/order.h"
#include "pipeline/ring.h"
#include "pipeline/spec.h"

// Waiting for a pool is allowed only in this order. Nobody waits for the last two.
typedef enum {
    POOL_STAGING,
    POOL_FILES,
    POOL_SCRATCH,
    POOL_RESULTS,
    POOL_UNPACKED,
    POOL_COUNT
} PoolName;

typedef struct {
    const Spec *spec;
    const Listing *listing;
    Order order;
    const bool *done_before; // optional, by index: images that need no work
    const CpuLoops *loops;
    SampleKey key; // a sample brings its epoch, and adds its index
    uint64_t max_pixels;
    bool traced;
    int threads;
    Pool *pools[POOL_COUNT];
    size_t memory;     // the limit on the pools and all else
    size_t burst_rows; // that the output takes at once, and is then busy with
    Ring *ring;        // optional: where rows are computed
    // Optional: slow work on a good row, done by any worker before the row is delivered.
    bool (*finish_row)(const void *context, size_t index, TensorType type, const void *values,
                       Error *error);
    const void *finish_context;
} Job;

static inline bool job_skips(const Job *job, Sample sample) {
    return sample.is_filler || (job->done_before && job->done_before[sample.index]);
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
