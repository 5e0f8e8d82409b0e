// Turns a JPEG scan into plain bits, one restart interval at a time.
#pragma once

#include "codecs/bytes.h"

enum { JPEG_MARKER_RESTART = 0xD0, JPEG_MARKER_END = 0xD9, JPEG_NO_MARKER = 0 };

// Copies up to the next marker, without stuffed zeros, and moves `scan` past that marker. `out`
// needs room for all of `scan`. Returns the marker's code, or JPEG_NO_MARKER if the data is cut
// off or malformed.
int jpeg_scan_copy_interval(Bytes *scan, uint8_t *out, size_t *copied);

bool jpeg_scan_has_end_marker(Bytes scan);
