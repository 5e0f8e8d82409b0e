// Compiled with -mavx2. The multiply-add that is fast takes 16-bit factors, so each weight is split
// into a low and a high part whose sums are joined at the end. That is exact.
#include "fallback/plain_loops.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { LOW_BITS = 11, LOW_MASK = (1 << LOW_BITS) - 1 };

typedef struct {
    __m256i low, high;
} Parts;

ALWAYS_INLINE Parts sums_start(void) {
    return (Parts){_mm256_set1_epi32(WEIGHT_HALF), _mm256_setzero_si256()};
}

// `levels` and `weights` hold the 16-bit values of two taps in each 32-bit lane.
ALWAYS_INLINE Parts sums_add(Parts sums, __m256i levels, Parts weights) {
    return (Parts){_mm256_add_epi32(sums.low, _mm256_madd_epi16(levels, weights.low)),
                   _mm256_add_epi32(sums.high, _mm256_madd_epi16(levels, weights.high))};
}

ALWAYS_INLINE __m256i sums_join(Parts sums) {
    __m256i whole = _mm256_add_epi32(sums.low, _mm256_slli_epi32(sums.high, LOW_BITS));
    return _mm256_srai_epi32(whole, WEIGHT_BITS);
}

// Four pixels in each half, clamped to bytes.
ALWAYS_INLINE __m256i pack_pixels(const __m256i levels[4]) {
    return _mm256_packus_epi16(_mm256_packs_epi32(levels[0], levels[1]),
                               _mm256_packs_epi32(levels[2], levels[3]));
}

// Four weights become the parts of the first pair and of the second.
ALWAYS_INLINE void split_weights(const int32_t *weights, Parts pairs[2]) {
    __m256i four = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)weights));
    __m256i parts = _mm256_packs_epi32(_mm256_and_si256(four, _mm256_set1_epi32(LOW_MASK)),
                                       _mm256_srai_epi32(four, LOW_BITS));
    pairs[0] = (Parts){_mm256_shuffle_epi32(parts, 0x00), _mm256_shuffle_epi32(parts, 0xAA)};
    pairs[1] = (Parts){_mm256_shuffle_epi32(parts, 0x55), _mm256_shuffle_epi32(parts, 0xFF)};
}

// One output column of four rows: rows 0 and 1 in `levels[0]`, rows 2 and 3 in `levels[1]`.
ALWAYS_INLINE void weigh_column(const Pixel *const rows[4], ptrdiff_t first, const int32_t *weights,
                                int32_t stride, __m256i levels[2]) {
    const __m256i first_pair = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, -1, 4, -1, 1, -1, 5, -1, 2, -1, 6, -1, -1, -1, -1, -1));
    const __m256i second_pair = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(8, -1, 12, -1, 9, -1, 13, -1, 10, -1, 14, -1, -1, -1, -1, -1));
    Parts sums[2] = {sums_start(), sums_start()};
    for (ptrdiff_t k = 0; k < stride; k += WEIGHT_GROUP) {
        Parts pairs[2];
        split_weights(weights + k, pairs);
        for (size_t half = 0; half < 2; half++) {
            __m256i pixels = _mm256_loadu2_m128i((const __m128i *)(rows[2 * half + 1] + first + k),
                                                 (const __m128i *)(rows[2 * half] + first + k));
            sums[half] = sums_add(sums[half], _mm256_shuffle_epi8(pixels, first_pair), pairs[0]);
            sums[half] = sums_add(sums[half], _mm256_shuffle_epi8(pixels, second_pair), pairs[1]);
        }
    }
    levels[0] = sums_join(sums[0]);
    levels[1] = sums_join(sums[1]);
}

ALWAYS_INLINE void resample_four_rows(const Pixel *const in[4], Pixel *const out[4],
                                      WeightLayout layout, const int32_t *table, int32_t stride) {
    for (ptrdiff_t x = 0; x < layout.outputs; x += 4) {
        __m256i upper[4], lower[4];
#pragma GCC unroll 4
        for (ptrdiff_t i = 0; i < 4; i++) {
            __m256i levels[2];
            weigh_column(in, table[x + i] - layout.input.x,
                         table + layout.outputs + (x + i) * stride, stride, levels);
            upper[i] = levels[0];
            lower[i] = levels[1];
        }
        _mm256_storeu2_m128i((__m128i *)(out[1] + x), (__m128i *)(out[0] + x), pack_pixels(upper));
        _mm256_storeu2_m128i((__m128i *)(out[3] + x), (__m128i *)(out[2] + x), pack_pixels(lower));
    }
}

static void resample_across(Rows in, Rows out, int32_t row_count, const WeightLayout *layout,
                            const int32_t *table) {
    for (int32_t y = 0; y < row_count; y += 4) {
        const Pixel *in_rows[4];
        Pixel *out_rows[4];
        for (int32_t i = 0; i < 4; i++) {
            size_t row = (size_t)MIN(y + i, row_count - 1); // a short group repeats its last row
            in_rows[i] = in.first + row * in.pitch;
            out_rows[i] = out.first + row * out.pitch;
        }
        if (layout->stride == WEIGHT_GROUP) // the usual case, whose tap loop then unrolls
            resample_four_rows(in_rows, out_rows, *layout, table, WEIGHT_GROUP);
        else
            resample_four_rows(in_rows, out_rows, *layout, table, layout->stride);
    }
}

// Adds eight pixels of two rows.
ALWAYS_INLINE void add_row_pair(Parts sums[4], const Pixel *upper, const Pixel *lower,
                                Parts weights) {
    __m256i a = _mm256_loadu_si256((const __m256i *)upper), zero = _mm256_setzero_si256();
    __m256i b = _mm256_loadu_si256((const __m256i *)lower);
    __m256i left = _mm256_unpacklo_epi8(a, b), right = _mm256_unpackhi_epi8(a, b);
    sums[0] = sums_add(sums[0], _mm256_unpacklo_epi8(left, zero), weights);
    sums[1] = sums_add(sums[1], _mm256_unpackhi_epi8(left, zero), weights);
    sums[2] = sums_add(sums[2], _mm256_unpacklo_epi8(right, zero), weights);
    sums[3] = sums_add(sums[3], _mm256_unpackhi_epi8(right, zero), weights);
}

ALWAYS_INLINE void resample_row(Rows in, Pixel *out, int32_t width, const int32_t *weights,
                                size_t taps, size_t stride) {
    Parts leading[2];
    split_weights(weights, leading);
    for (size_t x = 0; x < (size_t)width; x += 8) {
        Parts sums[4] = {sums_start(), sums_start(), sums_start(), sums_start()};
        for (size_t k = 0; k < stride; k += WEIGHT_GROUP) {
            Parts pairs[2] = {leading[0], leading[1]};
            if (k)
                split_weights(weights + k, pairs);
            const Pixel *rows[WEIGHT_GROUP];
            for (size_t i = 0; i < WEIGHT_GROUP; i++) // a padding tap has no weight and no row
                rows[i] = in.first + MIN(k + i, taps - 1) * in.pitch + x;
            add_row_pair(sums, rows[0], rows[1], pairs[0]);
            if (k + 2 < taps)
                add_row_pair(sums, rows[2], rows[3], pairs[1]);
        }
        __m256i levels[4] = {sums_join(sums[0]), sums_join(sums[1]), sums_join(sums[2]),
                             sums_join(sums[3])};
        _mm256_storeu_si256((__m256i *)(out + x), pack_pixels(levels));
    }
}

static void resample_down(Rows in, Pixel *out, int32_t width, const int32_t *weights,
                          int32_t taps) {
    if (taps <= WEIGHT_GROUP)
        resample_row(in, out, width, weights, (size_t)taps, WEIGHT_GROUP);
    else
        resample_row(in, out, width, weights, (size_t)taps, round_up((size_t)taps, WEIGHT_GROUP));
}

const CpuLoops AVX2_LOOPS = {"avx2", resample_across, resample_down, PLAIN_LOOPS};

#endif
