// Warps, and other picking of single pixels, in AVX2.
#pragma once

#include "fallback/avx2_pixels.h"

// `row[columns[i]]` for each lane. Columns that lie close together need no gather.
ALWAYS_INLINE __m256i pick_columns(const Pixel *row, __m256i columns) {
    __m128i first = _mm256_castsi256_si128(columns);
    __m256i along = _mm256_sub_epi32(columns, _mm256_broadcastd_epi32(first));
    if (!_mm256_testz_si256(along, _mm256_set1_epi32(-2 * VECTOR_PIXELS)))
        return _mm256_i32gather_epi32((const int *)row, columns, sizeof(Pixel));
    const Pixel *near = row + _mm_cvtsi128_si32(first);
    return _mm256_blendv_epi8(_mm256_permutevar8x32_epi32(load_vector(near), along),
                              _mm256_permutevar8x32_epi32(load_vector(near + VECTOR_PIXELS), along),
                              _mm256_cmpgt_epi32(along, _mm256_set1_epi32(VECTOR_PIXELS - 1)));
}

// This and the next are for rows of at least VECTOR_PIXELS.
static void pick_nearest_across(const Step *step, const int32_t *columns, const Picture *in,
                                const Picture *out) {
    __m256i left = _mm256_set1_epi32(step->input.x);
    ptrdiff_t width = out->region.width;
    FOR_EACH_ROW(y, out) {
        const Pixel *from = row_to_resample(step, in, y);
        Pixel *to = row_of(out, y);
        FOR_EACH_RUN(x, VECTOR_PIXELS, width) {
            store_vector(to + x,
                         pick_columns(from, _mm256_sub_epi32(load_vector(columns + x), left)));
        }
    }
}

static void warp_by_columns(const Pixel *from, Rect stored, const int32_t *columns, Pixel fill,
                            Pixel *out, ptrdiff_t width) {
    __m256i left = _mm256_set1_epi32(stored.x);
    FOR_EACH_RUN(x, VECTOR_PIXELS, width) {
        __m256i wanted = load_vector(columns + x);
        __m256i found = pick_columns(from, _mm256_sub_epi32(_mm256_max_epi32(wanted, left), left));
        store_vector(out + x, _mm256_blendv_epi8(found, _mm256_set1_epi32((int32_t)fill),
                                                 _mm256_srai_epi32(wanted, 31)));
    }
}

// One source coordinate along a row of the output, in the stored picture, and moved so that its
// whole part is the first tap.
typedef struct {
    uint64_t start, step;
} Track;

static inline Track track_of(int64_t position, int64_t step, WarpRow row, int32_t stored_from,
                             int taps) {
    uint64_t lead = ((uint64_t)stored_from << 32) + ((uint64_t)(taps - 1) << 31);
    return (Track){(uint64_t)position - lead - (uint64_t)step * (uint64_t)row.first,
                   (uint64_t)step};
}

static inline uint64_t track_at(Track track, ptrdiff_t column) {
    return track.start + track.step * (uint64_t)column;
}

static inline bool taps_are_stored(Track track, int32_t column, int taps, int32_t length) {
    return (int64_t)(track_at(track, column) >> 32) + taps <= length;
}

typedef struct {
    __m256i whole, fraction;
} Positions;

ALWAYS_INLINE Positions positions_from(Track track, ptrdiff_t column) {
    int64_t step = (int64_t)track.step;
    __m256i first = _mm256_set1_epi64x((int64_t)track_at(track, column));
    __m256 even = _mm256_castsi256_ps(
        _mm256_add_epi64(first, _mm256_setr_epi64x(0, step, 4 * step, 5 * step)));
    __m256 odd = _mm256_castsi256_ps(
        _mm256_add_epi64(first, _mm256_setr_epi64x(2 * step, 3 * step, 6 * step, 7 * step)));
    return (Positions){_mm256_castps_si256(_mm256_shuffle_ps(even, odd, 0xDD)),
                       _mm256_castps_si256(_mm256_shuffle_ps(even, odd, 0x88))};
}

ALWAYS_INLINE void find_warp_weights(__m256i fraction, int taps, __m256 weights[4]) {
    float past[VECTOR_PIXELS], found[VECTOR_PIXELS];
    _mm256_storeu_ps(past, _mm256_cvtepi32_ps(_mm256_srli_epi32(fraction, 8)) * 0x1p-24F);
    UNROLLED for (int tap = 0; tap < taps; tap++) {
#pragma GCC unroll 1 // or it is unrolled before it can become vector code
        for (size_t i = 0; i < VECTOR_PIXELS; i++)
            found[i] = warp_weight(taps, tap, past[i]);
        weights[tap] = _mm256_loadu_ps(found);
    }
}

// Where the taps of a vector of outputs lie in the stored picture.
typedef struct {
    uint32_t firsts[VECTOR_PIXELS];
    __m256i fraction_x, fraction_y;
} Places;

// Volatile, because single loads are quicker than a gather or than building a vector from them.
ALWAYS_INLINE void copy_nearest(Source in, const volatile Places *places, Pixel *out) {
    UNROLLED for (size_t i = 0; i < VECTOR_PIXELS; i++) out[i] = in.pixels[places->firsts[i]];
}

// As warp_interpolate.
ALWAYS_INLINE __m256i interpolate(Source in, const Places *places, int taps) {
    const uint32_t *firsts = places->firsts;
    __m256 across[4], down[4], start = _mm256_set1_ps(WARP_START), sums[3] = {start, start, start};
    find_warp_weights(places->fraction_x, taps, across);
    find_warp_weights(places->fraction_y, taps, down);
    UNROLLED for (int j = 0; j < taps; j++) {
        const Pixel *row = in.pixels + (ptrdiff_t)j * in.pitch;
        __m256i pixels[4];
        for (size_t i = 0; i < 4; i++)
            pixels[i] = load_halves(row + firsts[i], row + firsts[i + 4]);
        transpose_words(pixels);
        UNROLLED for (int i = 0; i < taps; i++) {
            UNROLLED for (int c = 0; c < 3; c++) {
                sums[c] += channel_as_floats(pixels[i], c) * (across[i] * down[j]);
                COMPUTE_NOW(sums[c]);
            }
        }
    }
    return pack_floats(sums);
}

// Places are found in a pass of their own, so that loading the taps never waits for them.
ALWAYS_INLINE void warp_unclamped(Source in, Track across, Track down, Pixel *out, ptrdiff_t first,
                                  ptrdiff_t end, int taps) {
    enum { PASS_PIXELS = 16 * VECTOR_PIXELS };
    for (ptrdiff_t last = end - VECTOR_PIXELS; first < end; first += PASS_PIXELS) {
        Places pass[PASS_PIXELS / VECTOR_PIXELS], *places = pass;
        ptrdiff_t pass_end = MIN(first + PASS_PIXELS, end);
        for (ptrdiff_t at = first; at < pass_end; at += VECTOR_PIXELS, places++) {
            Positions x = positions_from(across, MIN(at, last)),
                      y = positions_from(down, MIN(at, last));
            store_vector(places->firsts,
                         _mm256_add_epi32(_mm256_mullo_epi32(y.whole, _mm256_set1_epi32(in.pitch)),
                                          x.whole));
            places->fraction_x = x.fraction;
            places->fraction_y = y.fraction;
        }
        places = pass;
        for (ptrdiff_t at = first; at < pass_end; at += VECTOR_PIXELS, places++)
            if (taps == 1)
                copy_nearest(in, places, out + MIN(at, last));
            else
                store_vector(out + MIN(at, last), interpolate(in, places, taps));
    }
}

// `kind` is a constant. Vectors take the columns that have all their taps in the stored picture.
ALWAYS_INLINE void warp_span(uint32_t kind, WarpOp op, WarpRow row, Source in, Pixel *out,
                             int32_t first, int32_t end) {
    int taps = kind == WARP_NEAREST ? 1 : kind == WARP_BILINEAR ? 2 : 4;
    Track across = track_of(row.x, op.step_x, row, in.region.x, taps),
          down = track_of(row.y, op.step_y, row, in.region.y, taps);
#define NEEDS_CLAMPS(column)                                                                       \
    (end - first < VECTOR_PIXELS || !taps_are_stored(across, column, taps, in.region.width) ||     \
     !taps_are_stored(down, column, taps, in.region.height))
    for (; first < end && NEEDS_CLAMPS(end - 1); end--)
        out[end - 1] = warp_pixel(kind, op, row, NULL, in, end - 1);
    for (; first < end && NEEDS_CLAMPS(first); first++)
        out[first] = warp_pixel(kind, op, row, NULL, in, first);
    warp_unclamped(in, across, down, out, first, end, taps);
}

static void avx2_warp(const Step *step, const void *table, const Picture *in, const Picture *out) {
    const WarpRow *rows = table;
    WarpOp op = step->warp.op;
    int32_t width = out->region.width;
    if (width < VECTOR_PIXELS) {
        plain_warp(step, table, in, out);
        return;
    }
    FOR_EACH_ROW(y, out) {
        WarpRow row = rows[y - step->region.y];
        Pixel *to = row_of(out, y);
        int32_t first = clamp_int(row.first, 0, width), end = clamp_int(row.end, first, width);
        fill_pixels(to, first, op.fill);
        fill_pixels(to + end, width - end, op.fill);
        if (op.kind == WARP_NEAREST)
            warp_span(WARP_NEAREST, op, row, source_of(in), to, first, end);
        else if (op.kind == WARP_BILINEAR)
            warp_span(WARP_BILINEAR, op, row, source_of(in), to, first, end);
        else if (op.kind == WARP_BICUBIC)
            warp_span(WARP_BICUBIC, op, row, source_of(in), to, first, end);
        else if (first < end)
            warp_by_columns(row_of(in, (int32_t)(row.y >> 32)), in->region,
                            (const int32_t *)(rows + step->region.height), op.fill, to, width);
    }
}
