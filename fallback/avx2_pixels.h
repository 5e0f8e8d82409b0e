// Moving pixels and their channels about in AVX2 vectors.
#pragma once

#include "fallback/plain_loops.h"

#include <immintrin.h>

enum { VECTOR_PIXELS = 8, BLOCK_PIXELS = 4 * VECTOR_PIXELS };

typedef struct {
    __m256i of[3];
} Channels;

// A byte shuffle that is the same in both halves of a vector.
#define IN_EACH_HALF(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

ALWAYS_INLINE __m256i load_vector(const void *from) {
    return _mm256_loadu_si256(from);
}

ALWAYS_INLINE void store_vector(void *to, __m256i vector) {
    _mm256_storeu_si256(to, vector);
}

ALWAYS_INLINE __m256i load_halves(const Pixel *low, const Pixel *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

// Keeps GCC from putting off the work until the result is used, for which it lacks the registers.
#define COMPUTE_NOW(vector) __asm__ volatile("" : "+x"(vector))

// A byte shuffle that treats each pixel as `picks` does the first. 0x80 picks 0.
#define PICK_IN_EACH_PIXEL(picks)                                                                  \
    _mm256_add_epi8(_mm256_set1_epi32((int32_t)(picks)),                                           \
                    IN_EACH_HALF(0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8, 12, 12, 12, 12))

ALWAYS_INLINE __m256i channel_as_words(__m256i pixels, int channel) {
    return _mm256_shuffle_epi8(pixels, PICK_IN_EACH_PIXEL(0x80808000U | (uint32_t)channel));
}

ALWAYS_INLINE __m256 channel_as_floats(__m256i pixels, int channel) {
    return _mm256_cvtepi32_ps(channel_as_words(pixels, channel));
}

ALWAYS_INLINE __m256i even_bytes(__m256i bytes) {
    return _mm256_and_si256(bytes, _mm256_set1_epi16(255));
}

ALWAYS_INLINE __m256i odd_bytes(__m256i bytes) {
    return _mm256_srli_epi16(bytes, 8);
}

// Takes each half as four rows of four bytes.
ALWAYS_INLINE __m256i transpose_bytes(__m256i bytes) {
    return _mm256_shuffle_epi8(bytes,
                               IN_EACH_HALF(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
}

// Within each half, word `j` of `words[i]` becomes word `i` of `words[j]`.
ALWAYS_INLINE void transpose_words(__m256i words[4]) {
    __m256i upper_left = _mm256_unpacklo_epi32(words[0], words[1]),
            upper_right = _mm256_unpackhi_epi32(words[0], words[1]),
            lower_left = _mm256_unpacklo_epi32(words[2], words[3]),
            lower_right = _mm256_unpackhi_epi32(words[2], words[3]);
    words[0] = _mm256_unpacklo_epi64(upper_left, lower_left);
    words[1] = _mm256_unpackhi_epi64(upper_left, lower_left);
    words[2] = _mm256_unpacklo_epi64(upper_right, lower_right);
    words[3] = _mm256_unpackhi_epi64(upper_right, lower_right);
}

// The levels of BLOCK_PIXELS pixels as bytes. Word `i` of each half is from that half of the `i`th
// vector of pixels.
ALWAYS_INLINE Channels split_channels(const Pixel *pixels) {
    __m256i words[4];
    for (ptrdiff_t i = 0; i < 4; i++)
        words[i] = transpose_bytes(load_vector(pixels + i * VECTOR_PIXELS));
    transpose_words(words);
    return (Channels){{words[0], words[1], words[2]}};
}

// Undoes split_channels.
ALWAYS_INLINE void join_channels(Channels levels, __m256i pixels[4]) {
    __m256i red_green[2] = {_mm256_unpacklo_epi8(levels.of[0], levels.of[1]),
                            _mm256_unpackhi_epi8(levels.of[0], levels.of[1])};
    __m256i blue[2] = {_mm256_unpacklo_epi8(levels.of[2], levels.of[2]),
                       _mm256_unpackhi_epi8(levels.of[2], levels.of[2])};
    for (size_t i = 0; i < 2; i++) {
        pixels[2 * i] = _mm256_unpacklo_epi16(red_green[i], blue[i]);
        pixels[2 * i + 1] = _mm256_unpackhi_epi16(red_green[i], blue[i]);
    }
}

// Within each half, four words from each of four vectors become bytes, clamped to levels.
ALWAYS_INLINE __m256i pack_levels(__m256i a, __m256i b, __m256i c, __m256i d) {
    return _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
}

// As level_below and pixel_of.
ALWAYS_INLINE __m256i pack_floats(const __m256 levels[3]) {
    __m256i blue = _mm256_cvttps_epi32(levels[2]);
    return transpose_bytes(
        pack_levels(_mm256_cvttps_epi32(levels[0]), _mm256_cvttps_epi32(levels[1]), blue, blue));
}

// Puts in order the bytes that pack_levels or split_channels made from consecutive vectors.
ALWAYS_INLINE __m256i order_levels(__m256i levels) {
    return _mm256_permutevar8x32_epi32(levels, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

// For loops that may not pass the end of a row: their last run overlaps the one before.
#define FOR_EACH_RUN(x, length, width)                                                             \
    for (ptrdiff_t next_ = 0, (x) = 0; next_ < (width);                                            \
         next_ += (length), (x) = MIN(next_, (width) - (length)))
