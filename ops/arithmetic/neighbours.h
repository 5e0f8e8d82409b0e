// Primitives that read other pixels: remap, resample, warp and convolve. See numbers.h for the
// rules of this folder.
#ifndef GPUPREP_NEIGHBOURS_H
#define GPUPREP_NEIGHBOURS_H

#ifndef __OPENCL_VERSION__
#include "ops/arithmetic/numbers.h"
#endif

// The stored part of a step's input. It has fewer than 2^31 pixels.
typedef struct {
    ON_DEVICE const Pixel *pixels;
    int32_t pitch;
    Rect region;
} Source;

ALWAYS_INLINE Pixel source_at(Source in, int32_t x, int32_t y) {
    return in.pixels[(y - in.region.y) * in.pitch + (x - in.region.x)];
}

ALWAYS_INLINE Pixel source_nearest_to(Source in, int32_t x, int32_t y) {
    return source_at(in, clamp_int(x, in.region.x, in.region.x + in.region.width - 1),
                     clamp_int(y, in.region.y, in.region.y + in.region.height - 1));
}

enum { BORDER_CONSTANT, BORDER_EDGE, BORDER_REFLECT, BORDER_SYMMETRIC };

// The position from 0 to `length` - 1 that stands in for one outside, as in numpy.pad.
static inline int32_t border_fold(uint32_t border, int32_t position, int32_t length) {
    if (border == BORDER_EDGE || length == 1)
        return clamp_int(position, 0, length - 1);
    int32_t repeated = border == BORDER_SYMMETRIC, period = 2 * (length - 1 + repeated);
    position = position < 0 ? -position - repeated : position;
    if (position >= period) // seldom, and dividing is slow
        position %= period;
    return position < length ? position : period - repeated - position;
}

// Any mix of cropping, padding, flipping and transposing.
typedef struct {
    Point origin;       // the source of output pixel (0, 0)
    Point right, below; // how the source moves with each output column and row: unit steps
    Rect visible;       // a source outside it gives `fill`, or is folded back in
    uint32_t border;
    Pixel fill;
} Remap;

ALWAYS_INLINE Point remap_source(Remap remap, int32_t x, int32_t y) {
    Point source = {remap.origin.x + remap.right.x * x + remap.below.x * y,
                    remap.origin.y + remap.right.y * x + remap.below.y * y};
    return source;
}

ALWAYS_INLINE Pixel remap_pixel(Remap remap, Source in, int32_t x, int32_t y) {
    Point from = remap_source(remap, x, y);
    Rect seen = remap.visible;
    if (rect_holds(seen, from))
        return source_at(in, from.x, from.y);
    if (remap.border == BORDER_CONSTANT)
        return remap.fill;
    return source_at(in, seen.x + border_fold(remap.border, from.x - seen.x, seen.width),
                     seen.y + border_fold(remap.border, from.y - seen.y, seen.height));
}

// Resampling sums samples times fixed-point weights, starting from one half.
enum { WEIGHT_BITS = 22, WEIGHT_ONE = 1 << WEIGHT_BITS, WEIGHT_HALF = WEIGHT_ONE / 2 };

typedef struct {
    int32_t red, green, blue;
} WeightedSum;

ALWAYS_INLINE WeightedSum weighted_start(void) {
    WeightedSum sum = {WEIGHT_HALF, WEIGHT_HALF, WEIGHT_HALF};
    return sum;
}

ALWAYS_INLINE WeightedSum weighted_add(WeightedSum sum, Pixel pixel, int32_t weight) {
    sum.red += pixel_channel(pixel, 0) * weight;
    sum.green += pixel_channel(pixel, 1) * weight;
    sum.blue += pixel_channel(pixel, 2) * weight;
    return sum;
}

ALWAYS_INLINE uint32_t weighted_level(int32_t sum) {
    return (uint32_t)clamp_int(sum >> WEIGHT_BITS, 0, 255);
}

ALWAYS_INLINE Pixel weighted_finish(WeightedSum sum) {
    return pixel_of(weighted_level(sum.red), weighted_level(sum.green), weighted_level(sum.blue));
}

typedef struct {
    float red, green, blue;
} FloatSum;

ALWAYS_INLINE float level_weigh(float sum, float level, float weight) {
    return sum + level * weight;
}

ALWAYS_INLINE FloatSum float_sum_add(FloatSum sum, Pixel pixel, float weight) {
    sum.red = level_weigh(sum.red, (float)pixel_channel(pixel, 0), weight);
    sum.green = level_weigh(sum.green, (float)pixel_channel(pixel, 1), weight);
    sum.blue = level_weigh(sum.blue, (float)pixel_channel(pixel, 2), weight);
    return sum;
}

ALWAYS_INLINE FloatSum float_sum_start(float value) {
    FloatSum sum = {value, value, value};
    return sum;
}

// Rounds down, so start from one half for the nearest.
ALWAYS_INLINE Pixel float_sum_finish(FloatSum sum) {
    return pixel_of(level_below(sum.red), level_below(sum.green), level_below(sum.blue));
}

// A warp's table has a WarpRow for each row of its region; for WARP_COLUMNS, then the source column
// of each column, or -1. Coordinates have 32 bits of fraction.
enum { WARP_NEAREST, WARP_COLUMNS, WARP_BILINEAR, WARP_BICUBIC };

typedef struct {
    int64_t x, y;       // the source of column `first`
    int32_t first, end; // columns outside these get the fill
} WarpRow;

typedef struct {
    int64_t step_x, step_y; // for each column
    uint32_t kind;
    Pixel fill;
} WarpOp;

// The weight of the `tap`th of the samples around a position that is `past` beyond a sample.
ALWAYS_INLINE float warp_weight(int taps, int tap, float past) {
    if (taps == 2)
        return tap ? past : 1 - past;
    float before = 1 - past;
    return tap == 0   ? -past * before * before
           : tap == 3 ? -before * past * past
           : tap == 1 ? before * (1 + past * before)
                      : past * (1 + past * before);
}

// Pillow rounds down. This start keeps a flat area from falling a level through float error.
#define WARP_START 0.0005F

ALWAYS_INLINE Pixel warp_interpolate(Source in, int64_t x, int64_t y, int taps) {
    x -= (int64_t)1 << 31;
    y -= (int64_t)1 << 31;
    float past_x = (float)(int32_t)((uint32_t)x >> 8) * 0x1p-24F,
          past_y = (float)(int32_t)((uint32_t)y >> 8) * 0x1p-24F;
    int32_t left = (int32_t)((uint64_t)x >> 32) + 1 - taps / 2,
            top = (int32_t)((uint64_t)y >> 32) + 1 - taps / 2;
    FloatSum sum = float_sum_start(WARP_START);
    UNROLLED for (int j = 0; j < taps; j++) {
        UNROLLED for (int i = 0; i < taps; i++) sum =
            float_sum_add(sum, source_nearest_to(in, left + i, top + j),
                          warp_weight(taps, i, past_x) * warp_weight(taps, j, past_y));
    }
    return float_sum_finish(sum);
}

// `kind` is `op.kind`, as a constant. `column` counts from the left of the region.
ALWAYS_INLINE Pixel warp_pixel(uint32_t kind, WarpOp op, WarpRow row,
                               ON_DEVICE const int32_t *columns, Source in, int32_t column) {
    // Unsigned, since these may wrap outside the row's span.
    uint64_t along = (uint64_t)(uint32_t)(column - row.first);
    int64_t x = (int64_t)((uint64_t)row.x + along * (uint64_t)op.step_x);
    int64_t y = (int64_t)((uint64_t)row.y + along * (uint64_t)op.step_y);
    int32_t inside = (column >= row.first) & (column < row.end);
    x = inside ? x : 0;
    y = inside ? y : 0;
    Pixel found;
    if (kind == WARP_BILINEAR || kind == WARP_BICUBIC) {
        found = warp_interpolate(in, x, y, kind == WARP_BILINEAR ? 2 : 4);
    } else {
        int32_t from_x = kind == WARP_COLUMNS ? columns[column] : (int32_t)((uint64_t)x >> 32);
        found = source_nearest_to(in, from_x, (int32_t)((uint64_t)y >> 32));
        inside &= kind != WARP_COLUMNS || from_x >= 0;
    }
    return inside ? found : op.fill;
}

// Output (x, y) reads the input from (x, y) on, so the input is padded first. Its table is the
// weights, row by row.
typedef struct {
    Size extent;       // of the kernel
    uint32_t sharpens; // instead of weights: Pillow's smoothing, then `blend`
    Blend blend;
    Size size; // of the output
} ConvolveOp;

// Pillow smooths with a 5 among eight 1s, and leaves the outermost pixels as they are.
ALWAYS_INLINE Pixel sharpen_pixel(ConvolveOp op, Source in, int32_t x, int32_t y) {
    Pixel centre = source_at(in, x + 1, y + 1);
    WeightedSum sum = {0, 0, 0};
    UNROLLED for (int i = 0; i < 9; i++) sum =
        weighted_add(sum, source_at(in, x + i % 3, y + i / 3), i == 4 ? 10 : 2);
    Pixel smooth = pixel_of((uint32_t)(sum.red + 13) / 26, (uint32_t)(sum.green + 13) / 26,
                            (uint32_t)(sum.blue + 13) / 26);
    int32_t inner = (x > 0) & (y > 0) & (x < op.size.width - 1) & (y < op.size.height - 1);
    return pixel_blend(inner ? smooth : centre, centre, op.blend);
}

#endif
