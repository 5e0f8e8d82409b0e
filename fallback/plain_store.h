// From pixels to the tensor, in plain C.
#pragma once

#include "fallback/plain_rows.h"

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
