// A plan says how one decoded image becomes one sample, in primitives that executors know.
#pragma once

#include "base/error.h"
#include "ops/resample.h"
#include "ops/tensor.h"

enum { MAX_OPS = 256, MAX_STEPS = 3 * MAX_OPS + 3, PLAN_MAX_SIDE = 1 << 29 };

typedef enum {
    STEP_REMAP,
    STEP_RESAMPLE,
    STEP_GRAY,
    STEP_STORE, // a remap whose pixels go through the value table; always the last step
} StepKind;

// Each step reads the picture that the step before it made.
typedef struct {
    StepKind kind;
    Size size;   // of the whole picture that it defines
    Rect region; // the part of it that is computed
    union {
        Remap remap;
        struct {
            Resample resample;
            WeightLayout weights; // for `region`
        };
    };
} Step;

typedef struct {
    Size source_size;
    Rect source_region; // what the decoder must deliver
    size_t step_count;
    Step steps[MAX_STEPS];
    TensorType tensor;
    const ValueTable *values;
} Plan;

// What ops see while they add their steps.
typedef struct {
    Plan *plan;
    Size size; // of the picture so far
    bool nearest_only;
    int pillow_version;
    size_t normalization_count;
    Normalization normalizations[MAX_OPS];
} Lowering;

// Shows a picture of this size as it is.
Remap remap_identity(Size size);

// Shows all of a picture of this size, turned so that the source moves in these directions.
Remap remap_facing(Point right, Point below, Size size);

// Shows a stored picture upright, given EXIF's 1 to 8. `*size` becomes the upright size.
Remap remap_orientation(int orientation, Size *size);

// The source pixels of a rectangle of the output, whether visible or not.
Rect remap_source_rect(Remap remap, Rect output);

// Executors keep pictures in two areas by turns: the source in area 0, the first step's result in
// area 1, and so on. Rows are padded to this pitch.
size_t plan_pitch(Rect region);

// `source` is the part of the source that is stored there, and may be empty.
void plan_measure_areas(const Plan *plan, Rect source, size_t area_bytes[2]);

// Add a step that changes `lowering->size` to the step's size.
void lower_step(Lowering *lowering, Step step);
void lower_remap(Lowering *lowering, Remap remap, Size size);
