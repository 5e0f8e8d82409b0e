// Primitives in which a pixel depends on no other. See numbers.h for the rules of this folder.
#ifndef GPUPREP_POINT_H
#define GPUPREP_POINT_H

#ifndef __OPENCL_VERSION__
#include "ops/arithmetic/colour.h"
#endif

// X(constant, name), so that executors can give each kind a loop of its own.
// clang-format off
#define POINT_KINDS(X) \
    X(POINT_TABLE, "table") /* data: a LevelTable */ \
    X(POINT_GRAY, "to grey") \
    X(POINT_SATURATE, "blend with grey") \
    X(POINT_SHIFT_HUE, "shift hue") /* data: hue ties */ \
    X(POINT_MATRIX, "matrix") \
    X(POINT_SWAP, "swap red and blue") \
    X(POINT_TO_HSV, "to HSV") /* data: hue ties */ \
    X(POINT_FROM_HSV, "from HSV") \
    X(POINT_TO_YCBCR, "to YCbCr") \
    X(POINT_FROM_YCBCR, "from YCbCr") \
    X(POINT_TO_LAB, "to Lab") /* data: linear sRGB */ \
    X(POINT_NOISE, "noise") /* data: Gaussian quantiles */
// clang-format on

#define POINT_CONSTANT(constant, name) constant,
enum { POINT_KINDS(POINT_CONSTANT) };

// Words rather than bytes, because only those can be gathered into a vector.
typedef struct {
    uint32_t levels[3][256];
} LevelTable;

typedef struct {
    uint32_t kind;
    Blend blend;
    float deviation; // of noise, in levels
    uint32_t hue_shift;
    uint32_t seed, row_length, channel_step; // of noise; the last is 0 for one channel
    float matrix[3][4];
} PointOp;

ALWAYS_INLINE uint32_t matrix_level(const PointOp *op, Pixel pixel, int channel) {
    return level_nearest(op->matrix[channel][0] * (float)pixel_channel(pixel, 0) +
                         op->matrix[channel][1] * (float)pixel_channel(pixel, 1) +
                         op->matrix[channel][2] * (float)pixel_channel(pixel, 2) +
                         op->matrix[channel][3]);
}

ALWAYS_INLINE uint32_t noisy_level(const PointOp *op, ON_DEVICE const float *quantiles, Pixel pixel,
                                   int channel, Point at) {
    uint32_t counter = ((uint32_t)at.y * op->row_length + (uint32_t)at.x) * 3 +
                       (uint32_t)channel * op->channel_step;
    return level_nearest((float)pixel_channel(pixel, channel) +
                         op->deviation * gaussian(quantiles, op->seed, counter));
}

// `kind` is `op->kind`, as a constant.
ALWAYS_INLINE Pixel point_apply(uint32_t kind, const PointOp *op, ON_DEVICE const void *data,
                                Pixel pixel, Point at) {
    ON_DEVICE const uint32_t *words = (ON_DEVICE const uint32_t *)data;
    ON_DEVICE const float *floats = (ON_DEVICE const float *)data;
    switch (kind) {
    case POINT_TABLE:
        return pixel_of(words[pixel_channel(pixel, 0)], words[256 + pixel_channel(pixel, 1)],
                        words[512 + pixel_channel(pixel, 2)]);
    case POINT_GRAY:
        return rgb_to_gray(pixel);
    case POINT_SATURATE:
        return pixel_blend(rgb_to_gray(pixel), pixel, op->blend);
    case POINT_SHIFT_HUE:
        return turned_hsv_to_rgb(rgb_to_hsv(pixel, words), op->hue_shift);
    case POINT_MATRIX:
        return pixel_of(matrix_level(op, pixel, 0), matrix_level(op, pixel, 1),
                        matrix_level(op, pixel, 2));
    case POINT_SWAP:
        return pixel_of((uint32_t)pixel_channel(pixel, 2), (uint32_t)pixel_channel(pixel, 1),
                        (uint32_t)pixel_channel(pixel, 0));
    case POINT_TO_HSV:
        return rgb_to_hsv(pixel, words);
    case POINT_FROM_HSV:
        return hsv_to_rgb(pixel);
    case POINT_TO_YCBCR:
        return rgb_to_ycbcr(pixel);
    case POINT_FROM_YCBCR:
        return ycbcr_to_rgb(pixel);
    case POINT_TO_LAB:
        return rgb_to_lab(pixel, floats);
    default:
        return pixel_of(noisy_level(op, floats, pixel, 0, at),
                        noisy_level(op, floats, pixel, 1, at),
                        noisy_level(op, floats, pixel, 2, at));
    }
}

#endif
