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
    const CpuLoops *loops;
    SampleKey key; // but for the index
    uint64_t max_pixels;
    bool traced;
    int threads;
    Pool *pools[POOL_COUNT];
} Job;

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
