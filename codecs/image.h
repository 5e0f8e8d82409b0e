// From a file's bytes to its header and pixels, whatever the format.
#pragma once

#include "base/error.h"
#include "base/geometry.h"
#include "codecs/jpeg_header.h"

enum { IMAGE_MAX_SIDE = 1 << 20 };

typedef struct Codec Codec;

typedef struct {
    const uint8_t *bytes; // the whole file, borrowed
    size_t length;
    const Codec *codec;
    Size size;          // as stored, before orientation
    int orientation;    // EXIF's 1 to 8
    bool always_turned; // Pillow turns this format as it loads, so "ignore" does not apply
    bool has_alpha;
    bool has_16_bits;
    bool has_indices; // palette or grey: one stored value per pixel
    bool portable;    // set it to decode as on a processor for which there is no vector code here
    // Scratch memory behind the strip, for a faster way to the same pixels. Set it to 0 to do
    // without.
    size_t codec_bytes;
    size_t buffer_bytes;  // scratch memory that the codec cannot do without
    size_t decoder_bytes; // what the decoding library will allocate
    JpegHeader jpeg;      // `regular` is false for other formats
} Image;

// How stored values become pixels.
typedef struct {
    bool indices; // the stored palette or grey values instead of colours
    bool drop_alpha;
    Pixel background;
} PixelRules;

typedef struct {
    Rect region;
    PixelRules rules;
    void *scratch; // of image_scratch_bytes
    // Gets the region a few rows at a time, from the top, with PICTURE_SLACK behind them. A codec
    // may start again from the top.
    void (*take_rows)(void *receiver, const Picture *rows);
    void *receiver;
} DecodeRequest;

// The rows that a codec gathers in `scratch` between calls of `take_rows`.
enum { STRIP_ROWS = 16 };

struct Codec {
    const char *name;
    bool (*recognises)(Bytes file);
    bool (*read_header)(Image *image, Error *error);
    bool (*decode)(const Image *image, const DecodeRequest *request, Error *error);
};

extern const Codec JPEG_CODEC, PNG_CODEC, WEBP_CODEC, TIFF_CODEC, AVIF_CODEC, HEIC_CODEC, GIF_CODEC,
    BMP_CODEC, PNM_CODEC, TGA_CODEC;

// Chooses the codec by content. Allocates nothing for pixels.
bool image_open(Image *image, const uint8_t *bytes, size_t length, Error *error);

// The orientation to apply, given whether the spec asks for upright pictures.
static inline int image_turn(const Image *image, bool upright) {
    return upright || image->always_turned ? image->orientation : 1;
}

static inline bool image_is_flattened(const Image *image, PixelRules rules) {
    return image->has_alpha && !rules.drop_alpha && !rules.indices;
}

size_t image_strip_bytes(const Image *image);
size_t image_scratch_bytes(const Image *image);
bool image_decode(const Image *image, const DecodeRequest *request, Error *error);

// A `take_rows` whose receiver is the Picture to fill.
void image_copy_rows(void *picture, const Picture *rows);

// For codecs:

static inline Bytes image_file(const Image *image) {
    return (Bytes){image->bytes, image->length};
}

// Fails unless each side is 1 to IMAGE_MAX_SIDE.
bool image_set_size(Image *image, int64_t width, int64_t height, Error *error);

// The `buffer_bytes` in the request's scratch memory, which hold whatever was there before.
uint8_t *image_buffer(const Image *image, const DecodeRequest *request);

#define FAIL_CUT_HEADER(error, image)                                                              \
    FAIL(error, "truncated %s: the file ends inside its header", (image)->codec->name)
#define FAIL_CUT_PIXELS(error, image)                                                              \
    FAIL(error, "truncated %s: the file ends before its last pixel", (image)->codec->name)
