// The two passes of a resize, in plain C.
#pragma once

#include "fallback/plain_rows.h"

// The first pixel of the input that row `y` of a horizontal resample needs.
static inline const Pixel *row_to_resample(const Step *step, const Picture *in, int32_t y) {
    return picture_at(in, step->input.x, step->input.y + (y - step->region.y));
}

// Its one weight is 1.
static inline bool picks_nearest(const Step *step) {
    return step->resample.filter == FILTER_NEAREST && !step->resample.kernel;
}

static inline void pick_across(const Pixel *in, Pixel *out, WeightLayout layout,
                               const int32_t *table) {
    // Volatile, because compilers otherwise build vectors from single loads, which is slower.
    const volatile int32_t *columns = table;
#pragma GCC unroll 4
    for (int32_t x = 0; x < layout.outputs; x++)
        out[x] = in[columns[x] - layout.input.x];
}

static inline void weigh_across(const Pixel *in, Pixel *out, WeightLayout layout,
                                const int32_t *table) {
    for (int32_t x = 0; x < layout.outputs; x++) {
        const Pixel *taps = in + (table[x] - layout.input.x);
        const int32_t *weights = resample_weights(&layout, table, x);
        WeightedSum sum = weighted_start();
        for (int32_t k = 0; k < layout.taps; k++)
            sum = weighted_add(sum, taps[k], weights[k]);
        out[x] = weighted_finish(sum);
    }
}

// Down a column, channels need not be told apart.
static inline void weigh_down(const Pixel *in, size_t pitch, Pixel *out, size_t width,
                              const int32_t *weights, size_t taps) {
    enum { RUN = 8 * sizeof(Pixel) };
    for (size_t at = 0; at < width * sizeof(Pixel); at += RUN) {
        int32_t sums[RUN];
        for (size_t i = 0; i < RUN; i++)
            sums[i] = WEIGHT_HALF;
        for (size_t k = 0; k < taps; k++) {
            const uint8_t *levels = (const uint8_t *)(in + k * pitch) + at;
            for (size_t i = 0; i < RUN; i++)
                sums[i] += levels[i] * weights[k];
        }
        for (size_t i = 0; i < RUN; i++)
            ((uint8_t *)out)[at + i] = (uint8_t)weighted_level(sums[i]);
    }
}

static inline void plain_resample(const Step *step, const void *data, const Picture *in,
                                  const Picture *out) {
    const int32_t *table = data;
    size_t width = (size_t)out->region.width;
    FOR_EACH_ROW(y, out) {
        if (!step->resample.vertical) {
            (picks_nearest(step) ? pick_across : weigh_across)(
                row_to_resample(step, in, y), row_of(out, y), step->weights, table);
            continue;
        }
        int32_t output = y - step->region.y;
        const Pixel *top = picture_at(in, step->input.x, table[output]);
        if (picks_nearest(step))
            memcpy(row_of(out, y), top, width * sizeof(Pixel));
        else
            weigh_down(top, in->pitch, row_of(out, y), width,
                       resample_weights(&step->weights, table, output), (size_t)step->weights.taps);
    }
}
