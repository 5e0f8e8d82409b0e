// Colour spaces, with Pillow's rounding. See numbers.h for the rules of this folder.
#ifndef GPUPREP_COLOUR_H
#define GPUPREP_COLOUR_H

#ifndef __OPENCL_VERSION__
#include "ops/arithmetic/numbers.h"
#endif

// ITU-R 601.
ALWAYS_INLINE Pixel rgb_to_gray(Pixel rgb) {
    int32_t sum = pixel_channel(rgb, 0) * 19595 + pixel_channel(rgb, 1) * 38470 +
                  pixel_channel(rgb, 2) * 7471;
    uint32_t luma = (uint32_t)(sum + 0x8000) >> 16;
    return pixel_of(luma, luma, luma);
}

// Where the exact hue is a whole number, Pillow's floats may fall just short of it. One bit for
// each chroma and hue says where.
enum { HUE_TIE_WORDS = 256 * 256 / 32 };

// In sixths of a turn, times the chroma.
ALWAYS_INLINE int32_t hue_numerator(int32_t red, int32_t green, int32_t blue, int32_t most,
                                    int32_t chroma) {
    int32_t turned = red == most     ? green - blue
                     : green == most ? 2 * chroma + blue - red
                                     : 4 * chroma + red - green;
    return turned < 0 ? turned + 6 * chroma : turned;
}

ALWAYS_INLINE Pixel rgb_to_hsv(Pixel rgb, ON_DEVICE const uint32_t *hue_ties) {
    int32_t red = pixel_channel(rgb, 0), green = pixel_channel(rgb, 1),
            blue = pixel_channel(rgb, 2);
    int32_t most = max_int(red, max_int(green, blue));
    int32_t chroma = most - min_int(red, min_int(green, blue));
    int32_t scaled = 255 * hue_numerator(red, green, blue, most, chroma),
            turn = 6 * max_int(chroma, 1);
    int32_t hue = floor_quotient(scaled, turn), tie = chroma << 8 | hue;
    hue -= (int32_t)(hue_ties[tie >> 5] >> (tie & 31) & (hue * turn == scaled));
    return pixel_of((uint32_t)hue, (uint32_t)floor_quotient(255 * chroma, max_int(most, 1)),
                    (uint32_t)most);
}

// Each channel is the value, less the saturation's share of a trapezium that runs round the hues.
ALWAYS_INLINE uint32_t hsv_channel(Pixel hsv, int32_t sixths) {
    int32_t place = 6 * pixel_channel(hsv, 0) + 255 * sixths;
    place -= place >= 6 * 255 ? 6 * 255 : 0;
    int32_t dimming = clamp_int(min_int(place, 4 * 255 - place), 0, 255) * pixel_channel(hsv, 1);
    return (uint32_t)(pixel_channel(hsv, 2) * (255 * 255 - dimming) + 255 * 255 / 2) / (255 * 255);
}

ALWAYS_INLINE Pixel hsv_to_rgb(Pixel hsv) {
    return pixel_of(hsv_channel(hsv, 5), hsv_channel(hsv, 3), hsv_channel(hsv, 1));
}

// A product in 64ths, of a coefficient in 100,000ths, rounded as in Pillow's tables.
ALWAYS_INLINE int32_t ycbcr_term(int32_t coefficient, int32_t level) {
    return (coefficient * 64 * level + 50000) / 100000;
}

ALWAYS_INLINE uint32_t ycbcr_channel(Pixel rgb, int32_t red, int32_t green, int32_t blue,
                                     int32_t offset) {
    int32_t sum = ycbcr_term(red, pixel_channel(rgb, 0)) +
                  ycbcr_term(green, pixel_channel(rgb, 1)) +
                  ycbcr_term(blue, pixel_channel(rgb, 2));
    return (uint32_t)((sum >> 6) + offset);
}

ALWAYS_INLINE Pixel rgb_to_ycbcr(Pixel rgb) {
    return pixel_of(ycbcr_channel(rgb, 29900, 58700, 11400, 0),
                    ycbcr_channel(rgb, -16874, -33126, 50000, 128),
                    ycbcr_channel(rgb, 50000, -41869, -8131, 128));
}

ALWAYS_INLINE uint32_t luma_plus(Pixel ycbcr, int32_t blue, int32_t red) {
    int32_t sum = ycbcr_term(blue, pixel_channel(ycbcr, 1) - 128) +
                  ycbcr_term(red, pixel_channel(ycbcr, 2) - 128);
    return (uint32_t)clamp_int(pixel_channel(ycbcr, 0) + (sum >> 6), 0, 255);
}

ALWAYS_INLINE Pixel ycbcr_to_rgb(Pixel ycbcr) {
    return pixel_of(luma_plus(ycbcr, 0, 140200), luma_plus(ycbcr, -34414, -71414),
                    luma_plus(ycbcr, 177200, 0));
}

ALWAYS_INLINE float lab_curve(float share) {
    float root = cube_root(share + 1e-9F); // black would overflow, though the result goes unused
    return share > 0.008856F ? root : 7.787F * share + 0.13793103F;
}

// CIELAB under D65, as L * 2.55, a + 128 and b + 128. `linear` undoes sRGB's curve.
ALWAYS_INLINE Pixel rgb_to_lab(Pixel rgb, ON_DEVICE const float *linear) {
    float red = linear[pixel_channel(rgb, 0)], green = linear[pixel_channel(rgb, 1)],
          blue = linear[pixel_channel(rgb, 2)];
    float x = lab_curve(0.43394636F * red + 0.37621387F * green + 0.18982503F * blue);
    float y = lab_curve(0.212671F * red + 0.715160F * green + 0.072169F * blue);
    float z = lab_curve(0.01775667F * red + 0.10946888F * green + 0.87270465F * blue);
    return pixel_of(level_nearest((116 * y - 16) * 2.55F), level_nearest(500 * (x - y) + 128),
                    level_nearest(200 * (y - z) + 128));
}

#endif
