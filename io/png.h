// Writes 8-bit grey or RGB pictures as PNG.
#pragma once

#include "base/geometry.h"
#include "io/writer.h"

typedef struct {
    const uint8_t *values; // with the channels last
    Size size;
    int channels;
    const char *software; // stands near the start of the file
} PngPicture;

// The caller must hold no block of `scratch`.
bool png_write_picture(Writer *writer, PngPicture picture, Pool *scratch, Error *error);
