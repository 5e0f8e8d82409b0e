// A faster way to the rows of the usual PNG: 8-bit grey, RGB or RGBA, not interlaced. libpng spends
// its time in zlib and in scalar filters, and cannot be given others. This judges nothing: at any
// irregularity it gives up, and libpng decodes the file alone.
#pragma once

#include "codecs/image.h"

// 0 if the file is not of that kind, or too large to inflate at once.
size_t png_plain_bytes(const Image *image);

typedef struct {
    const uint8_t *next_row; // its filter, then its bytes
    size_t row_bytes, pixel_bytes;
    int32_t columns;
    Pixel *above, *grey;
} PlainPng;

// Rows will be right up to this many columns. `memory` has png_plain_bytes.
bool png_plain_start(PlainPng *png, const Image *image, int32_t columns, void *memory);

// As RGBA. It lasts until the next call.
const Pixel *png_plain_next_row(PlainPng *png);
