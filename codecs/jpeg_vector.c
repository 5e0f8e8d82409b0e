#include "codecs/jpeg_vector.h"

#ifdef __x86_64__
#include "base/util.h"

#include <string.h>

bool jpeg_vector_supported(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

// Before Zen 3, AMD's PDEP takes several cycles for each bit.
bool jpeg_vector_deposits_quickly(void) {
    return !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h");
}

// A multiply-add takes two neighbours, so frequencies are paired: 0 and 4, 2 and 6, 1 and 3, 5 and
// 7. A vector holds a pair of rows, interleaved, with its columns in that order too.
uint8_t jpeg_vector_place(uint8_t natural) {
    static const uint8_t RANK[] = {0, 4, 2, 5, 1, 6, 3, 7};
    int row = RANK[natural / 8], column = RANK[natural % 8];
    return (uint8_t)(row / 2 * 16 + column * 2 + row % 2);
}

VECTOR_TARGET ALWAYS_INLINE __m256i weigh(__m256i pairs, int first, int second) {
    return _mm256_madd_epi16(pairs, _mm256_set1_epi32(second * 65536 + (first & 0xFFFF)));
}

// Eight transforms at once, with the weights of libjpeg's 13-bit Loeffler transform multiplied out.
// No sum can overflow. Each vector of `out` gets four of one result and four of the next, twice.
VECTOR_TARGET ALWAYS_INLINE void transform(const __m256i in[4], int shift, __m256i out[4]) {
    __m256i rounding = _mm256_set1_epi32(1 << (shift - 1));
    __m256i sum = _mm256_add_epi32(weigh(in[0], 8192, 8192), rounding);
    __m256i difference = _mm256_add_epi32(weigh(in[0], 8192, -8192), rounding);
    __m256i outer = weigh(in[1], 10703, 4433), inner = weigh(in[1], 4433, -10704);
    __m256i even[4] = {_mm256_add_epi32(sum, outer), _mm256_add_epi32(difference, inner),
                       _mm256_sub_epi32(difference, inner), _mm256_sub_epi32(sum, outer)};
    __m256i odd[4] = {_mm256_add_epi32(weigh(in[2], 11363, 9633), weigh(in[3], 6437, 2260)),
                      _mm256_add_epi32(weigh(in[2], 9633, -2259), weigh(in[3], -11362, -6436)),
                      _mm256_add_epi32(weigh(in[2], 6437, -11362), weigh(in[3], 2261, 9633)),
                      _mm256_add_epi32(weigh(in[2], 2260, -6436), weigh(in[3], 9633, -11363))};
    __m256i results[8];
    for (int i = 0; i < 4; i++) {
        results[i] = _mm256_srai_epi32(_mm256_add_epi32(even[i], odd[i]), shift);
        results[7 - i] = _mm256_srai_epi32(_mm256_sub_epi32(even[i], odd[i]), shift);
    }
    for (size_t i = 0; i < 4; i++)
        out[i] = _mm256_packs_epi32(results[2 * i], results[2 * i + 1]);
}

// From pairs of rows to pairs of columns.
VECTOR_TARGET ALWAYS_INLINE void transpose(const __m256i in[4], __m256i out[4]) {
    __m256i top[2] = {(__m256i)_mm256_shuffle_ps((__m256)in[0], (__m256)in[1], 0x88),
                      (__m256i)_mm256_shuffle_ps((__m256)in[0], (__m256)in[1], 0xDD)};
    __m256i bottom[2] = {(__m256i)_mm256_shuffle_ps((__m256)in[2], (__m256)in[3], 0x88),
                         (__m256i)_mm256_shuffle_ps((__m256)in[2], (__m256)in[3], 0xDD)};
    for (int i = 0; i < 2; i++) {
        out[i] = _mm256_inserti128_si256(top[i], _mm256_castsi256_si128(bottom[i]), 1);
        out[2 + i] = _mm256_permute2x128_si256(top[i], bottom[i], 0x31);
    }
}

VECTOR_TARGET ALWAYS_INLINE void store_two_rows(__m128i samples, uint8_t *const *rows, size_t x) {
    _mm_storel_epi64((__m128i *)(rows[0] + x), samples);
    _mm_storeh_pi((__m64 *)(rows[1] + x), (__m128)samples);
}

VECTOR_TARGET ALWAYS_INLINE void store_block(const __m256i columns[4], uint8_t *const *rows,
                                             size_t x) {
    __m256i by_rows = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
    __m256i grey = _mm256_set1_epi8(INT8_MIN);
    __m256i left = _mm256_shuffle_epi8(_mm256_packs_epi16(columns[0], columns[1]) ^ grey, by_rows);
    __m256i right = _mm256_shuffle_epi8(_mm256_packs_epi16(columns[2], columns[3]) ^ grey, by_rows);
    __m256i upper = _mm256_unpacklo_epi32(left, right), lower = _mm256_unpackhi_epi32(left, right);
    store_two_rows(_mm256_castsi256_si128(upper), rows, x);
    store_two_rows(_mm256_castsi256_si128(lower), rows + 2, x);
    store_two_rows(_mm256_extracti128_si256(upper, 1), rows + 4, x);
    store_two_rows(_mm256_extracti128_si256(lower, 1), rows + 6, x);
}

// Samples nearer to grey than this prove that no sum passed the 16 bits of libjpeg's vector code.
enum { SAMPLE_LIMIT = 512 };

VECTOR_TARGET bool jpeg_vector_transform(const int16_t *blocks, size_t count, const uint16_t *steps,
                                         uint8_t *const *rows) {
    uint8_t *starts[8]; // which no store can change, so they stay in registers
    memcpy(starts, rows, sizeof starts);
    __m256i magnitudes = _mm256_setzero_si256();
    for (size_t x = 0; x < 8 * count; x += 8, blocks += 64) {
        __m256i pairs[4], results[4];
        for (int i = 0; i < 4; i++)
            pairs[i] = _mm256_mullo_epi16(_mm256_loadu_si256((const __m256i *)blocks + i),
                                          _mm256_loadu_si256((const __m256i *)steps + i));
        transform(pairs, 11, results);
        transpose(results, pairs);
        transform(pairs, 18, results);
        for (int i = 0; i < 4; i++)
            magnitudes |= _mm256_abs_epi16(results[i]);
        store_block(results, starts, x);
    }
    return _mm256_testz_si256(magnitudes, _mm256_set1_epi16(-SAMPLE_LIMIT));
}

// Pixels 0 to 3 and 8 to 11 go in the low half, so that interleaving puts them all in order.
VECTOR_TARGET ALWAYS_INLINE __m256i widen(const uint8_t *samples) {
    __m256i order = _mm256_setr_epi16(0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15) |
                    _mm256_set1_epi16(INT16_MIN); // which zeroes the high bytes
    return _mm256_shuffle_epi8(
        _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)samples)), order);
}

// libjpeg's weights less a whole number, in 15 bits where that rounds every level alike.
VECTOR_TARGET ALWAYS_INLINE void convert(__m256i luma, __m256i blue, __m256i red, Pixel *out) {
    __m256i half = _mm256_set1_epi32(1 << 15);
    __m256i r = _mm256_add_epi16(_mm256_add_epi16(luma, red),
                                 _mm256_mulhrs_epi16(red, _mm256_set1_epi16(13173)));
    __m256i b = _mm256_add_epi16(_mm256_add_epi16(luma, _mm256_add_epi16(blue, blue)),
                                 _mm256_mulhrs_epi16(blue, _mm256_set1_epi16(-7471)));
    __m256i both[2] = {_mm256_unpacklo_epi16(blue, red), _mm256_unpackhi_epi16(blue, red)};
    for (int i = 0; i < 2; i++)
        both[i] = _mm256_srai_epi32(_mm256_add_epi32(weigh(both[i], -22554, 18734), half), 16);
    __m256i g = _mm256_add_epi16(_mm256_sub_epi16(luma, red), _mm256_packs_epi32(both[0], both[1]));
    __m256i rb = _mm256_packus_epi16(r, b), ga = _mm256_packus_epi16(g, _mm256_set1_epi16(255));
    __m256i rg = _mm256_unpacklo_epi8(rb, ga), ba = _mm256_unpackhi_epi8(rb, ga);
    _mm256_storeu_si256((__m256i *)out, _mm256_unpacklo_epi16(rg, ba));
    _mm256_storeu_si256((__m256i *)out + 1, _mm256_unpackhi_epi16(rg, ba));
}

VECTOR_TARGET void jpeg_vector_convert(const uint8_t *luma, const uint8_t *blue, const uint8_t *red,
                                       size_t count, Pixel *out) {
    __m256i grey = _mm256_set1_epi16(128);
    for (size_t done = 0; done < count; done += JPEG_VECTOR_PIXELS) {
        size_t x = MIN(done, count - JPEG_VECTOR_PIXELS);
        convert(widen(luma + x), _mm256_sub_epi16(widen(blue + x), grey),
                _mm256_sub_epi16(widen(red + x), grey), out + x);
    }
}
#endif
