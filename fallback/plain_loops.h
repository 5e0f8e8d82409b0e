// The loops in plain C. Each instruction set's file includes them, so that the compiler vectorises
// them for that set.
#pragma once

#include "base/util.h"
#include "fallback/loops.h"

static inline void plain_resample_across(Rows in, Rows out, int32_t row_count,
                                         const WeightLayout *layout, const int32_t *table) {
    WeightLayout shape = *layout;
    for (size_t y = 0; y < (size_t)row_count; y++)
        for (int32_t x = 0; x < shape.outputs; x++) {
            const Pixel *taps = in.first + y * in.pitch + (table[x] - shape.input.x);
            const int32_t *weights = table + shape.outputs + (ptrdiff_t)x * shape.stride;
            WeightedSum sum = weighted_start();
            for (int32_t k = 0; k < shape.taps; k++)
                sum = weighted_add(sum, taps[k], weights[k]);
            out.first[y * out.pitch + (size_t)x] = weighted_finish(sum);
        }
}

// Down a column, channels need not be told apart.
static inline void plain_resample_down(Rows in, Pixel *out, int32_t width, const int32_t *weights,
                                       int32_t taps) {
    enum { RUN = 8 * sizeof(Pixel) };
    for (size_t at = 0; at < (size_t)width * sizeof(Pixel); at += RUN) {
        int32_t sums[RUN];
        for (size_t i = 0; i < RUN; i++)
            sums[i] = WEIGHT_HALF;
        for (size_t k = 0; k < (size_t)taps; k++) {
            const uint8_t *levels = (const uint8_t *)(in.first + k * in.pitch) + at;
            for (size_t i = 0; i < RUN; i++)
                sums[i] += levels[i] * weights[k];
        }
        for (size_t i = 0; i < RUN; i++)
            ((uint8_t *)out)[at + i] = (uint8_t)weighted_level(sums[i]);
    }
}

static inline void plain_gray(const Pixel *restrict in, Pixel *restrict out, int32_t width) {
    for (int32_t x = 0; x < width; x++)
        out[x] = pixel_to_gray(in[x]);
}

// Called with constants for the last three, which gives each case a loop of its own.
ALWAYS_INLINE void store_values(const Pixel *restrict in, void *restrict out, size_t width,
                                size_t channel_stride, const ValueTable *restrict values,
                                size_t value_bytes, size_t channels, size_t column_stride) {
    if (value_bytes == 1) { // the table of uint8 changes nothing
        for (size_t x = 0; x < width; x++)
            for (size_t c = 0; c < channels; c++)
                ((uint8_t *)out)[c * channel_stride + x * column_stride] =
                    (uint8_t)pixel_channel(in[x], (int)c);
        return;
    }
    // Volatile, because compilers otherwise build vectors from single loads, which is slower.
    const volatile uint8_t *levels = (const uint8_t *)in;
    for (size_t c = 0; c < channels; c++)
#pragma GCC unroll 8
        for (size_t x = 0; x < width; x++) {
            size_t at = c * channel_stride + x * column_stride;
            uint32_t bits = values->bits[c][levels[x * sizeof(Pixel) + c]];
            if (value_bytes == 2)
                ((uint16_t *)out)[at] = (uint16_t)bits;
            else
                ((uint32_t *)out)[at] = bits;
        }
}

ALWAYS_INLINE void store_row(const Pixel *in, void *out, int32_t y, const TensorType *type,
                             const ValueTable *values, size_t value_bytes) {
    Strides strides = tensor_strides(*type);
    void *row = (uint8_t *)out + strides_locate(strides, 0, 0, y) * value_bytes;
    size_t width = (size_t)type->size.width;
    if (type->channels == 1)
        store_values(in, row, width, 0, values, value_bytes, 1, 1);
    else if (type->layout == LAYOUT_HWC)
        store_values(in, row, width, 1, values, value_bytes, 3, 3);
    else
        store_values(in, row, width, strides.channel, values, value_bytes, 3, 1);
}

static inline void plain_store(const Pixel *in, void *out, int32_t y, const TensorType *type,
                               const ValueTable *values) {
    size_t value_bytes = dtype_bytes(type->dtype);
    if (value_bytes == 1)
        store_row(in, out, y, type, values, 1);
    else if (value_bytes == 2)
        store_row(in, out, y, type, values, 2);
    else
        store_row(in, out, y, type, values, 4);
}
