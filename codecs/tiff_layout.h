// How the first page of a TIFF stores its pixels.
#pragma once

#include "codecs/samples.h"
#include "codecs/tiff_file.h"

// A block is a tile or a strip. A band is a row of blocks, in every plane that is used.
typedef struct {
    Size size, block;
    SampleFormat format; // of a band's memory
    bool is_tiled;
    bool converted; // by libtiff, which gives a band as one block of RGBA
    uint16_t compression;
    size_t planes;
    size_t block_pitch, block_bytes, band_bytes;
} TiffLayout;

// Refuses what cannot be decoded, and sets libtiff up to decode the rest.
bool tiff_layout_read(TiffLayout *layout, const TiffFile *file, Size size, Error *error);
