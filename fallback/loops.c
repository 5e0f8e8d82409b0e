#include "fallback/loops.h"

#include "base/names.h"
#include "fallback/plain_loops.h"

#include <stdlib.h>

const CpuLoops PORTABLE_LOOPS = {
    "portable",
    step_fill_table,
    {[STEP_REMAP] = plain_remap,
     [STEP_RESAMPLE] = plain_resample,
     [STEP_WARP] = plain_warp,
     [STEP_CONVOLVE] = plain_convolve,
     [STEP_POINT] = plain_point},
    plain_measure,
    plain_store,
};

size_t cpu_loops_supported(const CpuLoops *supported[MAX_INSTRUCTION_SETS]) {
    size_t count = 0;
    supported[count++] = &PORTABLE_LOOPS;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        supported[count++] = &AVX2_LOOPS;
#endif
    return count;
}

const CpuLoops *cpu_loops_choose(Error *error) {
    const CpuLoops *supported[MAX_INSTRUCTION_SETS];
    size_t count = cpu_loops_supported(supported);
    const char *wanted = getenv("GPUPREP_CPU"), *names[MAX_INSTRUCTION_SETS + 1] = {0};
    if (!wanted || !*wanted)
        return supported[count - 1];
    for (size_t i = 0; i < count; i++)
        names[i] = supported[i]->name;
    int position = names_choose(names, wanted, "GPUPREP_CPU", error);
    return position < 0 ? NULL : supported[position];
}
