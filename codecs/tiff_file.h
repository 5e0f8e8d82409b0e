// libtiff over bytes in memory, with its messages caught.
#pragma once

#include "base/library.h"
#include "codecs/bytes.h"

#include <tiffio.h>

// clang-format off
#define LIBTIFF_FUNCTIONS(X) \
    X(TIFFClientOpen) X(TIFFClose) X(TIFFComputeStrip) X(TIFFComputeTile) X(TIFFGetField) \
    X(TIFFGetStrileByteCount) X(TIFFGetStrileOffset) X(TIFFIsCODECConfigured) X(TIFFIsTiled) \
    X(TIFFNumberOfStrips) X(TIFFNumberOfTiles) X(TIFFRGBAImageBegin) X(TIFFRGBAImageEnd) \
    X(TIFFRGBAImageGet) X(TIFFRGBAImageOK) X(TIFFReadEncodedStrip) X(TIFFReadEncodedTile) \
    X(TIFFScanlineSize) X(TIFFSetErrorHandler) X(TIFFSetField) X(TIFFSetWarningHandler) \
    X(TIFFTileRowSize)
// clang-format on

DECLARE_LIBRARY(libtiff, LIBTIFF_FUNCTIONS);

typedef struct {
    TIFF *tiff;
    Bytes bytes;
    uint64_t position;
    bool ran_out;           // libtiff asked for bytes past the end
    bool undeclared_extras; // there are more samples than colours, and no tag says what they are
    bool has_losses;        // libtiff went on, but with pixels that would be wrong
    char complaint[200];    // about that, or else the first error; empty if there is none
} TiffFile;

// Opens libtiff, and the first page. A thread has one file open at a time, which must not move.
bool tiff_file_open(TiffFile *file, Bytes bytes, Error *error);
void tiff_file_close(TiffFile *file);
