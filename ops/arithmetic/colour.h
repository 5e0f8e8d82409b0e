// Colour spaces, with Pillow's rounding. See numbers.h for the rules of this folder.
#ifndef GPUPREP_COLOUR_H
#define GPUPREP_COLOUR_H

#ifndef __OPENCL_VERSION__
#include "ops/arithmetic/numbers.h"
#endif

// ITU-R 601, in 65,536ths.
enum { LUMA_RED = 19595, LUMA_GREEN = 38470, LUMA_BLUE = 7471 };

ALWAYS_INLINE Pixel rgb_to_gray(Pixel rgb) {
    int32_t sum = pixel_channel(rgb, 0) * LUMA_RED + pixel_channel(rgb, 1) * LUMA_GREEN +
                  pixel_channel(rgb, 2) * LUMA_BLUE;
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
// The constant is 1 / 255^2. These floats give the nearest level for every colour.
ALWAYS_INLINE uint32_t hsv_channel(Pixel hsv, int32_t sixths) {
    int32_t place = 6 * pixel_channel(hsv, 0) + 255 * sixths;
    place -= place >= 6 * 255 ? 6 * 255 : 0;
    int32_t height = clamp_int(min_int(place, 4 * 255 - place), 0, 255);
    float depth = (float)pixel_channel(hsv, 1) * (float)pixel_channel(hsv, 2);
    return (uint32_t)(pixel_channel(hsv, 2) -
                      (int32_t)((float)height * depth * 0x1.020304p-16F + 0.5F));
}

ALWAYS_INLINE Pixel hsv_to_rgb(Pixel hsv) {
    return pixel_of(hsv_channel(hsv, 5), hsv_channel(hsv, 3), hsv_channel(hsv, 1));
}

ALWAYS_INLINE Pixel turned_hsv_to_rgb(Pixel hsv, uint32_t hue_shift) {
    return hsv_to_rgb((hsv & ~255U) | ((hsv + hue_shift) & 255));
}

// A product in 64ths, of a coefficient in 100,000ths, rounded as in Pillow's tables. For the
// coefficients below, floats give just what integers would.
ALWAYS_INLINE int32_t ycbcr_term(int32_t coefficient, int32_t level) {
    return (int32_t)((float)coefficient * 0.00064F * (float)level + 0.5F);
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

// Shares of D65's white.
typedef struct {
    float x, y, z;
} Xyz;

// `linear` undoes sRGB's curve.
ALWAYS_INLINE Xyz rgb_to_xyz(Pixel rgb, ON_DEVICE const float *linear) {
    float red = linear[pixel_channel(rgb, 0)], green = linear[pixel_channel(rgb, 1)],
          blue = linear[pixel_channel(rgb, 2)];
    Xyz shares = {0.43394636F * red + 0.37621387F * green + 0.18982503F * blue,
                  0.212671F * red + 0.715160F * green + 0.072169F * blue,
                  0.01775667F * red + 0.10946888F * green + 0.87270465F * blue};
    return shares;
}

// CIELAB, as L * 2.55, a + 128 and b + 128, from the lab_curve of each share.
ALWAYS_INLINE Pixel lab_of_curves(float x, float y, float z) {
    return pixel_of(level_nearest((116 * y - 16) * 2.55F), level_nearest(500 * (x - y) + 128),
                    level_nearest(200 * (y - z) + 128));
}

ALWAYS_INLINE Pixel rgb_to_lab(Pixel rgb, ON_DEVICE const float *linear) {
    Xyz shares = rgb_to_xyz(rgb, linear);
    return lab_of_curves(lab_curve(shares.x), lab_curve(shares.y), lab_curve(shares.z));
}

#endif
