// The CPU's inner loops, as one table for each instruction set.
//
// Loops may write up to the pitch of a row (see plan_pitch), and read PICTURE_SLACK pixels past
// the end of one.
#pragma once

#include "base/error.h"
#include "ops/plan.h"

// Rows of equal length.
typedef struct {
    Pixel *first;
    size_t pitch;
} Rows;

typedef struct {
    const char *name;
    // `in` starts at the first column of `layout->input`.
    void (*resample_across)(Rows in, Rows out, int32_t row_count, const WeightLayout *layout,
                            const int32_t *table);
    // One output row from `taps` input rows.
    void (*resample_down)(Rows in, Pixel *out, int32_t width, const int32_t *weights, int32_t taps);
    // These three compute row `y` of the step's region. `data` and `table` are the step's own.
    void (*point)(const Step *step, const void *data, Source in, Pixel *out, int32_t y);
    void (*warp)(const Step *step, const void *table, Source in, Pixel *out, int32_t y);
    void (*convolve)(const Step *step, Source in, Pixel *out, int32_t y);
    // Adds a row to a histogram.
    void (*count)(uint32_t measure, const Pixel *in, int32_t width, Histogram *histogram);
    // Row `y` of the tensor at `out`.
    void (*store)(const Pixel *in, void *out, int32_t y, const TensorType *type,
                  const ValueTable *values);
} CpuLoops;

extern const CpuLoops PORTABLE_LOOPS, AVX2_LOOPS;

enum { MAX_INSTRUCTION_SETS = 2 };

// Those that this processor can run, slowest first. Returns how many.
size_t cpu_loops_supported(const CpuLoops *supported[MAX_INSTRUCTION_SETS]);

// The fastest, or the one that GPUPREP_CPU names.
const CpuLoops *cpu_loops_choose(Error *error);
