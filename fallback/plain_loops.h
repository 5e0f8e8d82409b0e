// The loops in plain C. Each instruction set's file includes them, so that the compiler vectorises
// them for that set.
#pragma once

#include "base/util.h"
#include "fallback/loops.h"

// The loop's output never overlaps what it reads.
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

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

ALWAYS_INLINE void point_row(uint32_t kind, PointOp op, const void *restrict data,
                             const Pixel *restrict in, Pixel *restrict out, Rect row) {
    for (int32_t i = 0; i < row.width; i++)
        out[i] = point_apply(kind, &op, data, in[i], (Point){row.x + i, row.y});
}

static inline const Pixel *source_row(Source in, int32_t x, int32_t y) {
    return in.pixels + (ptrdiff_t)(y - in.region.y) * in.pitch + (x - in.region.x);
}

static inline void plain_point(const Step *step, const void *data, Source in, Pixel *out,
                               int32_t y) {
    Rect row = {step->region.x, y, step->region.width, 1};
#define POINT_CASE(constant, name)                                                                 \
    case constant:                                                                                 \
        point_row(constant, step->point, data, source_row(in, row.x, y), out, row);                \
        break;
    switch (step->point.kind) { POINT_KINDS(POINT_CASE) }
}

ALWAYS_INLINE void warp_row(uint32_t kind, WarpOp op, WarpRow row, const int32_t *columns,
                            Source in, Pixel *restrict out, int32_t width) {
    INDEPENDENT for (int32_t i = 0; i < width; i++) out[i] =
        warp_pixel(kind, op, row, columns, in, i);
}

static inline void plain_warp(const Step *step, const void *table, Source in, Pixel *out,
                              int32_t y) {
    const WarpRow *rows = table, row = rows[y - step->region.y];
    const int32_t *columns = (const int32_t *)(rows + step->region.height),
                  width = step->region.width;
    WarpOp op = step->warp.op;
    if (op.kind == WARP_NEAREST)
        warp_row(WARP_NEAREST, op, row, columns, in, out, width);
    else if (op.kind == WARP_COLUMNS)
        warp_row(WARP_COLUMNS, op, row, columns, in, out, width);
    else if (op.kind == WARP_BILINEAR)
        warp_row(WARP_BILINEAR, op, row, columns, in, out, width);
    else
        warp_row(WARP_BICUBIC, op, row, columns, in, out, width);
}

// A run of pixels takes each weight in turn, and channels need not be told apart.
static inline void convolve_run(Size kernel, const float *weights, const Pixel *in, ptrdiff_t pitch,
                                Pixel *out) {
    enum { RUN = 8 * sizeof(Pixel) };
    float sums[RUN];
    for (size_t i = 0; i < RUN; i++)
        sums[i] = 0.5F;
    for (ptrdiff_t row = 0; row < kernel.height; row++)
        for (ptrdiff_t column = 0; column < kernel.width; column++, weights++) {
            const uint8_t *levels = (const uint8_t *)(in + row * pitch + column);
            for (size_t i = 0; i < RUN; i++)
                sums[i] = level_weigh(sums[i], levels[i], *weights);
        }
    for (size_t i = 0; i < RUN; i++)
        ((uint8_t *)out)[i] = (uint8_t)level_below(sums[i]);
}

static inline void plain_convolve(const Step *step, Source in, Pixel *restrict out, int32_t y) {
    ConvolveOp op = step->convolve;
    int32_t left = step->region.x, width = step->region.width;
    if (!op.sharpens) {
        for (int32_t i = 0; i < width; i += 8)
            convolve_run(op.extent, step->data.bytes, source_row(in, left + i, y), in.pitch,
                         out + i);
        return;
    }
    INDEPENDENT for (int32_t i = 0; i < width; i++) out[i] = sharpen_pixel(op, in, left + i, y);
}

static inline void plain_count(uint32_t measure, const Pixel *in, int32_t width,
                               Histogram *histogram) {
    enum { RUN = 64 };
    for (int32_t done = 0; done < width; done += RUN) {
        Pixel measured[RUN];
        int32_t count = MIN(RUN, width - done);
        for (int32_t i = 0; i < count; i++)
            measured[i] = measured_pixel(measure, in[done + i]);
        for (int32_t i = 0; i < count; i++)
            for (int channel = 0; channel < measured_channels(measure); channel++)
                histogram->counts[channel][pixel_channel(measured[i], channel)]++;
    }
}

// Called with constants for the last three, which gives each case a loop of its own.
ALWAYS_INLINE void store_values(const Pixel *restrict in, void *restrict out, size_t width,
                                size_t channel_stride, const ValueTable *restrict values,
                                size_t value_bytes, size_t channels, size_t column_stride) {
    if (value_bytes == 1) { // uint8 has no table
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
            element_put(out, at, (uint32_t)value_bytes,
                        values->bits[c][levels[x * sizeof(Pixel) + c]]);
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

// The table entries that follow the two for resampling.
#define PLAIN_LOOPS plain_point, plain_warp, plain_convolve, plain_count, plain_store
