#include "ops/tensor.h"

#include <math.h>

Strides tensor_strides(TensorType type) {
    uint64_t width = (uint64_t)type.size.width, channels = (uint64_t)type.channels;
    if (type.layout == LAYOUT_HWC)
        return (Strides){.channel = 1, .row = width * channels, .column = (uint32_t)channels};
    return (Strides){.channel = width * (uint64_t)type.size.height, .row = width, .column = 1};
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
