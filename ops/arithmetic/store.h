// From levels to the elements of a tensor. See numbers.h for the rules of this folder.
#ifndef GPUPREP_STORE_H
#define GPUPREP_STORE_H

#ifndef __OPENCL_VERSION__
#include "base/tensor_type.h"
#include "ops/arithmetic/numbers.h"
#endif

// For each channel and level, the bits of the stored element. Scaling, normalizing and rounding to
// the dtype all happen when this is made.
typedef struct {
    uint32_t bits[3][256];
} ValueTable;

// To the nearest, ties to even.
static inline uint32_t shift_rounding(uint32_t bits, uint32_t shift) {
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

static inline uint32_t half_bits(uint32_t single) {
    uint32_t sign = single >> 16 & 0x8000, magnitude = single & 0x7FFFFFFF;
    int32_t exponent = (int32_t)(magnitude >> 23) - (127 - 15);
    if (exponent > 0) // a carry from rounding moves into the exponent, and at the top to infinity
        return sign | (uint32_t)min_int((int32_t)shift_rounding(magnitude - ((127 - 15) << 23), 13),
                                        0x7C00);
    return sign |
           shift_rounding((magnitude & 0x7FFFFF) | 0x800000, (uint32_t)min_int(14 - exponent, 26));
}

// An integer dtype takes the nearest level.
static inline uint32_t element_bits(uint32_t dtype, float value) {
    uint32_t single = bits_of_float(value);
    return dtype == DTYPE_FLOAT32    ? single
           : dtype == DTYPE_FLOAT16  ? half_bits(single)
           : dtype == DTYPE_BFLOAT16 ? shift_rounding(single, 16)
                                     : level_nearest(value < 0     ? 0
                                                     : value > 255 ? 255
                                                                   : value);
}

// Where the values of a stored sample lie, in elements.
typedef struct {
    uint64_t channel, row;
    uint32_t column;
} Strides;

ALWAYS_INLINE uint64_t strides_locate(Strides strides, int channel, int32_t x, int32_t y) {
    return (uint64_t)channel * strides.channel + (uint64_t)y * strides.row +
           (uint64_t)x * strides.column;
}

ALWAYS_INLINE void element_put(ON_DEVICE void *tensor, uint64_t at, uint32_t element_bytes,
                               uint32_t bits) {
    if (element_bytes == 1)
        ((ON_DEVICE uint8_t *)tensor)[at] = (uint8_t)bits;
    else if (element_bytes == 2)
        ((ON_DEVICE uint16_t *)tensor)[at] = (uint16_t)bits;
    else
        ((ON_DEVICE uint32_t *)tensor)[at] = bits;
}

// A rectangle of the tensor is replaced. Where several overlap, the last one shows.
typedef struct {
    Rect rect;
    float mean[3], deviation[3];
    uint32_t seed;
} Erasure;

static inline uint32_t erased_bits(ON_DEVICE const Erasure *erasure,
                                   ON_DEVICE const float *quantiles, uint32_t dtype, int channel,
                                   Point at) {
    float value = erasure->mean[channel];
    if (erasure->deviation[channel] != 0) {
        uint32_t place = (uint32_t)(at.y - erasure->rect.y) * (uint32_t)erasure->rect.width +
                         (uint32_t)(at.x - erasure->rect.x);
        value += erasure->deviation[channel] *
                 gaussian(quantiles, erasure->seed, 3 * place + (uint32_t)channel);
    }
    return element_bits(dtype, value);
}

#endif
