// Takes a codec's stored rows, applies the PixelRules and hands the region on in strips.
#pragma once

#include "codecs/image.h"
#include "codecs/samples.h"

typedef struct {
    Rect needed; // a codec must put at least this much, and may put more
    const DecodeRequest *request;
    SampleFormat format;
    Picture strip;
    int32_t width;
    bool flattens, has_wide_indices, index_too_large;
} RowWriter;

void rows_start(RowWriter *writer, const Image *image, const DecodeRequest *request,
                const SampleFormat *format);

// Rows come from the top, and the parts of a row from the left. `stored` begins at `left`.
void rows_put_part(RowWriter *writer, const uint8_t *stored, int32_t y, int32_t left,
                   int32_t width);
void rows_put(RowWriter *writer, const uint8_t *stored, int32_t y);

// Fails if a value was too large for an index.
bool rows_finish(const RowWriter *writer, Error *error);

// A picture whose samples all lie in memory.
typedef struct {
    const uint8_t *start;
    size_t pitch; // in bytes
    bool bottom_up;
} Raster;

// All of the above.
bool rows_write_raster(Raster raster, const SampleFormat *format, const Image *image,
                       const DecodeRequest *request, Error *error);
