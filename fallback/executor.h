// Runs a plan on the calling thread.
#pragma once

#include "codecs/image.h"
#include "fallback/loops.h"
#include "ops/plan.h"

typedef struct {
    const CpuLoops *loops;
    const Image *image;
    PixelRules rules;
    const Plan *plan;
    void *scratch; // of cpu_scratch_bytes, aligned to 64
    void *out;     // of tensor_bytes
} CpuJob;

size_t cpu_scratch_bytes(const Image *image, const Plan *plan);

// Fails only if the file is bad. Adds the time spent on the plan's steps to `*transform_seconds`.
bool cpu_execute(const CpuJob *job, double *transform_seconds, Error *error);
