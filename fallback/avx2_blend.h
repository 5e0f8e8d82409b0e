// Saturation and sharpness in AVX2, which both end in level_blend.
#pragma once

#include "fallback/avx2_pixels.h"

// As rgb_to_gray, in a word for each pixel. Green's weight needs 17 bits, so it comes in halves.
ALWAYS_INLINE __m256i luma_of(__m256i pixels) {
    __m256i red_green = _mm256_shuffle_epi8(pixels, PICK_IN_EACH_PIXEL(0x80018000U));
    __m256i blue_green = _mm256_shuffle_epi8(pixels, PICK_IN_EACH_PIXEL(0x80018002U));
    __m256i sum = _mm256_add_epi32(
        _mm256_madd_epi16(red_green, _mm256_set1_epi32(LUMA_GREEN / 2 << 16 | LUMA_RED)),
        _mm256_madd_epi16(blue_green, _mm256_set1_epi32(LUMA_GREEN / 2 << 16 | LUMA_BLUE)));
    return _mm256_srli_epi32(_mm256_add_epi32(sum, _mm256_set1_epi32(0x8000)), 16);
}

ALWAYS_INLINE __m256i blend_pixels(const __m256 from[3], __m256i to, Blend blend) {
    __m256 levels[3];
    UNROLLED for (int c = 0; c < 3; c++) levels[c] =
        from[c] + blend.factor * (channel_as_floats(to, c) - from[c]) + blend.rounding;
    return pack_floats(levels);
}

static void saturate(Blend blend, const Picture *in, const Picture *out) {
    ptrdiff_t width = out->region.width;
    FOR_EACH_ROW(y, out) {
        const Pixel *from = picture_at(in, out->region.x, y);
        Pixel *to = row_of(out, y);
        for (ptrdiff_t x = 0; x < width; x += VECTOR_PIXELS) {
            __m256i pixels = load_vector(from + x);
            __m256 luma = _mm256_cvtepi32_ps(luma_of(pixels));
            store_vector(to + x, blend_pixels((__m256[]){luma, luma, luma}, pixels, blend));
        }
    }
}

// The sums of three pixels side by side, as 16-bit numbers: red and blue, then green.
typedef struct {
    __m256i even, odd;
} Triples;

ALWAYS_INLINE Triples sum_triples(const Pixel *first) {
    __m256i a = load_vector(first), b = load_vector(first + 1), c = load_vector(first + 2);
    __m256i odd = _mm256_add_epi16(_mm256_add_epi16(odd_bytes(a), odd_bytes(b)), odd_bytes(c));
    __m256i both = _mm256_add_epi16(_mm256_add_epi16(a, b), c);
    return (Triples){_mm256_sub_epi16(both, _mm256_slli_epi16(odd, 8)), odd};
}

// sharpen_pixel's (2 * sum + 13) / 26, which for such small sums is a rounded product.
ALWAYS_INLINE __m256i smooth(__m256i above, __m256i level, __m256i below, __m256i centre) {
    __m256i sum = _mm256_add_epi16(_mm256_add_epi16(above, level),
                                   _mm256_add_epi16(below, _mm256_slli_epi16(centre, 2)));
    return _mm256_mulhi_epu16(_mm256_add_epi16(sum, _mm256_set1_epi16(6)),
                              _mm256_set1_epi16((1 << 16) / 13 + 1));
}

// Goes down columns, so that each row's sums serve three outputs.
static void sharpen(ConvolveOp op, const Picture *in, const Picture *out) {
    Rect region = out->region;
    ptrdiff_t in_pitch = (ptrdiff_t)in->pitch, out_pitch = (ptrdiff_t)out->pitch;
    for (int32_t x = region.x; x < region.x + region.width; x += VECTOR_PIXELS) {
        const Pixel *from = picture_at(in, x, region.y + 1);
        Pixel *to = picture_at(out, x, region.y);
        Triples above = sum_triples(from - in_pitch), level = sum_triples(from);
        for (ptrdiff_t y = 0; y < region.height; y++) {
            Triples below = sum_triples(from + (y + 1) * in_pitch);
            __m256i centre = load_vector(from + y * in_pitch + 1), low = _mm256_set1_epi32(0xFFFF);
            __m256i red_blue = smooth(above.even, level.even, below.even, even_bytes(centre));
            __m256i green = smooth(above.odd, level.odd, below.odd, odd_bytes(centre));
            __m256 smoothed[3] = {_mm256_cvtepi32_ps(_mm256_and_si256(red_blue, low)),
                                  _mm256_cvtepi32_ps(_mm256_and_si256(green, low)),
                                  _mm256_cvtepi32_ps(_mm256_srli_epi32(red_blue, 16))};
            store_vector(to + y * out_pitch, blend_pixels(smoothed, centre, op.blend));
            above = level;
            level = below;
        }
    }
    FOR_EACH_ROW(y, out) { // the outermost pixels stay as they are
        const Pixel *from = picture_at(in, region.x + 1, y + 1);
        Pixel *to = row_of(out, y);
        if (y == 0 || y == op.size.height - 1)
            memcpy(to, from, (size_t)region.width * sizeof(Pixel));
        if (region.x == 0)
            to[0] = from[0];
        if (region.x + region.width == op.size.width)
            to[region.width - 1] = from[region.width - 1];
    }
}
