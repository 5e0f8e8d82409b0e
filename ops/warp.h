// Pillow's affine transform, as a table of where each row of the output comes from.
#pragma once

#include "ops/resample.h"

typedef struct {
    double matrix[2][3]; // from output to input coordinates, in which pixel centres are at halves
    Size input;
    bool fixed_point; // Pillow's 16.16 arithmetic applies
    WarpOp op;
} Warp;

typedef struct {
    double low, high;
} WarpReach;

// Where one row of a matrix sends the corners of a rectangle.
WarpReach warp_reach(const double row[3], Rect rect);

// `filter` is nearest, bilinear or bicubic.
Warp warp_of(double matrix[2][3], Size input, Size output, Filter filter, Pixel fill);

// These three are for one region of the output.
Rect warp_input(const Warp *warp, Rect region);
size_t warp_table_bytes(const Warp *warp, Rect region);
void warp_fill_table(const Warp *warp, Rect region, void *table);
