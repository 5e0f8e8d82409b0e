// What the primitives compute for one pixel. This file is both C11 and OpenCL C: executors own
// their loops, and take every formula and coordinate rule from here.
#ifndef GPUPREP_ARITHMETIC_H
#define GPUPREP_ARITHMETIC_H

#ifndef __OPENCL_VERSION__
#include "base/geometry.h"
#endif

// Any mix of cropping, padding, flipping and transposing.
typedef struct {
    Point origin;       // the source of output pixel (0, 0)
    Point right, below; // how the source moves with each output column and row: unit steps
    Rect visible;       // a source outside it gives `fill`
    Pixel fill;
} Remap;

static inline Point remap_source(Remap remap, int32_t x, int32_t y) {
    Point source = {remap.origin.x + remap.right.x * x + remap.below.x * y,
                    remap.origin.y + remap.right.y * x + remap.below.y * y};
    return source;
}

// Resampling sums samples times fixed-point weights, starting from one half.
enum { WEIGHT_BITS = 22, WEIGHT_ONE = 1 << WEIGHT_BITS, WEIGHT_HALF = WEIGHT_ONE / 2 };

typedef struct {
    int32_t red, green, blue;
} WeightedSum;

static inline WeightedSum weighted_start(void) {
    WeightedSum sum = {WEIGHT_HALF, WEIGHT_HALF, WEIGHT_HALF};
    return sum;
}

static inline WeightedSum weighted_add(WeightedSum sum, Pixel pixel, int32_t weight) {
    sum.red += pixel_channel(pixel, 0) * weight;
    sum.green += pixel_channel(pixel, 1) * weight;
    sum.blue += pixel_channel(pixel, 2) * weight;
    return sum;
}

static inline uint32_t weighted_level(int32_t sum) {
    return (uint32_t)clamp_int(sum >> WEIGHT_BITS, 0, 255);
}

static inline Pixel weighted_finish(WeightedSum sum) {
    return pixel_of(weighted_level(sum.red), weighted_level(sum.green), weighted_level(sum.blue));
}

// Pillow's ITU-R 601 luma.
static inline Pixel pixel_to_gray(Pixel pixel) {
    uint32_t luma = (uint32_t)(pixel_channel(pixel, 0) * 19595 + pixel_channel(pixel, 1) * 38470 +
                               pixel_channel(pixel, 2) * 7471 + 0x8000) >>
                    16;
    return pixel_of(luma, luma, luma);
}

// Where the values of a stored sample lie, in elements.
typedef struct {
    uint64_t channel, row;
    uint32_t column;
} Strides;

static inline uint64_t strides_locate(Strides strides, int channel, int32_t x, int32_t y) {
    return (uint64_t)channel * strides.channel + (uint64_t)y * strides.row +
           (uint64_t)x * strides.column;
}

#endif
