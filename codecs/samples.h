// From the samples of a stored row to RGBA, with Pillow's arithmetic.
#pragma once

#include "base/geometry.h"

typedef enum {
    COLOURS_GREY,
    COLOURS_PALETTE,
    COLOURS_RGB,
    COLOURS_BGR,
    COLOURS_CMYK,
    COLOURS_MASKED, // one little-endian word of `bits`, which `masks` divide
} Colours;

// Alpha is the sample after the colours.
typedef enum { ALPHA_NONE, ALPHA_STRAIGHT, ALPHA_PREMULTIPLIED } Alpha;

enum { PALETTE_SIZE = 256 };
#define OPAQUE ((Pixel)0xFF000000)

typedef struct {
    Colours colours;
    int bits;           // 8 or 16; a lone grey or palette sample may have 1, 2 or 4
    int samples;        // side by side in a pixel, unused ones included
    size_t plane_bytes; // from one channel to the next where each has a plane, or else 0
    Alpha alpha;
    bool little_endian;
    bool zero_is_white;
    uint32_t masks[4];           // red, green, blue, and alpha or 0
    Pixel palette[PALETTE_SIZE]; // with alpha
    bool portable;               // as in Image
} SampleFormat;

extern const SampleFormat RGBA_SAMPLES;

// The true colour of BMP and TGA, without alpha: 5 bits a channel in 16 or fewer, or else a byte.
SampleFormat samples_bgr(uint32_t pixel_bits);

// Makes the palette of a grey format. With `indices`, palettes give the numbers that Pillow would.
void samples_prepare(SampleFormat *format, bool indices);

// Converts `count` pixels, from pixel `first` of the row. Wide samples lose their low byte.
void samples_convert(const SampleFormat *format, const uint8_t *row, size_t first, size_t count,
                     Pixel *out);

// The first sample of pixel `x`, as stored in 16 bits.
uint32_t samples_value(const SampleFormat *format, const uint8_t *row, size_t x);

void samples_convert_cmyk(Pixel *pixels, size_t count, bool inverted);
