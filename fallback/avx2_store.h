// The store in AVX2. Floats are computed from the plan's ValueFormula, since a vector cannot look
// them up any faster than single loads do.
#pragma once

#include "fallback/avx2_pixels.h"

// Every processor with both AVX2 and FMA has F16C.
#define WITH_FMA __attribute__((target("fma,f16c")))

// Which of the pixels' bytes the lanes of a vector of values come from, and their constants.
typedef struct {
    __m256i pick;
    __m256 mean, high, low;
} Lanes;

// Lane `i` holds the channel `first + i * step`, counted on through the following pixels. Each half
// picks from a half that starts with its own first pixel, or with `step` 1, with that of lane 0.
ALWAYS_INLINE Lanes lanes_of(const ValueFormula *formula, int first, int step) {
    uint32_t pick[VECTOR_PIXELS];
    float mean[VECTOR_PIXELS], high[VECTOR_PIXELS], low[VECTOR_PIXELS];
    UNROLLED for (int i = 0; i < VECTOR_PIXELS; i++) {
        int place = first + i * step, channel = place % 3;
        pick[i] = 0x80808000U | (uint32_t)(place / 3 % 4 * 4 + channel);
        mean[i] = formula->mean[channel];
        high[i] = formula->inverse_std[channel].high;
        low[i] = formula->inverse_std[channel].low;
    }
    return (Lanes){load_vector(pick), _mm256_loadu_ps(mean), _mm256_loadu_ps(high),
                   _mm256_loadu_ps(low)};
}

ALWAYS_INLINE WITH_FMA __m256 times_reciprocal(__m256 values, __m256 high, __m256 low) {
    return _mm256_fmadd_ps(values, high, _mm256_mul_ps(values, low));
}

ALWAYS_INLINE WITH_FMA void store_elements(Dtype dtype, const Lanes *lanes, __m256i pixels,
                                           void *row, ptrdiff_t at) {
    Reciprocal scale = reciprocal_of(255);
    __m256 levels = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(pixels, lanes->pick));
    __m256 shares = times_reciprocal(levels, _mm256_set1_ps(scale.high), _mm256_set1_ps(scale.low));
    __m256 values = times_reciprocal(_mm256_sub_ps(shares, lanes->mean), lanes->high, lanes->low);
    if (dtype == DTYPE_FLOAT32) {
        _mm256_storeu_ps((float *)row + at, values);
        return;
    }
    __m128i narrow;
    if (dtype == DTYPE_FLOAT16) {
        narrow = _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT);
    } else { // as in shift_rounding
        __m256i bits = _mm256_castps_si256(values);
        __m256i is_odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
        bits = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7FFF)), is_odd);
        bits = _mm256_srli_epi32(bits, 16);
        narrow = _mm_packus_epi32(_mm256_castsi256_si128(bits), _mm256_extracti128_si256(bits, 1));
    }
    _mm_storeu_si128((__m128i *)((uint16_t *)row + at), narrow);
}

static inline bool interleaves(TensorType type) {
    return type.layout == LAYOUT_HWC && type.channels > 1;
}

ALWAYS_INLINE WITH_FMA void store_floats_as(Dtype dtype, const Plan *plan, const Picture *in,
                                            uint8_t *tensor) {
    Strides strides = tensor_strides(plan->tensor);
    size_t bytes = dtype_bytes(dtype);
    ptrdiff_t width = in->region.width;
    if (interleaves(plan->tensor)) {
        Lanes lanes[3];
        UNROLLED for (int i = 0; i < 3; i++) lanes[i] =
            lanes_of(plan->formula, i * VECTOR_PIXELS % 3, 1);
        FOR_EACH_ROW(y, in) {
            const Pixel *pixels = row_of(in, y);
            void *row = tensor + strides_locate(strides, 0, 0, y) * bytes;
            FOR_EACH_RUN(x, VECTOR_PIXELS, width) {
                UNROLLED for (ptrdiff_t i = 0; i < 3; i++) {
                    __m128i four =
                        _mm_loadu_si128((const __m128i *)(pixels + x + i * VECTOR_PIXELS / 3));
                    store_elements(dtype, &lanes[i], _mm256_broadcastsi128_si256(four), row,
                                   3 * x + i * VECTOR_PIXELS);
                }
            }
        }
        return;
    }
    UNROLLED for (int channel = 0; channel < 3; channel++) {
        if (channel == plan->tensor.channels)
            break;
        Lanes lanes = lanes_of(plan->formula, channel, 3);
        FOR_EACH_ROW(y, in) {
            const Pixel *pixels = row_of(in, y);
            void *row = tensor + strides_locate(strides, channel, 0, y) * bytes;
            FOR_EACH_RUN(x, VECTOR_PIXELS, width)
            store_elements(dtype, &lanes, load_vector(pixels + x), row, x);
        }
    }
}

static WITH_FMA void store_floats(const Plan *plan, const Picture *in, void *tensor) {
    if (plan->tensor.dtype == DTYPE_FLOAT32)
        store_floats_as(DTYPE_FLOAT32, plan, in, tensor);
    else if (plan->tensor.dtype == DTYPE_FLOAT16)
        store_floats_as(DTYPE_FLOAT16, plan, in, tensor);
    else
        store_floats_as(DTYPE_BFLOAT16, plan, in, tensor);
}

// Each vector of pixels gives six words, which are turned to where they lie in three of bytes.
ALWAYS_INLINE void store_interleaved_bytes(const Pixel *pixels, uint8_t *out) {
    const __m256i squeeze = IN_EACH_HALF(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1);
    const __m256i turns[4] = {
        _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 3), _mm256_setr_epi32(2, 4, 5, 6, 3, 3, 0, 1),
        _mm256_setr_epi32(5, 6, 3, 3, 0, 1, 2, 4), _mm256_setr_epi32(3, 3, 0, 1, 2, 4, 5, 6)};
    __m256i words[4];
    for (ptrdiff_t i = 0; i < 4; i++)
        words[i] = _mm256_permutevar8x32_epi32(
            _mm256_shuffle_epi8(load_vector(pixels + i * VECTOR_PIXELS), squeeze), turns[i]);
    store_vector(out, _mm256_blend_epi32(words[0], words[1], 0xC0));
    store_vector(out + sizeof(__m256i), _mm256_blend_epi32(words[1], words[2], 0xF0));
    store_vector(out + 2 * sizeof(__m256i), _mm256_blend_epi32(words[2], words[3], 0xFC));
}

static void store_bytes(TensorType type, const Picture *in, uint8_t *tensor) {
    Strides strides = tensor_strides(type);
    ptrdiff_t width = in->region.width;
    FOR_EACH_ROW(y, in) {
        const Pixel *pixels = row_of(in, y);
        uint8_t *row = tensor + strides_locate(strides, 0, 0, y);
        FOR_EACH_RUN(x, BLOCK_PIXELS, width) {
            if (interleaves(type)) {
                store_interleaved_bytes(pixels + x, row + 3 * x);
                continue;
            }
            Channels levels = split_channels(pixels + x);
            UNROLLED for (size_t c = 0; c < 3; c++) if (c < (size_t)type.channels)
                store_vector(row + c * strides.channel + x, order_levels(levels.of[c]));
        }
    }
}

static void avx2_store(const Plan *plan, const ValueTable *values, const Picture *in,
                       void *tensor) {
    if (plan->formula && in->region.width >= VECTOR_PIXELS)
        store_floats(plan, in, tensor);
    else if (plan->tensor.dtype == DTYPE_UINT8 && in->region.width >= BLOCK_PIXELS)
        store_bytes(plan->tensor, in, tensor);
    else
        plain_store(plan, values, in, tensor);
}
