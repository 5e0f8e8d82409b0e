// Reads a PNG's size and orientation from its chunks. libpng would have to decode the pixels to
// reach metadata that follows them.
#pragma once

#include "codecs/image.h"

bool png_header_parse(Image *image, Error *error);

// Where the body of the header chunk starts in the file.
enum { PNG_IHDR_AT = 16 };

typedef struct {
    const char *type; // four letters, which the body follows
    Bytes body;       // its checksum follows
} PngChunk;

Bytes png_chunks(const Image *image);

// False at the end chunk, or where the file is cut.
bool png_next_chunk(Bytes *rest, PngChunk *chunk);
