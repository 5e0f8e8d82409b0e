// The loops in plain C. Each instruction set's file includes them, so that the compiler vectorises
// them for that set.
#pragma once

#include "base/util.h"
#include "fallback/loops.h"

#include <string.h>

// The loop's output never overlaps what it reads.
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define FOR_EACH_ROW(y, picture)                                                                   \
    for (int32_t y = (picture)->region.y; (y) < (picture)->region.y + (picture)->region.height;    \
         (y)++)

static inline Pixel *row_of(const Picture *picture, int32_t y) {
    return picture_at(picture, picture->region.x, y);
}

static inline Source source_of(const Picture *picture) {
    return (Source){picture->pixels, (int32_t)picture->pitch, picture->region};
}

// The columns of a row of the output, from `*first` up to `*end`, whose source is visible.
static inline void find_visible_columns(Remap remap, Rect row, int32_t *first, int32_t *end) {
    Point start = remap_source(remap, row.x, row.y);
    Rect seen = remap.visible;
    bool across = remap.right.x;
    int64_t low = across ? seen.x - start.x : seen.y - start.y;
    int64_t count = across ? seen.width : seen.height;
    if (remap.right.x + remap.right.y < 0)
        low = 1 - low - count;
    *first = (int32_t)MIN(MAX(low, 0), row.width);
    *end = (int32_t)MIN(MAX(low + count, 0), row.width);
    if (!rect_holds(seen, remap_source(remap, row.x + *first, row.y)))
        *first = *end = 0;
}

static inline void remap_padding(Remap remap, Source in, Pixel *restrict out, Rect row,
                                 int32_t first, int32_t end) {
    if (remap.border == BORDER_CONSTANT)
        for (int32_t x = first; x < end; x++)
            out[x] = remap.fill;
    else
        for (int32_t x = first; x < end; x++)
            out[x] = remap_pixel(remap, in, row.x + x, row.y);
}

static inline void copy_strided(const Pixel *restrict in, ptrdiff_t stride, Pixel *restrict out,
                                ptrdiff_t count) {
    if (stride == 1)
        memcpy(out, in, (size_t)count * sizeof(Pixel));
    else if (stride == -1) // a constant stride becomes vector code
        for (ptrdiff_t x = 0; x < count; x++)
            out[x] = in[-x];
    else
        for (ptrdiff_t x = 0; x < count; x++)
            out[x] = in[x * stride];
}

static inline void plain_remap(const Step *step, const void *data, const Picture *in,
                               const Picture *out) {
    (void)data;
    Remap remap = step->remap;
    ptrdiff_t stride = remap.right.x + remap.right.y * (ptrdiff_t)in->pitch;
    FOR_EACH_ROW(y, out) {
        Rect row = {out->region.x, y, out->region.width, 1};
        Pixel *pixels = row_of(out, y);
        int32_t first, end;
        find_visible_columns(remap, row, &first, &end);
        remap_padding(remap, source_of(in), pixels, row, 0, first);
        remap_padding(remap, source_of(in), pixels, row, end, row.width);
        if (first < end) {
            Point start = remap_source(remap, row.x + first, y);
            copy_strided(picture_at(in, start.x, start.y), stride, pixels + first, end - first);
        }
    }
}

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

// Whole vectors, so that the loop needs no ragged end.
ALWAYS_INLINE int32_t padded_width(const Picture *picture) {
    return (picture->region.width + 7) & ~7;
}

ALWAYS_INLINE void point_row(uint32_t kind, PointOp op, const void *restrict data,
                             const Pixel *restrict in, Pixel *restrict out, Rect row) {
    for (int32_t i = 0; i < row.width; i++)
        out[i] = point_apply(kind, &op, data, in[i], (Point){row.x + i, row.y});
}

static inline void plain_point(const Step *step, const void *data, const Picture *in,
                               const Picture *out) {
    FOR_EACH_ROW(y, out) {
        Rect row = {out->region.x, y, padded_width(out), 1};
#define POINT_CASE(constant, name)                                                                 \
    case constant:                                                                                 \
        point_row(constant, step->point, data, picture_at(in, row.x, y), row_of(out, y), row);     \
        break;
        switch (step->point.kind) { POINT_KINDS(POINT_CASE) }
    }
}

ALWAYS_INLINE void warp_row(uint32_t kind, WarpOp op, WarpRow row, const int32_t *columns,
                            Source in, Pixel *restrict out, int32_t width) {
    INDEPENDENT for (int32_t i = 0; i < width; i++) out[i] =
        warp_pixel(kind, op, row, columns, in, i);
}

static inline void plain_warp(const Step *step, const void *table, const Picture *in,
                              const Picture *out) {
    const WarpRow *rows = table;
    const int32_t *columns = (const int32_t *)(rows + step->region.height),
                  width = step->region.width;
    WarpOp op = step->warp.op;
    FOR_EACH_ROW(y, out) {
        WarpRow row = rows[y - step->region.y];
        if (op.kind == WARP_NEAREST)
            warp_row(WARP_NEAREST, op, row, columns, source_of(in), row_of(out, y), width);
        else if (op.kind == WARP_COLUMNS)
            warp_row(WARP_COLUMNS, op, row, columns, source_of(in), row_of(out, y), width);
        else if (op.kind == WARP_BILINEAR)
            warp_row(WARP_BILINEAR, op, row, columns, source_of(in), row_of(out, y), width);
        else
            warp_row(WARP_BICUBIC, op, row, columns, source_of(in), row_of(out, y), width);
    }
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

static inline void sharpen_row(ConvolveOp op, Source in, Pixel *restrict out, Rect row) {
    INDEPENDENT for (int32_t i = 0; i < row.width; i++) out[i] =
        sharpen_pixel(op, in, row.x + i, row.y);
}

static inline void plain_convolve(const Step *step, const void *weights, const Picture *in,
                                  const Picture *out) {
    ConvolveOp op = step->convolve;
    FOR_EACH_ROW(y, out) {
        Rect row = {out->region.x, y, padded_width(out), 1};
        if (op.sharpens)
            sharpen_row(op, source_of(in), row_of(out, y), row);
        else
            for (int32_t i = 0; i < row.width; i += 8)
                convolve_run(op.extent, weights, picture_at(in, row.x + i, y), (ptrdiff_t)in->pitch,
                             row_of(out, y) + i);
    }
}

// Neighbours often have the same level, so they are counted apart, or each would wait for the last.
static inline void count_levels(const Picture *in, Rect rect, Histogram *histogram) {
    Histogram odd = {0};
    *histogram = odd;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++) {
        const Pixel *row = picture_at(in, rect.x, y);
        for (int32_t x = 0; x + 1 < rect.width; x += 2) {
            Pixel left = row[x], right = row[x + 1];
            UNROLLED for (int channel = 0; channel < 3; channel++) {
                histogram->counts[channel][pixel_channel(left, channel)]++;
                odd.counts[channel][pixel_channel(right, channel)]++;
            }
        }
        for (int channel = 0; rect.width % 2 && channel < 3; channel++)
            odd.counts[channel][pixel_channel(row[rect.width - 1], channel)]++;
    }
    for (int channel = 0; channel < 3; channel++)
        for (int level = 0; level < 256; level++)
            histogram->counts[channel][level] += odd.counts[channel][level];
}

// So many squared levels fit 32 bits.
enum { LONGEST_SUM = 1 << 16 };

// `kind` is a constant, and only the moments that it needs are kept.
ALWAYS_INLINE void add_moments(uint32_t kind, int channel, const Pixel *in, int32_t count,
                               Moments *moments) {
    uint32_t sum = 0, squares = 0;
    int32_t lowest = moments->lowest, highest = moments->highest;
    for (int32_t i = 0; i < count; i++) {
        int32_t level = pixel_channel(measured_pixel(kind, in[i]), channel);
        sum += (uint32_t)level;
        squares += (uint32_t)(level * level);
        lowest = min_int(lowest, level);
        highest = max_int(highest, level);
    }
    moments->count += (uint64_t)count;
    moments->sum += kind != MEASURE_AUTOCONTRAST ? sum : 0;
    moments->squares += kind == MEASURE_STANDARDIZE ? squares : 0;
    moments->lowest = kind == MEASURE_AUTOCONTRAST ? lowest : 0;
    moments->highest = kind == MEASURE_AUTOCONTRAST ? highest : 0;
}

ALWAYS_INLINE void find_moments(uint32_t kind, const Picture *in, Rect rect, Moments moments[3]) {
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        for (int32_t done = 0; done < rect.width; done += LONGEST_SUM) {
            UNROLLED for (int channel = 0; channel < measured_channels(kind); channel++)
                add_moments(kind, channel, picture_at(in, rect.x + done, y),
                            MIN(LONGEST_SUM, rect.width - done), &moments[channel]);
        }
}

// Sums become vector code, as counting cannot, so a histogram is made only where it is needed.
static inline void plain_measure(const Step *step, const Picture *in, LevelTable *table) {
    const MeasureOp *op = &step->measure;
    if (measure_needs_counts(op->kind)) {
        Histogram histogram;
        count_levels(in, step->measured, &histogram);
        for (int channel = 0; channel < 3; channel++)
            tabulate(op, &histogram, channel, table->levels[channel]);
        return;
    }
    Moments moments[3] = {moments_start(), moments_start(), moments_start()};
    if (op->kind == MEASURE_CONTRAST)
        find_moments(MEASURE_CONTRAST, in, step->measured, moments);
    else if (op->kind == MEASURE_AUTOCONTRAST)
        find_moments(MEASURE_AUTOCONTRAST, in, step->measured, moments);
    else
        find_moments(MEASURE_STANDARDIZE, in, step->measured, moments);
    for (int channel = 0; channel < 3; channel++)
        tabulate_from_moments(op, channel, moments[channel % measured_channels(op->kind)],
                              table->levels[channel]);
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

ALWAYS_INLINE void store_rows(TensorType type, const ValueTable *values, const Picture *in,
                              uint8_t *tensor, size_t value_bytes) {
    Strides strides = tensor_strides(type);
    size_t width = (size_t)type.size.width;
    FOR_EACH_ROW(y, in) {
        void *row = tensor + strides_locate(strides, 0, 0, y) * value_bytes;
        if (type.channels == 1)
            store_values(row_of(in, y), row, width, 0, values, value_bytes, 1, 1);
        else if (type.layout == LAYOUT_HWC)
            store_values(row_of(in, y), row, width, 1, values, value_bytes, 3, 3);
        else
            store_values(row_of(in, y), row, width, strides.channel, values, value_bytes, 3, 1);
    }
}

static inline void plain_store(const Plan *plan, const ValueTable *values, const Picture *in,
                               void *tensor) {
    size_t value_bytes = dtype_bytes(plan->tensor.dtype);
    if (value_bytes == 1)
        store_rows(plan->tensor, values, in, tensor, 1);
    else if (value_bytes == 2)
        store_rows(plan->tensor, values, in, tensor, 2);
    else
        store_rows(plan->tensor, values, in, tensor, 4);
}
