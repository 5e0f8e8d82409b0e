// Reads an image's bytes, from its own file or from an archive that allows seeking. Errors give the
// reason alone, without the path.
#pragma once

#include "base/error.h"
#include "io/member.h"

#include <stddef.h>

#define LONGEST_IMAGE_FILE ((size_t)2 << 30)

typedef struct {
    int descriptor;
    const Member *member; // or NULL
    size_t length;
    size_t room; // that reading needs
} ImageFile;

// With a `member`, `path` is its archive.
bool image_file_open(ImageFile *file, const char *path, const Member *member, Error *error);

// `bytes` has `file->room`. `file->length` shrinks if the file has.
bool image_file_read(ImageFile *file, uint8_t *bytes, Error *error);

// Reads the first bytes, and returns how many. That is none if they are compressed or unreadable.
size_t image_file_peek(const ImageFile *file, uint8_t *bytes, size_t count);

void image_file_close(ImageFile *file);

// Has the kernel start reading the file, or the first part of a large one. Returns how many bytes.
size_t image_file_request(const char *path, const Member *member);
