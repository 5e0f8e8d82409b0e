// Compiled with -mavx2.
#include "fallback/plain_loops.h"

#ifdef __x86_64__
#include "fallback/avx2_resample.h"
#include "fallback/avx2_store.h"
#include "fallback/avx2_table.h"

static void avx2_point(const Step *step, const void *data, const Picture *in, const Picture *out) {
    if (step->point.kind == POINT_TABLE && padded_width(out) >= BLOCK_PIXELS)
        look_up_levels(data, in, out);
    else
        plain_point(step, data, in, out);
}

const CpuLoops AVX2_LOOPS = {
    "avx2",
    avx2_fill_table,
    {[STEP_REMAP] = plain_remap,
     [STEP_RESAMPLE] = avx2_resample,
     [STEP_WARP] = plain_warp,
     [STEP_CONVOLVE] = plain_convolve,
     [STEP_POINT] = avx2_point},
    plain_measure,
    avx2_store,
};

#endif
