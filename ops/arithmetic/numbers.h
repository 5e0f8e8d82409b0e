// The headers in this folder say what the primitives compute for one pixel. They are both C11 and
// OpenCL C: executors own their loops, and take every formula and coordinate rule from here.
//
// Results must be the same on every device. So there is no double and no library function, and
// floats are only added, multiplied and converted, which every device rounds alike.
#ifndef GPUPREP_NUMBERS_H
#define GPUPREP_NUMBERS_H

#ifndef __OPENCL_VERSION__
#include "base/geometry.h"
#endif

typedef union {
    float value;
    uint32_t bits;
} FloatBits;

ALWAYS_INLINE uint32_t bits_of_float(float value) {
    FloatBits both = {.value = value};
    return both.bits;
}

ALWAYS_INLINE float float_of_bits(uint32_t bits) {
    FloatBits both = {.bits = bits};
    return both.value;
}

// The one division. Adding a half keeps the quotient much further from an integer than a device's
// error. For a dividend from 0 to 2^19 and a positive divisor.
ALWAYS_INLINE int32_t floor_quotient(int32_t dividend, int32_t divisor) {
    return (int32_t)(((float)dividend + 0.5F) / (float)divisor);
}

// The argument must fit 32 bits, here and below.
ALWAYS_INLINE uint32_t level_below(float value) {
    return (uint32_t)clamp_int((int32_t)value, 0, 255);
}

ALWAYS_INLINE uint32_t level_nearest(float value) {
    return level_below(value + 0.5F);
}

typedef struct {
    float factor;
    float rounding; // 0 rounds down, and one half to the nearest
} Blend;

// Pillow's Image.blend, which neither fixed point nor a fused multiply-add reproduces.
ALWAYS_INLINE uint32_t level_blend(int32_t from, int32_t to, Blend blend) {
    return level_below((float)from + blend.factor * (float)(to - from) + blend.rounding);
}

ALWAYS_INLINE Pixel pixel_blend(Pixel from, Pixel to, Blend blend) {
    return pixel_of(level_blend(pixel_channel(from, 0), pixel_channel(to, 0), blend),
                    level_blend(pixel_channel(from, 1), pixel_channel(to, 1), blend),
                    level_blend(pixel_channel(from, 2), pixel_channel(to, 2), blend));
}

// Newton's method from a guess that is read off the exponent. Good to a few units in the last
// place.
ALWAYS_INLINE float inverse_square_root(float value) {
    float root = float_of_bits(0x5F375A86 - bits_of_float(value) / 2);
    for (int i = 0; i < 4; i++)
        root += root * (0.5F - 0.5F * value * root * root);
    return root;
}

ALWAYS_INLINE float cube_root(float value) {
    float inverse = float_of_bits(0x54A2FA8C - bits_of_float(value) / 3);
    for (int i = 0; i < 3; i++)
        inverse += inverse * (1 - value * inverse * inverse * inverse) * 0.33333334F;
    return value * inverse * inverse;
}

ALWAYS_INLINE uint32_t mix_bits(uint32_t bits) {
    bits = (bits ^ bits >> 16) * 0x7FEB352DU;
    bits = (bits ^ bits >> 15) * 0x846CA68BU;
    return bits ^ bits >> 16;
}

enum { GAUSSIAN_QUANTILES = 2048 };

// A unit Gaussian for each seed and counter. It is the sum of two from a table, which gives fine
// steps, and tails out to 4.9.
ALWAYS_INLINE float gaussian(ON_DEVICE const float *quantiles, uint32_t seed, uint32_t counter) {
    uint32_t bits = mix_bits(mix_bits(counter + seed * 0x9E3779B9U) ^ seed);
    return quantiles[(int32_t)(bits % GAUSSIAN_QUANTILES)] +
           quantiles[(int32_t)((bits >> 16) % GAUSSIAN_QUANTILES)];
}

#endif
