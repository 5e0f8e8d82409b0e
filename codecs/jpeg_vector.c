#include "codecs/jpeg_vector.h"

#ifdef __x86_64__
#include "base/geometry.h"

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
VECTOR_TARGET ALWAYS_INLINE void transform(const __m256i in[4], int shift, int bias,
                                           __m256i out[4]) {
    __m256i rounding = _mm256_set1_epi32((1 << (shift - 1)) + (bias << shift));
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
    __m256i left = _mm256_shuffle_epi8(_mm256_packus_epi16(columns[0], columns[1]), by_rows);
    __m256i right = _mm256_shuffle_epi8(_mm256_packus_epi16(columns[2], columns[3]), by_rows);
    __m256i upper = _mm256_unpacklo_epi32(left, right), lower = _mm256_unpackhi_epi32(left, right);
    store_two_rows(_mm256_castsi256_si128(upper), rows, x);
    store_two_rows(_mm256_castsi256_si128(lower), rows + 2, x);
    store_two_rows(_mm256_extracti128_si256(upper, 1), rows + 4, x);
    store_two_rows(_mm256_extracti128_si256(lower, 1), rows + 6, x);
}

// Samples nearer to zero than this prove that nothing on the way to them passed 16 bits.
enum { SAMPLE_LIMIT = 512 };

VECTOR_TARGET bool jpeg_vector_transform(const int16_t *blocks, size_t count, const uint16_t *steps,
                                         uint8_t *const *rows) {
    __m256i magnitudes = _mm256_setzero_si256();
    for (size_t x = 0; x < 8 * count; x += 8, blocks += 64) {
        __m256i pairs[4], results[4];
        for (int i = 0; i < 4; i++)
            pairs[i] = _mm256_mullo_epi16(_mm256_loadu_si256((const __m256i *)blocks + i),
                                          _mm256_loadu_si256((const __m256i *)steps + i));
        transform(pairs, 11, 0, results);
        transpose(results, pairs);
        transform(pairs, 18, 128, results);
        for (int i = 0; i < 4; i++)
            magnitudes |= _mm256_abs_epi16(results[i]);
        store_block(results, rows, x);
    }
    return _mm256_testz_si256(magnitudes, _mm256_set1_epi16(-SAMPLE_LIMIT));
}
#endif
