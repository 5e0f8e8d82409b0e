// Kernels and sharpening, in plain C.
#pragma once

#include "fallback/plain_rows.h"

// A tile of the input becomes planes of floats once, however many weights then read it.
enum { TILE_WIDTH = 64, TILE_REACH = 32 };
_Static_assert(MAX_GRID_SIDE - 1 <= TILE_REACH, "a tile must hold the largest kernel");

typedef float TileRow[3][TILE_WIDTH + TILE_REACH];

static inline void convolve_tile_row(Size kernel, const float *weights, TileRow *rows,
                                     Pixel *restrict out, int32_t width) {
    float sums[3][TILE_WIDTH];
    for (int channel = 0; channel < 3; channel++) {
        const float *weight = weights;
        float run[TILE_WIDTH];
        for (size_t i = 0; i < TILE_WIDTH; i++)
            run[i] = 0.5F;
        for (ptrdiff_t row = 0; row < kernel.height; row++)
            for (ptrdiff_t column = 0; column < kernel.width; column++, weight++)
                for (ptrdiff_t i = 0; i < TILE_WIDTH; i++)
                    run[i] = level_weigh(run[i], rows[row][channel][column + i], *weight);
        for (size_t i = 0; i < TILE_WIDTH; i++)
            sums[channel][i] = run[i];
    }
    for (int32_t i = 0; i < width; i++)
        out[i] = float_sum_finish((FloatSum){sums[0][i], sums[1][i], sums[2][i]});
}

static inline void convolve_band(Size kernel, const float *weights, const Picture *in,
                                 const Picture *out) {
    Rect region = out->region;
    _Alignas(32) TileRow rows[BAND_ROWS + TILE_REACH];
    int32_t row_count = region.height + kernel.height - 1;
    if (region.width < TILE_WIDTH) // the unused columns are summed too
        memset(rows, 0, (size_t)row_count * sizeof *rows);
    for (int32_t done = 0; done < region.width; done += TILE_WIDTH) {
        int32_t width = MIN(TILE_WIDTH, padded_width(out) - done),
                read = (width + kernel.width - 1 + 7) & ~7;
        for (int32_t y = 0; y < row_count; y++) {
            const Pixel *from = picture_at(in, region.x + done, region.y + y);
            for (int32_t i = 0; i < read; i++)
                UNROLLED for (int channel = 0; channel < 3; channel++) rows[y][channel][i] =
                    (float)pixel_channel(from[i], channel);
        }
        for (int32_t y = 0; y < region.height; y++)
            convolve_tile_row(kernel, weights, rows + y, row_of(out, region.y + y) + done, width);
    }
}

static inline void sharpen_row(ConvolveOp op, Source in, Pixel *restrict out, Rect row) {
    INDEPENDENT for (int32_t i = 0; i < row.width; i++) out[i] =
        sharpen_pixel(op, in, row.x + i, row.y);
}

static inline void plain_convolve(const Step *step, const void *weights, const Picture *in,
                                  const Picture *out) {
    ConvolveOp op = step->convolve;
    if (!op.sharpens) {
        convolve_band(op.extent, weights, in, out);
        return;
    }
    FOR_EACH_ROW(y, out) {
        sharpen_row(op, source_of(in), row_of(out, y),
                    (Rect){out->region.x, y, padded_width(out), 1});
    }
}
