// Resampling in AVX2. The multiply-add that is fast takes two pairs of 16-bit factors. So taps are
// taken in pairs, and each weight is split into a low and a high part whose sums are joined at the
// end, which is exact.
//
// A vector holds one channel of a pair of taps, for eight outputs that share their weights: eight
// columns when resampling down, and eight rows when resampling across.
#pragma once

#include "fallback/avx2_pixels.h"

// The low part is signed, and so never larger than the weight, which keeps its sums in 32 bits.
enum { LOW_BITS = 15 };

// Resampling across first rearranges the input of a tile of outputs. A tile aims to stay in the
// first-level cache, but has at least WEIGHT_GROUP outputs, however many pairs they need.
enum { TILE_PAIRS = 192, MOST_TILE_PAIRS = 2048 };

// The parts of two weights, as 16-bit halves.
typedef struct {
    uint32_t low, high;
} WeightPair;

// This instruction set's form of a table.
typedef struct {
    int32_t *starts;     // for each output, counted from the start of the step's input
    WeightPair *weights; // `pairs` for each output
    ptrdiff_t pairs;
    // Pairs start only at even columns, which halves the rearranging, and may cost each output
    // one more pair.
    bool aligned;
} PairedTable;

static inline bool aligns_pairs(const Step *step) {
    const WeightLayout *layout = &step->weights;
    return !step->resample.vertical &&
           (layout->taps % 2 || layout->input.width > 2 * (int64_t)layout->outputs);
}

// An output starts at most one column past the taps of the one before it, which bounds a tile.
static inline bool can_pair_taps(const Step *step) {
    int64_t least_tile = (WEIGHT_GROUP * ((int64_t)step->weights.taps + 3)) >> aligns_pairs(step);
    return !picks_nearest(step) && (step->resample.vertical || least_tile <= MOST_TILE_PAIRS);
}

static inline PairedTable paired_table(const Step *step, const void *table) {
    const WeightLayout *layout = &step->weights;
    bool aligned = aligns_pairs(step);
    int32_t *starts = (int32_t *)table + resample_table_bytes(layout) / sizeof(int32_t);
    return (PairedTable){starts, (WeightPair *)(starts + layout->outputs),
                         (layout->taps + 1 + aligned) / 2, aligned};
}

static inline WeightPair pair_weights(int32_t first, int32_t second) {
    int32_t weights[2] = {first, second};
    WeightPair pair = {0};
    for (int i = 0; i < 2; i++) {
        int32_t high = (weights[i] + (1 << (LOW_BITS - 1))) >> LOW_BITS;
        pair.low |= (uint32_t)(uint16_t)(weights[i] - high * (1 << LOW_BITS)) << 16 * i;
        pair.high |= (uint32_t)(uint16_t)high << 16 * i;
    }
    return pair;
}

static void avx2_fill_table(const Step *step, void *table) {
    step_fill_table(step, table);
    if (step->kind != STEP_RESAMPLE || !can_pair_taps(step))
        return;
    WeightLayout layout = step->weights;
    PairedTable paired = paired_table(step, table);
    const int32_t *firsts = table;
    int32_t origin = step->resample.vertical ? layout.input.y : layout.input.x, start = 0;
    for (int32_t output = 0; output < layout.outputs; output++) {
        start = MAX(start, firsts[output] - origin); // the padding outputs stay with the last
        int32_t early = start & paired.aligned;
        const int32_t *weights = resample_weights(&layout, table, output);
        paired.starts[output] = start - early;
        for (int32_t k = -early; k + early < 2 * paired.pairs; k += 2)
            *paired.weights++ = pair_weights(k >= 0 && k < layout.taps ? weights[k] : 0,
                                             k + 1 < layout.taps ? weights[k + 1] : 0);
    }
}

// As __m256i, whose lanes are 64 bits, GCC would copy each sum in every turn of a loop.
typedef int32_t Words __attribute__((vector_size(sizeof(__m256i))));

typedef struct {
    Words low[3], high[3];
} Sums;

ALWAYS_INLINE void sums_add(Sums *sums, Channels pair, WeightPair weights) {
    __m256i low = _mm256_set1_epi32((int32_t)weights.low),
            high = _mm256_set1_epi32((int32_t)weights.high);
    for (int c = 0; c < 3; c++) {
        sums->low[c] += (Words)_mm256_madd_epi16(pair.of[c], low);
        sums->high[c] += (Words)_mm256_madd_epi16(pair.of[c], high);
    }
}

// As weighted_finish. The last bits are dropped by a product, which also rounds.
ALWAYS_INLINE __m256i sums_finish(Sums sums) {
    __m256i joined[3], scale = _mm256_set1_epi16(1 << (15 - (WEIGHT_BITS - LOW_BITS)));
    for (int c = 0; c < 3; c++)
        joined[c] = (__m256i)(sums.high[c] + (sums.low[c] >> LOW_BITS));
    __m256i red_green = _mm256_mulhrs_epi16(_mm256_packs_epi32(joined[0], joined[1]), scale);
    __m256i blue = _mm256_mulhrs_epi16(_mm256_packs_epi32(joined[2], joined[2]), scale);
    return transpose_bytes(_mm256_packus_epi16(red_green, blue));
}

ALWAYS_INLINE Channels pair_rows(const Pixel *upper, const Pixel *lower) {
    __m256i a = load_vector(upper), b = load_vector(lower);
    __m256i red_green = _mm256_blend_epi16(a, _mm256_slli_epi32(b, 16), 0xAA);
    __m256i blue = _mm256_blend_epi16(_mm256_srli_epi32(a, 16), b, 0xAA);
    return (Channels){{even_bytes(red_green), odd_bytes(red_green), even_bytes(blue)}};
}

// `taps` is that of the step, as a constant where it is small. An odd one out needs no pairing, and
// is multiplied by its whole weight.
ALWAYS_INLINE void resample_down(const Step *step, const int32_t *table, const Picture *in,
                                 const Picture *out, ptrdiff_t taps) {
    PairedTable paired = paired_table(step, table);
    ptrdiff_t pitch = (ptrdiff_t)in->pitch, width = out->region.width;
    FOR_EACH_ROW(y, out) {
        int32_t output = y - step->region.y,
                last_weight = resample_weights(&step->weights, table, output)[taps - 1];
        const WeightPair *restrict weights = paired.weights + output * paired.pairs;
        const Pixel *top = picture_at(in, step->input.x, table[output]);
        Pixel *to = row_of(out, y);
        for (ptrdiff_t x = 0; x < width; x += VECTOR_PIXELS) {
            Sums sums = {0};
            const Pixel *upper = top + x;
            for (ptrdiff_t k = 0; k < taps / 2; k++, upper += 2 * pitch)
                sums_add(&sums, pair_rows(upper, upper + pitch), weights[k]);
            for (int c = 0; taps % 2 && c < 3; c++)
                sums.low[c] += (Words)channel_as_words(load_vector(upper), c) * last_weight;
            store_vector(to + x, sums_finish(sums));
        }
    }
}

// The two pairs in four columns of eight rows.
ALWAYS_INLINE void pair_columns(const Pixel *const rows[BAND_ROWS], ptrdiff_t x, Channels *left,
                                Channels *right) {
    const __m256i by_pair = IN_EACH_HALF(0, 1, 4, 5, 8, 9, 12, 13, 2, 10, 6, 14, -1, -1, -1, -1);
    __m256i words[4];
    for (size_t i = 0; i < 4; i++)
        words[i] = _mm256_shuffle_epi8(load_halves(rows[i] + x, rows[i + 4] + x), by_pair);
    transpose_words(words);
    left->of[0] = even_bytes(words[0]);
    left->of[1] = odd_bytes(words[0]);
    left->of[2] = even_bytes(words[2]);
    right->of[0] = even_bytes(words[1]);
    right->of[1] = odd_bytes(words[1]);
    right->of[2] = odd_bytes(words[2]);
}

// The pair that starts `i` columns after `first` goes to `tile[i >> aligned]`.
static void rearrange_tile(const Pixel *const rows[BAND_ROWS], ptrdiff_t first, ptrdiff_t end,
                           bool aligned, Channels *restrict tile) {
    if (aligned) {
        for (ptrdiff_t x = first; x < end; x += 4, tile += 2)
            pair_columns(rows, x, tile, tile + 1);
        return;
    }
    for (ptrdiff_t x = first; x < end; x += 4, tile += 4) {
        pair_columns(rows, x, tile, tile + 2);
        pair_columns(rows, x + 1, tile + 1, tile + 3);
    }
}

// Computes the outputs from `first` up to `end`, four columns of eight rows at a time.
ALWAYS_INLINE void weigh_tile(const Channels *tile, PairedTable table, ptrdiff_t first,
                              ptrdiff_t end, Pixel *const rows[BAND_ROWS], ptrdiff_t pairs) {
    ptrdiff_t origin = table.starts[first], spacing = table.aligned ? 1 : 2;
    for (ptrdiff_t x = first; x < end; x += WEIGHT_GROUP) {
        __m256i pixels[WEIGHT_GROUP];
        UNROLLED for (ptrdiff_t i = 0; i < WEIGHT_GROUP; i++) {
            const Channels *taps = tile + ((table.starts[x + i] - origin) >> table.aligned);
            const WeightPair *weights = table.weights + (x + i) * pairs;
            Sums sums = {0};
            for (ptrdiff_t k = 0; k < pairs; k++)
                sums_add(&sums, taps[k * spacing], weights[k]);
            pixels[i] = sums_finish(sums);
            COMPUTE_NOW(pixels[i]);
        }
        transpose_words(pixels);
        for (size_t i = 0; i < 4; i++)
            _mm256_storeu2_m128i((__m128i *)(rows[i + 4] + x), (__m128i *)(rows[i] + x), pixels[i]);
    }
}

// Where the input of the outputs before `end` ends.
static inline ptrdiff_t input_end(PairedTable table, ptrdiff_t end) {
    return table.starts[end - 1] + 2 * table.pairs;
}

// `pairs` is that of the table, as a constant where it is small.
ALWAYS_INLINE void resample_across(const Step *step, const int32_t *data, const Picture *in,
                                   const Picture *out, ptrdiff_t pairs) {
    PairedTable table = paired_table(step, data);
    const Pixel *in_rows[BAND_ROWS];
    Pixel *out_rows[BAND_ROWS];
    for (int32_t i = 0; i < BAND_ROWS; i++) { // a short band repeats its last row
        int32_t y = out->region.y + MIN(i, out->region.height - 1);
        in_rows[i] = row_to_resample(step, in, y);
        out_rows[i] = row_of(out, y);
    }
    Channels tile[MOST_TILE_PAIRS];
    ptrdiff_t outputs = step->weights.outputs;
    for (ptrdiff_t first = 0, end = 0; first < outputs; first = end) {
        ptrdiff_t limit = table.starts[first] + (TILE_PAIRS << table.aligned);
        do
            end += WEIGHT_GROUP;
        while (end < outputs && input_end(table, end + WEIGHT_GROUP) <= limit);
        rearrange_tile(in_rows, table.starts[first], input_end(table, end), table.aligned, tile);
        weigh_tile(tile, table, first, end, out_rows, pairs);
    }
}

static void resample_by_pairs(const Step *step, const void *data, const Picture *in,
                              const Picture *out) {
#define WITH_COUNT(loop, count)                                                                    \
    ((count) == 1   ? loop(step, data, in, out, 1)                                                 \
     : (count) == 2 ? loop(step, data, in, out, 2)                                                 \
     : (count) == 3 ? loop(step, data, in, out, 3)                                                 \
     : (count) == 4 ? loop(step, data, in, out, 4)                                                 \
                    : loop(step, data, in, out, count))
    if (step->resample.vertical)
        WITH_COUNT(resample_down, step->weights.taps);
    else
        WITH_COUNT(resample_across, paired_table(step, data).pairs);
}
