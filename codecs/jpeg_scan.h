// The layout of a regular JPEG's scan, and how it becomes plain bits.
#pragma once

#include "codecs/bytes.h"

// Where each coefficient of the zigzag order lies in its block.
extern const uint8_t JPEG_NATURAL_POSITION[64];

// Copies restart interval `number` of `count` without its stuffed zeros, and moves `scan` past the
// marker behind it. Returns the bytes copied, or 0 unless that is the marker that belongs there.
// `out` needs room for all of `scan`.
size_t jpeg_scan_copy_interval(Bytes *scan, uint32_t number, uint32_t count, uint8_t *out);

bool jpeg_scan_has_end_marker(Bytes scan);
