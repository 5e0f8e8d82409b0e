// The layout of a JPEG's scan, and how it becomes plain bits.
#pragma once

#include "codecs/bytes.h"

// Where each coefficient of the zigzag order lies in its block.
extern const uint8_t JPEG_NATURAL_POSITION[64];

enum { JPEG_MARKER_BYTES = 2 };

// Copies the bytes before the next marker without their stuffed zeros, and moves `scan` to that
// marker. Returns the bytes copied, or 0 if there is no marker. `out` needs room for all of `scan`.
size_t jpeg_scan_copy_to_marker(Bytes *scan, uint8_t *out);

// The same for restart interval `number` of `count`, but moves past the marker, and returns 0
// unless it is the one that belongs there.
size_t jpeg_scan_copy_interval(Bytes *scan, uint32_t number, uint32_t count, uint8_t *out);

bool jpeg_scan_has_end_marker(Bytes scan);
