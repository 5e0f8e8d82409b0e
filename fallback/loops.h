// The CPU's inner loops, as one table for each instruction set.
//
// Loops may write up to the pitch of a row (see plan_pitch), and read PICTURE_SLACK pixels past
// the end of one.
#pragma once

#include "base/error.h"
#include "ops/plan.h"

// Loops are given at most this many rows at once.
enum { BAND_ROWS = 8 };

// Computes `out->region`, which is whole rows of the step's region. `data` is the step's table if
// it has one, and otherwise its data.
typedef void StepLoop(const Step *step, const void *data, const Picture *in, const Picture *out);

typedef struct {
    const char *name;
    void (*fill_table)(const Step *step, void *table); // of cpu_table_bytes
    StepLoop *steps[STEP_STORE];                       // by kind
    // Makes the data of a step that measures its input.
    void (*measure)(const Step *step, const Picture *in, LevelTable *table);
    // `in` is whole rows of the tensor, with the store's remap applied.
    void (*store)(const Plan *plan, const ValueTable *values, const Picture *in, void *tensor);
} CpuLoops;

// A resample's table is followed by room for an instruction set's own form of it, which may take
// three more words for each output.
static inline size_t cpu_table_bytes(const Step *step) {
    size_t bytes = step_table_bytes(step);
    return step->kind == STEP_RESAMPLE
               ? 2 * bytes + 3 * sizeof(int32_t) * (size_t)step->weights.outputs
               : bytes;
}

extern const CpuLoops PORTABLE_LOOPS, AVX2_LOOPS;

enum { MAX_INSTRUCTION_SETS = 2 };

// Those that this processor can run, slowest first. Returns how many.
size_t cpu_loops_supported(const CpuLoops *supported[MAX_INSTRUCTION_SETS]);

// The fastest, or the one that GPUPREP_CPU names.
const CpuLoops *cpu_loops_choose(Error *error);
