// Reads a PNG's size and orientation from its chunks. libpng would have to decode the pixels to
// reach metadata that follows them.
#pragma once

#include "codecs/image.h"

bool png_header_parse(Image *image, Error *error);
