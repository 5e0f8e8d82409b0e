// The parts of JPEG decoding that need AVX2 and BMI2.
#pragma once

#include "base/geometry.h"

bool jpeg_vector_supported(void);
bool jpeg_vector_deposits_quickly(void);

// Where jpeg_vector_transform wants the coefficient that libjpeg keeps at `natural`.
uint8_t jpeg_vector_place(uint8_t natural);

// Turns blocks that lie side by side into 8 rows of samples, as libjpeg's "islow" does. `steps`
// is the quantiser, laid out as a block. False if libjpeg's own transforms might disagree.
bool jpeg_vector_transform(const int16_t *blocks, size_t count, const uint16_t *steps,
                           uint8_t *const *rows);

enum { JPEG_VECTOR_PIXELS = 16 };

// From YCbCr, as libjpeg converts. `count` must be JPEG_VECTOR_PIXELS or more.
void jpeg_vector_convert(const uint8_t *luma, const uint8_t *blue, const uint8_t *red, size_t count,
                         Pixel *out);

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_CODE true
#define VECTOR_TARGET __attribute__((target("avx2,bmi,bmi2,lzcnt,movbe,popcnt")))

VECTOR_TARGET static inline uint64_t jpeg_vector_deposit(uint64_t bits, uint64_t set) {
    return _pdep_u64(bits, set);
}

// Moves each coefficient away from zero if its bit of its byte is in `set`.
VECTOR_TARGET static inline void jpeg_vector_enlarge(int16_t *block, const uint16_t *bytes,
                                                     const uint16_t *bits, uint64_t set,
                                                     int16_t step) {
    for (int i = 0; i < 64; i += 16) {
        __m256i values = _mm256_loadu_si256((const __m256i *)(block + i));
        __m256i chosen = _mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t)set),
                                             _mm256_loadu_si256((const __m256i *)(bytes + i))) &
                         _mm256_loadu_si256((const __m256i *)(bits + i));
        __m256i steps = _mm256_sign_epi16(_mm256_set1_epi16(step), chosen);
        _mm256_storeu_si256((__m256i *)(block + i),
                            _mm256_add_epi16(values, _mm256_sign_epi16(steps, values)));
    }
}
#else
#define VECTOR_CODE false
#define VECTOR_TARGET

// Only named, in branches that are never compiled.
uint64_t jpeg_vector_deposit(uint64_t bits, uint64_t set);
void jpeg_vector_enlarge(int16_t *block, const uint16_t *bytes, const uint16_t *bits, uint64_t set,
                         int16_t step);
#endif
