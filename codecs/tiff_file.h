// libtiff over bytes in memory, with its messages caught.
#pragma once

#include "base/error.h"
#include "codecs/bytes.h"

#include <tiffio.h>

typedef struct {
    TIFF *tiff;
    Bytes bytes;
    uint64_t position;
    bool ran_out;           // libtiff asked for bytes past the end
    bool undeclared_extras; // there are more samples than colours, and no tag says what they are
    bool has_losses;        // libtiff went on, but with pixels that would be wrong
    char complaint[200];    // about that, or else the first error; empty if there is none
} TiffFile;

// Opens the first page. A thread has one file open at a time, which must not move.
bool tiff_file_open(TiffFile *file, Bytes bytes, Error *error);
void tiff_file_close(TiffFile *file);
