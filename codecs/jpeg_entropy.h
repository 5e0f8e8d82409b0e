// A faster way from a JPEG's Huffman scans to its samples, to stand in for libjpeg's own.
// libjpeg still reads the markers. All scans are read side by side, a row of MCUs at a time, so a
// progressive picture's coefficients are never held whole. Blocks that are not wanted are only
// stepped over. Like the device, this judges nothing: a function returns false at the first
// irregularity, and libjpeg then decodes the file alone.
#pragma once

#include "codecs/jpeg_header.h"

#include <stdio.h>

#include <jpeglib.h>

typedef struct JpegEntropy JpegEntropy;

size_t jpeg_entropy_bytes(const JpegHeader *header);

// `memory` has jpeg_entropy_bytes, and `jpeg` has read the same header. A `portable` decoder does
// without vector code. NULL for a file of another kind.
JpegEntropy *jpeg_entropy_start(void *memory, const JpegHeader *header, j_decompress_ptr jpeg,
                                bool portable);

// Notes the scan that libjpeg is about to read. Of several, it moves libjpeg's source past it.
bool jpeg_entropy_add_scan(JpegEntropy *entropy);

// Steps over the rows of MCUs before this one.
bool jpeg_entropy_skip_to(JpegEntropy *entropy, JDIMENSION row);

// Turns the columns that libjpeg has not cropped from the next row of MCUs into samples.
bool jpeg_entropy_read_row(JpegEntropy *entropy, JSAMPIMAGE samples);
