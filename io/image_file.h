// Reads an image's bytes. Errors give the reason alone, without the path.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int descriptor;
    size_t length;
} ImageFile;

bool image_file_open(ImageFile *file, const char *path, Error *error);

// `bytes` has `file->length`, which shrinks if the file has.
bool image_file_read(ImageFile *file, uint8_t *bytes, Error *error);

void image_file_close(ImageFile *file);
