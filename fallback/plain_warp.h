// Affine warps, in plain C.
#pragma once

#include "fallback/plain_rows.h"

ALWAYS_INLINE void warp_row(uint32_t kind, WarpOp op, WarpRow row, const int32_t *columns,
                            Source in, Pixel *restrict out, int32_t width) {
    INDEPENDENT for (int32_t i = 0; i < width; i++) out[i] =
        warp_pixel(kind, op, row, columns, in, i);
}

static inline void plain_warp(const Step *step, const void *table, const Picture *in,
                              const Picture *out) {
    const WarpRow *rows = table;
    const int32_t *columns = (const int32_t *)(rows + step->region.height),
                  width = step->region.width;
    WarpOp op = step->warp.op;
    FOR_EACH_ROW(y, out) {
        WarpRow row = rows[y - step->region.y];
        if (op.kind == WARP_NEAREST)
            warp_row(WARP_NEAREST, op, row, columns, source_of(in), row_of(out, y), width);
        else if (op.kind == WARP_COLUMNS)
            warp_row(WARP_COLUMNS, op, row, columns, source_of(in), row_of(out, y), width);
        else if (op.kind == WARP_BILINEAR)
            warp_row(WARP_BILINEAR, op, row, columns, source_of(in), row_of(out, y), width);
        else
            warp_row(WARP_BICUBIC, op, row, columns, source_of(in), row_of(out, y), width);
    }
}
