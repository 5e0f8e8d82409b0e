#include "codecs/image.h"

#include "base/util.h"

#include <inttypes.h>
#include <string.h>

// TGA has no signature, so it comes last.
static const Codec *const CODECS[] = {&JPEG_CODEC, &PNG_CODEC,  &WEBP_CODEC, &TIFF_CODEC,
                                      &AVIF_CODEC, &HEIC_CODEC, &GIF_CODEC,  &BMP_CODEC,
                                      &PNM_CODEC,  &TGA_CODEC};

bool image_open(Image *image, const uint8_t *bytes, size_t length, Error *error) {
    *image = (Image){.bytes = bytes, .length = length, .orientation = 1};
    if (!length)
        return FAIL(error, "empty file");
    for (size_t i = 0; i < COUNT_OF(CODECS) && !image->codec; i++)
        if (CODECS[i]->recognises(image_file(image)))
            image->codec = CODECS[i];
    if (!image->codec)
        return FAIL(error, "not an image, or of an unknown format (JPEG, PNG, WebP, TIFF, AVIF, "
                           "HEIC, GIF, BMP, PNM and TGA are read)");
    return image->codec->read_header(image, error);
}

size_t image_strip_bytes(const Image *image) {
    size_t rows = (size_t)MIN(image->size.height, STRIP_ROWS);
    return round_up((rows * (size_t)image->size.width + PICTURE_SLACK) * sizeof(Pixel), 64);
}

static size_t buffer_offset(const Image *image) {
    return image_strip_bytes(image) + round_up(image->codec_bytes, 64);
}

size_t image_scratch_bytes(const Image *image) {
    return buffer_offset(image) + round_up(image->buffer_bytes, 64);
}

bool image_decode(const Image *image, const DecodeRequest *request, Error *error) {
    return image->codec->decode(image, request, error);
}

void image_copy_rows(void *picture, const Picture *rows) {
    Rect region = rows->region;
    for (int32_t y = region.y; y < region.y + region.height; y++)
        memcpy(picture_at(picture, region.x, y), picture_at(rows, region.x, y),
               (size_t)region.width * sizeof(Pixel));
}

bool image_set_size(Image *image, int64_t width, int64_t height, Error *error) {
    if (width < 1 || height < 1 || width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return FAIL(error, "%s of %" PRId64 "x%" PRId64 " pixels: each side must be 1 to %d",
                    image->codec->name, width, height, IMAGE_MAX_SIDE);
    image->size = (Size){(int32_t)width, (int32_t)height};
    return true;
}

uint8_t *image_buffer(const Image *image, const DecodeRequest *request) {
    return (uint8_t *)request->scratch + buffer_offset(image);
}
