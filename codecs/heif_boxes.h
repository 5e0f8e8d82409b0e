// What libheif does not tell about a HEIC or AVIF file before it decodes the pixels.
#pragma once

#include "base/geometry.h"
#include "codecs/bytes.h"

// Whether the file's type box lists this brand of four letters.
bool heif_has_brand(Bytes file, const char *brand);

// Whether the file ends before its coded data does.
bool heif_is_cut(Bytes file);

typedef struct {
    Rect crop;       // of the coded picture
    int orientation; // EXIF's 1 to 8, after the crop
} HeifView;

// From an item's clap, irot and imir properties. Damaged ones are ignored.
HeifView heif_read_view(Bytes file, uint32_t item, Size coded);

// A copy of the file in which no item has those properties.
Bytes heif_copy_without_views(Bytes file, uint8_t *copy);
