// Lossless JPEG of 8 bits, grey or RGB, which libjpeg-turbo reads only from version 3.
#pragma once

#include "codecs/image.h"

// `buffer_bytes` must hold a byte for every sample.
bool jpeg_lossless_decode(const Image *image, const DecodeRequest *request, Error *error);
