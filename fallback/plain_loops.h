// The loops in plain C. Each instruction set's file includes them, so that the compiler vectorises
// them for that set.
#pragma once

#include "base/util.h"
#include "fallback/loops.h"
#include "ops/op.h"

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

static inline void fill_pixels(Pixel *out, ptrdiff_t count, Pixel fill) {
    for (ptrdiff_t x = 0; x < count; x++)
        out[x] = fill;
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

// How one axis of a remap's output runs along the visible part of its source.
typedef struct {
    int32_t start, direction; // of output 0, counted from the start of that part
    int32_t length;
    ptrdiff_t stride; // in the stored source
} Axis;

static inline Axis axis_of(Remap remap, Point direction, Point first, const Picture *in) {
    Point start = remap_source(remap, first.x, first.y);
    Rect seen = remap.visible;
    return direction.x ? (Axis){start.x - seen.x, direction.x, seen.width, 1}
                       : (Axis){start.y - seen.y, direction.y, seen.height, (ptrdiff_t)in->pitch};
}

ALWAYS_INLINE ptrdiff_t axis_offset(Axis axis, uint32_t border, int32_t output) {
    return border_fold(border, axis.start + axis.direction * output, axis.length) * axis.stride;
}

// How many of `count` outputs come before those whose source is visible, or up to their end.
static inline int32_t outputs_before(Axis axis, bool up_to_end, int32_t count) {
    int64_t before = axis.direction > 0 ? -axis.start : (int64_t)axis.start - axis.length + 1;
    return (int32_t)MIN(MAX(before + (up_to_end ? axis.length : 0), 0), count);
}

static inline void plain_remap(const Step *step, const void *data, const Picture *in,
                               const Picture *out) {
    (void)data;
    Remap remap = step->remap;
    Rect region = out->region;
    Axis across = axis_of(remap, remap.right, (Point){region.x, region.y}, in),
         down = axis_of(remap, remap.below, (Point){region.x, region.y}, in);
    int32_t left = outputs_before(across, false, region.width),
            right = outputs_before(across, true, region.width);
    int32_t top = outputs_before(down, false, region.height),
            bottom = outputs_before(down, true, region.height);
    ptrdiff_t corner =
        (remap.visible.y - in->region.y) * (ptrdiff_t)in->pitch + (remap.visible.x - in->region.x);
    ptrdiff_t first = (across.start + across.direction * left) * across.stride;
    bool fills = remap.border == BORDER_CONSTANT;
    for (int32_t y = 0; y < region.height; y++) {
        Pixel *to = row_of(out, region.y + y);
        bool shows = y >= top && y < bottom;
        if (fills && !shows) {
            fill_pixels(to, region.width, remap.fill);
            continue;
        }
        ptrdiff_t row = corner + (shows ? (down.start + down.direction * y) * down.stride
                                        : axis_offset(down, remap.border, y));
        if (left < right)
            copy_strided(in->pixels + (row + first), across.direction * across.stride, to + left,
                         right - left);
        if (fills) {
            fill_pixels(to, left, remap.fill);
            fill_pixels(to + right, region.width - right, remap.fill);
            continue;
        }
        for (int32_t x = left ? 0 : right; x < region.width; x = x + 1 == left ? right : x + 1)
            to[x] = in->pixels[row + axis_offset(across, remap.border, x)];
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

// This and the next go in short passes, since a processor cannot overlap the turns of a loop that
// is one long chain of results.
static inline void shift_hue_row(uint32_t shift, const uint32_t *restrict hue_ties,
                                 const Pixel *restrict in, Pixel *restrict out, int32_t width) {
    for (int32_t i = 0; i < width; i++)
        out[i] = rgb_to_hsv(in[i], hue_ties);
    for (int32_t i = 0; i < width; i++)
        out[i] = turned_hsv_to_rgb(out[i], shift);
}

static inline void lab_row(const float *restrict linear, const Pixel *restrict in,
                           Pixel *restrict out, int32_t width) {
    enum { RUN = 256 };
    for (int32_t done = 0; done < width; done += RUN) {
        float x[RUN], y[RUN], z[RUN];
        int32_t count = MIN(RUN, width - done);
        for (int32_t i = 0; i < count; i++) {
            Xyz shares = rgb_to_xyz(in[done + i], linear);
            x[i] = shares.x;
            y[i] = shares.y;
            z[i] = shares.z;
        }
        for (int32_t i = 0; i < count; i++) {
            x[i] = lab_curve(x[i]);
            y[i] = lab_curve(y[i]);
            z[i] = lab_curve(z[i]);
        }
        for (int32_t i = 0; i < count; i++)
            out[done + i] = lab_of_curves(x[i], y[i], z[i]);
    }
}

ALWAYS_INLINE void point_row(uint32_t kind, PointOp op, const void *restrict data,
                             const Pixel *restrict in, Pixel *restrict out, Rect row) {
    if (kind == POINT_SHIFT_HUE)
        shift_hue_row(op.hue_shift, data, in, out, row.width);
    else if (kind == POINT_TO_LAB)
        lab_row(data, in, out, row.width);
    else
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

// A tile of the input becomes planes of floats once, however many weights then read it.
enum { TILE_WIDTH = 64, TILE_REACH = 32 };
_Static_assert(MAX_GRID_SIDE - 1 <= TILE_REACH, "a tile must hold the largest kernel");

typedef float TileRow[3][TILE_WIDTH + TILE_REACH];

static inline void convolve_tile_row(Size kernel, const float *weights, TileRow *rows,
                                     Pixel *restrict out, int32_t width) {
    float sums[3][TILE_WIDTH];
    for (int channel = 0; channel < 3; channel++) {
        const float *weight = weights;
        float run[TILE_WIDTH];
        for (size_t i = 0; i < TILE_WIDTH; i++)
            run[i] = 0.5F;
        for (ptrdiff_t row = 0; row < kernel.height; row++)
            for (ptrdiff_t column = 0; column < kernel.width; column++, weight++)
                for (ptrdiff_t i = 0; i < TILE_WIDTH; i++)
                    run[i] = level_weigh(run[i], rows[row][channel][column + i], *weight);
        for (size_t i = 0; i < TILE_WIDTH; i++)
            sums[channel][i] = run[i];
    }
    for (int32_t i = 0; i < width; i++)
        out[i] = float_sum_finish((FloatSum){sums[0][i], sums[1][i], sums[2][i]});
}

static inline void convolve_band(Size kernel, const float *weights, const Picture *in,
                                 const Picture *out) {
    Rect region = out->region;
    _Alignas(32) TileRow rows[BAND_ROWS + TILE_REACH];
    int32_t row_count = region.height + kernel.height - 1;
    if (region.width < TILE_WIDTH) // the unused columns are summed too
        memset(rows, 0, (size_t)row_count * sizeof *rows);
    for (int32_t done = 0; done < region.width; done += TILE_WIDTH) {
        int32_t width = MIN(TILE_WIDTH, padded_width(out) - done),
                read = (width + kernel.width - 1 + 7) & ~7;
        for (int32_t y = 0; y < row_count; y++) {
            const Pixel *from = picture_at(in, region.x + done, region.y + y);
            for (int32_t i = 0; i < read; i++)
                UNROLLED for (int channel = 0; channel < 3; channel++) rows[y][channel][i] =
                    (float)pixel_channel(from[i], channel);
        }
        for (int32_t y = 0; y < region.height; y++)
            convolve_tile_row(kernel, weights, rows + y, row_of(out, region.y + y) + done, width);
    }
}

static inline void sharpen_row(ConvolveOp op, Source in, Pixel *restrict out, Rect row) {
    INDEPENDENT for (int32_t i = 0; i < row.width; i++) out[i] =
        sharpen_pixel(op, in, row.x + i, row.y);
}

static inline void plain_convolve(const Step *step, const void *weights, const Picture *in,
                                  const Picture *out) {
    ConvolveOp op = step->convolve;
    if (!op.sharpens) {
        convolve_band(op.extent, weights, in, out);
        return;
    }
    FOR_EACH_ROW(y, out) {
        sharpen_row(op, source_of(in), row_of(out, y),
                    (Rect){out->region.x, y, padded_width(out), 1});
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
