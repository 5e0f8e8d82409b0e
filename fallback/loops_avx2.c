// Compiled with -mavx2. It chooses, for each step, between the intrinsics and the plain loops.
#include "fallback/plain_loops.h"

#ifdef __x86_64__
#include "fallback/avx2_blend.h"
#include "fallback/avx2_resample.h"
#include "fallback/avx2_store.h"
#include "fallback/avx2_table.h"
#include "fallback/avx2_warp.h"
#include "ops/remap.h"

// For a whole band of at least VECTOR_PIXELS columns, with no padding.
static void transpose_band(Remap remap, const Picture *in, const Picture *out) {
    Rect region = out->region;
    int32_t leftmost = remap.below.x > 0 ? region.y : region.y + BAND_ROWS - 1;
    Point start = remap_source(remap, region.x, leftmost);
    ptrdiff_t in_step = remap.right.y * (ptrdiff_t)in->pitch,
              out_step = remap.below.x * (ptrdiff_t)out->pitch;
    const Pixel *from = picture_at(in, start.x, start.y);
    Pixel *to = row_of(out, leftmost);
    FOR_EACH_RUN(x, VECTOR_PIXELS, region.width) {
        UNROLLED for (ptrdiff_t top = 0; top < BAND_ROWS; top += 4) {
            __m256i pixels[4];
            for (ptrdiff_t i = 0; i < 4; i++)
                pixels[i] =
                    load_halves(from + (x + i) * in_step + top, from + (x + i + 4) * in_step + top);
            transpose_words(pixels);
            for (ptrdiff_t i = 0; i < 4; i++)
                store_vector(to + (top + i) * out_step + x, pixels[i]);
        }
    }
}

static void avx2_remap(const Step *step, const void *data, const Picture *in, const Picture *out) {
    Rect region = out->region;
    if (step->remap.right.y && region.height == BAND_ROWS && region.width >= VECTOR_PIXELS &&
        !remap_pads(step->remap, region))
        transpose_band(step->remap, in, out);
    else
        plain_remap(step, data, in, out);
}

static void avx2_resample(const Step *step, const void *data, const Picture *in,
                          const Picture *out) {
    if (can_pair_taps(step))
        resample_by_pairs(step, data, in, out);
    else if (picks_nearest(step) && !step->resample.vertical && out->region.width >= VECTOR_PIXELS)
        pick_nearest_across(step, data, in, out);
    else
        plain_resample(step, data, in, out);
}

static void avx2_convolve(const Step *step, const void *data, const Picture *in,
                          const Picture *out) {
    if (step->convolve.sharpens)
        sharpen(step->convolve, in, out);
    else
        plain_convolve(step, data, in, out);
}

static void avx2_point(const Step *step, const void *data, const Picture *in, const Picture *out) {
    if (step->point.kind == POINT_TABLE && padded_width(out) >= BLOCK_PIXELS)
        look_up_levels(data, in, out);
    else if (step->point.kind == POINT_SATURATE)
        saturate(step->point.blend, in, out);
    else
        plain_point(step, data, in, out);
}

const CpuLoops AVX2_LOOPS = {
    "avx2",
    avx2_fill_table,
    {[STEP_REMAP] = avx2_remap,
     [STEP_RESAMPLE] = avx2_resample,
     [STEP_WARP] = avx2_warp,
     [STEP_CONVOLVE] = avx2_convolve,
     [STEP_POINT] = avx2_point},
    plain_measure,
    avx2_store,
};

#endif
