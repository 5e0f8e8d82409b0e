#include "codecs/image.h"

#include "base/util.h"

#include <string.h>

#define RECOGNISED(name, signature) (&(const Codec){name, signature, sizeof(signature) - 1, 0, 0})

static const Codec *const CODECS[] = {
    &JPEG_CODEC,
    &PNG_CODEC,
    RECOGNISED("WebP", "RIFF????WEBP"),
    RECOGNISED("GIF", "GIF8?a"),
    RECOGNISED("TIFF", "II*\0"),
    RECOGNISED("TIFF", "MM\0*"),
    RECOGNISED("HEIC or AVIF", "????ftyp"),
    RECOGNISED("BMP", "BM????\0\0\0\0"),
};

static bool has_signature(const Codec *codec, const uint8_t *bytes, size_t length) {
    if (length < codec->signature_length)
        return false;
    for (size_t i = 0; i < codec->signature_length; i++)
        if (codec->signature[i] != '?' && (uint8_t)codec->signature[i] != bytes[i])
            return false;
    return true;
}

bool image_open(Image *image, const uint8_t *bytes, size_t length, Error *error) {
    *image = (Image){.bytes = bytes, .length = length, .orientation = 1};
    if (!length)
        return FAIL(error, "empty file");
    for (size_t i = 0; i < COUNT_OF(CODECS) && !image->codec; i++)
        if (has_signature(CODECS[i], bytes, length))
            image->codec = CODECS[i];
    if (!image->codec)
        return FAIL(error, "not an image, or of an unknown format (JPEG and PNG are read)");
    if (!image->codec->read_header)
        return FAIL(error, "%s is not supported (JPEG and PNG are read)", image->codec->name);
    return image->codec->read_header(image, error);
}

size_t image_strip_bytes(const Image *image) {
    size_t rows = (size_t)MIN(image->size.height, STRIP_ROWS);
    return round_up((rows * (size_t)image->size.width + PICTURE_SLACK) * sizeof(Pixel), 64);
}

size_t image_scratch_bytes(const Image *image) {
    return image_strip_bytes(image) + round_up(image->codec_bytes, 64);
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
