// The orientation that a file's metadata asks for.
#pragma once

#include "codecs/bytes.h"

// EXIF's 1 to 8. XMP counts only where EXIF has no such tag, as in Pillow. Either may be empty,
// and damaged metadata reads as upright.
int orientation_read(Bytes exif, Bytes xmp);
