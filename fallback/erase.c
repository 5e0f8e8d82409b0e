#include "fallback/erase.h"

#include "base/util.h"
#include "ops/tables.h"

#include <string.h>

static void erase_row(const Erasure *erasure, TensorType type, void *tensor, Rect row) {
    const float *quantiles = table_of_gaussian_quantiles().bytes;
    Strides strides = tensor_strides(type);
    uint32_t bytes = (uint32_t)dtype_bytes(type.dtype);
    for (int channel = 0; channel < type.channels; channel++)
        for (Point at = {row.x, row.y}; at.x < row.x + row.width; at.x++)
            element_put(tensor, strides_locate(strides, channel, at.x, at.y), bytes,
                        erased_bits(erasure, quantiles, type.dtype, channel, at));
}

static void repeat_top_row(TensorType type, uint8_t *tensor, Rect rect) {
    Strides strides = tensor_strides(type);
    size_t bytes = dtype_bytes(type.dtype);
    for (int plane = 0; plane < (type.layout == LAYOUT_CHW ? type.channels : 1); plane++) {
        uint8_t *top = tensor + strides_locate(strides, plane, rect.x, rect.y) * bytes;
        for (size_t y = 1; y < (size_t)rect.height; y++)
            memcpy(top + y * strides.row * bytes, top, (size_t)rect.width * strides.column * bytes);
    }
}

void cpu_erase(const Erasure *erasure, TensorType type, void *tensor) {
    if (!rect_holds(rect_of(type.size), (Point){erasure->rect.x, erasure->rect.y}))
        return;
    Rect rect = rect_confine(erasure->rect, rect_of(type.size));
    const float *deviation = erasure->deviation;
    bool is_even = deviation[0] == 0 && deviation[1] == 0 && deviation[2] == 0;
    for (int32_t y = rect.y; y < rect.y + (is_even ? 1 : rect.height); y++)
        erase_row(erasure, type, tensor, (Rect){rect.x, y, rect.width, 1});
    if (is_even)
        repeat_top_row(type, tensor, rect);
}
