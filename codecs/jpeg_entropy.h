// A faster Huffman stage for regular JPEGs, to stand in for libjpeg's own, which takes three
// quarters of its time. It only steps over blocks that are not wanted. Like the device's, it judges
// nothing: at the first irregularity it gives up, and libjpeg decodes the file alone.
#pragma once

#include "codecs/jpeg_header.h"

typedef struct JpegEntropy JpegEntropy;

size_t jpeg_entropy_bytes(const JpegHeader *header);

// `memory` has jpeg_entropy_bytes and is aligned to 8. `header` must be regular.
JpegEntropy *jpeg_entropy_start(void *memory, const JpegHeader *header);

// Reads the next MCU into `blocks`, which are zeroed, or passes it if that is NULL.
bool jpeg_entropy_read_mcu(JpegEntropy *entropy, int16_t (**blocks)[64]);
