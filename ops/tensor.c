#include "ops/tensor.h"

#include "base/util.h"

#include <math.h>
#include <string.h>

const char *const DTYPE_NAMES[] = {"float32", "float16", "bfloat16", "uint8", "int32", NULL};
const char *const LAYOUT_NAMES[] = {"chw", "hwc", NULL};

size_t dtype_bytes(Dtype dtype) {
    return dtype == DTYPE_UINT8 ? 1 : dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16 ? 2 : 4;
}

bool dtype_is_float(Dtype dtype) {
    return dtype != DTYPE_UINT8 && dtype != DTYPE_INT32;
}

size_t tensor_bytes(TensorType type) {
    return rect_area(rect_of(type.size)) * (size_t)type.channels * dtype_bytes(type.dtype);
}

Strides tensor_strides(TensorType type) {
    uint64_t width = (uint64_t)type.size.width, channels = (uint64_t)type.channels;
    if (type.layout == LAYOUT_HWC)
        return (Strides){.channel = 1, .row = width * channels, .column = (uint32_t)channels};
    return (Strides){.channel = width * (uint64_t)type.size.height, .row = width, .column = 1};
}

void tensor_dimensions(TensorType type, int32_t dimensions[3]) {
    bool planar = type.layout == LAYOUT_CHW;
    dimensions[planar ? 0 : 2] = type.channels;
    dimensions[planar ? 1 : 0] = type.size.height;
    dimensions[planar ? 2 : 1] = type.size.width;
}

// Rounds to the nearest, ties to even, in a 16-bit format with this many fraction bits.
static uint32_t narrow_float(float value, int fraction_bits) {
    int exponent_bits = 15 - fraction_bits, least_exponent = 2 - (1 << (exponent_bits - 1));
    uint32_t infinity = ((1U << exponent_bits) - 1) << fraction_bits;
    uint32_t sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return sign | infinity;
    int exponent = MAX(ilogbf(value), least_exponent);
    // The leading one, and any carry from rounding, add themselves to the exponent field.
    uint32_t significand = (uint32_t)nearbyint(ldexp(fabsf(value), fraction_bits - exponent));
    uint32_t bits = ((uint32_t)(exponent - least_exponent) << fraction_bits) + significand;
    return sign | MIN(bits, infinity);
}

static uint32_t float_bits(float value, Dtype dtype) {
    if (dtype != DTYPE_FLOAT32)
        return narrow_float(value, dtype == DTYPE_FLOAT16 ? 10 : 7);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

void value_table_fill(ValueTable *table, Dtype dtype, const Normalization *normalizations,
                      size_t count) {
    for (int channel = 0; channel < 3; channel++)
        for (uint32_t level = 0; level < 256; level++) {
            float value = (float)level / 255;
            for (size_t i = 0; i < count; i++)
                value = (value - normalizations[i].mean[channel]) / normalizations[i].std[channel];
            table->bits[channel][level] = dtype_is_float(dtype) ? float_bits(value, dtype) : level;
        }
}
