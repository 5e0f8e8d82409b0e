#pragma once

#include "base/geometry.h"
#include "base/text.h"

// Appends a PNG of 8-bit grey or RGB values, compressed for speed. `software` stands near its
// start.
void png_encode(const uint8_t *values, Size size, int channels, const char *software, Text *out);
