// One pass of Pillow's resize, as a table of integer weights.
#pragma once

#include "ops/arithmetic/neighbours.h"

typedef enum {
    FILTER_NEAREST,
    FILTER_BOX,
    FILTER_BILINEAR,
    FILTER_HAMMING,
    FILTER_BICUBIC,
    FILTER_LANCZOS,
} Filter;

extern const char *const FILTER_NAMES[]; // by enum value, and NULL-terminated

typedef struct {
    Filter filter;
    bool vertical;
    bool mirrored;  // the result of flipping, resampling and flipping back
    Rect window;    // the part of the input that is resampled; pixels outside it are never seen
    int32_t length; // of the output, along the axis
    // If not NULL, these symmetric weights stand in for the filter, from the centre outwards. The
    // length then stays the same, and edges reflect.
    const int32_t *kernel;
    int32_t kernel_radius;
} Resample;

// The table for one region of the output. It holds, as int32_t, the input coordinate of each
// output's first tap, and then `stride` weights for each output. Outputs and taps are padded with
// zero weights to multiples of WEIGHT_GROUP.
enum { WEIGHT_GROUP = 4 };

typedef struct {
    int32_t outputs, stride; // both padded
    int32_t taps;            // that many from each first tap stay inside `input`
    Rect input;              // what the region needs
    const int32_t *cached;   // if not NULL, the table for a window that starts at 0
} WeightLayout;

static inline const int32_t *resample_weights(const WeightLayout *layout, const int32_t *table,
                                              int32_t output) {
    return table + layout->outputs + (ptrdiff_t)output * layout->stride;
}

WeightLayout resample_layout(const Resample *resample, Rect region);
size_t resample_table_bytes(const WeightLayout *layout);
void resample_fill_table(const Resample *resample, Rect region, const WeightLayout *layout,
                         int32_t *table);
