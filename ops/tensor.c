#include "ops/tensor.h"

#include "base/util.h"

#include <math.h>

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

char *tensor_describe_rows(TensorType type, size_t rows) {
    int32_t sides[3];
    tensor_dimensions(type, sides);
    return format_string("%zu, %d, %d, %d", rows, sides[0], sides[1], sides[2]);
}

void value_table_fill(ValueTable *table, Dtype dtype, const Normalization *normalizations,
                      size_t count) {
    for (int channel = 0; channel < 3; channel++)
        for (uint32_t level = 0; level < 256; level++) {
            float value = (float)level / 255;
            for (size_t i = 0; i < count; i++)
                value = (value - normalizations[i].mean[channel]) / normalizations[i].std[channel];
            table->bits[channel][level] =
                dtype_is_float(dtype) ? element_bits(dtype, value) : level;
        }
}

static float divide_by(float value, Reciprocal divisor) {
    return fmaf(value, divisor.high, value * divisor.low);
}

bool value_formula_fit(ValueFormula *formula, const ValueTable *table, Dtype dtype,
                       const Normalization *normalizations, size_t count) {
    if (!dtype_is_float(dtype) || count > 1)
        return false;
    for (int channel = 0; channel < 3; channel++) {
        formula->mean[channel] = count ? normalizations->mean[channel] : 0;
        formula->inverse_std[channel] = reciprocal_of(count ? normalizations->std[channel] : 1);
        for (uint32_t level = 0; level < 256; level++) {
            float share = divide_by((float)level, reciprocal_of(255));
            float value = divide_by(share - formula->mean[channel], formula->inverse_std[channel]);
            if (element_bits(dtype, value) != table->bits[channel][level])
                return false;
        }
    }
    return true;
}
