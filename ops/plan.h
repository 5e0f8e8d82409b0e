// A plan says how one decoded image becomes one sample, in primitives that executors know.
#pragma once

#include "base/text.h"
#include "ops/arithmetic/measure.h"
#include "ops/arithmetic/point.h"
#include "ops/tables.h"
#include "ops/tensor.h"
#include "ops/warp.h"

enum { PLAN_MAX_SIDE = 1 << 29, NO_OP = -1 };

typedef enum {
    STEP_REMAP,
    STEP_RESAMPLE,
    STEP_WARP,
    STEP_CONVOLVE,
    STEP_POINT,
    STEP_STORE, // a remap whose pixels go through a ValueTable, unless to uint8; always the last
                // step
} StepKind;

// Each step reads the picture that the step before it made.
typedef struct {
    StepKind kind;
    int op;      // its place in the spec, or NO_OP
    Size size;   // of the whole picture that it defines
    Rect region; // the part of it that is computed
    Rect input;  // the part of its input that this needs
    StepData data;
    // A table step or the store may make its `data` from the histogram of this part of its input.
    // With MEASURE_COUNTS, the histogram itself is stored.
    MeasureOp measure;
    Rect measured;
    union {
        Remap remap;
        struct {
            Resample resample;
            WeightLayout weights; // for `region`
        };
        Warp warp;
        ConvolveOp convolve;
        PointOp point;
    };
} Step;

// Zero-initialise to start.
typedef struct {
    Size source_size;
    Rect source_region; // what the decoder must deliver
    Step *steps;
    size_t step_count, step_capacity;
    TensorType tensor;
    const ValueFormula *formula; // if not NULL, it gives the same values as the store's table
    Erasure *erasures;
    size_t erasure_count, erasure_capacity;
    void **allocations;
    size_t allocation_count, allocation_capacity;
} Plan;

// Empties the plan for another image.
void plan_reset(Plan *plan, Size source_size);
void plan_free(Plan *plan);

// Memory that lasts until the next reset.
void *plan_allocate(Plan *plan, size_t bytes);
void plan_add_step(Plan *plan, Step step);

// Resamples and warps have a table that depends on their region; other steps have 0 bytes.
size_t step_table_bytes(const Step *step);
void step_fill_table(const Step *step, void *table);

// The rows of stored pictures are padded to this pitch.
size_t plan_pitch(Rect region);
size_t plan_picture_bytes(Rect region);

// For an executor that keeps every picture whole, in two areas by turns: the source in area 0, the
// first step's result in area 1, and so on. `source` is the part of the source that is stored.
void plan_measure_areas(const Plan *plan, Rect source, size_t area_bytes[2]);
