// Sending levels through a LevelTable in AVX2.
//
// A byte shuffle looks up one row of 16 levels, and gives 0 for an index of 128 or more. So a
// table is taken as the exclusive or of terms: one for the first entry of each row, and one for
// each row that, apart from its first entry, differs from the next in its half of the table. Such
// a term applies to that row and all before it in the half. Tables like that of `invert` have few.
#pragma once

#include "fallback/avx2_pixels.h"

enum { TABLE_ROW = 16, HALF_ROWS = 8 };

typedef struct {
    __m256i entries;
    __m256i bias; // takes the levels that it does not apply to up to 128
} Term;

typedef struct {
    __m256i row_starts;
    Term terms[2][HALF_ROWS]; // for the levels below 128, and for the rest
    size_t term_counts[2];
} ByteTable;

static inline __m256i load_table_row(const uint32_t *levels) {
    __m256i left = load_vector(levels), right = load_vector(levels + VECTOR_PIXELS);
    return order_levels(pack_levels(left, right, left, right));
}

static void make_byte_table(const uint32_t levels[256], ByteTable *table) {
    uint8_t starts[2 * HALF_ROWS];
    for (size_t half = 0; half < 2; half++) {
        __m256i next = _mm256_setzero_si256();
        table->term_counts[half] = 0;
        for (size_t i = 0; i < HALF_ROWS; i++) {
            size_t row = (half + 1) * HALF_ROWS - 1 - i;
            starts[row] = (uint8_t)levels[row * TABLE_ROW];
            __m256i entries = _mm256_xor_si256(load_table_row(levels + row * TABLE_ROW),
                                               _mm256_set1_epi8((char)starts[row]));
            __m256i change = _mm256_xor_si256(entries, next);
            if (!_mm256_testz_si256(change, change))
                table->terms[half][table->term_counts[half]++] =
                    (Term){change, _mm256_set1_epi8((char)(i * TABLE_ROW))};
            next = entries;
        }
    }
    table->row_starts = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)starts));
}

enum { LOOKUP_VECTORS = 4 };

ALWAYS_INLINE void look_up_vectors(const ByteTable *table, __m256i levels[LOOKUP_VECTORS]) {
    __m256i found[LOOKUP_VECTORS], indices[LOOKUP_VECTORS];
    for (size_t i = 0; i < LOOKUP_VECTORS; i++) {
        indices[i] = levels[i];
        found[i] = _mm256_shuffle_epi8(
            table->row_starts,
            _mm256_and_si256(_mm256_srli_epi16(indices[i], 4), _mm256_set1_epi8(TABLE_ROW - 1)));
    }
    UNROLLED for (size_t half = 0; half < 2; half++) {
        for (size_t t = 0; t < table->term_counts[half]; t++) {
            Term term = table->terms[half][t];
            for (size_t i = 0; i < LOOKUP_VECTORS; i++)
                found[i] = _mm256_xor_si256(
                    found[i],
                    _mm256_shuffle_epi8(term.entries, _mm256_adds_epu8(indices[i], term.bias)));
        }
        for (size_t i = 0; i < LOOKUP_VECTORS; i++)
            indices[i] = _mm256_xor_si256(indices[i], _mm256_set1_epi8(INT8_MIN));
    }
    for (size_t i = 0; i < LOOKUP_VECTORS; i++)
        levels[i] = found[i];
}

// The blocks of a band that wait to be looked up together.
typedef struct {
    __m256i levels[3][LOOKUP_VECTORS];
    Pixel *targets[LOOKUP_VECTORS];
    size_t count;
} Blocks;

ALWAYS_INLINE void look_up_blocks(const ByteTable tables[3], Blocks *blocks) {
    for (size_t c = 0; c < 3; c++)
        look_up_vectors(&tables[c], blocks->levels[c]);
    for (size_t b = 0; b < blocks->count; b++) {
        __m256i pixels[4];
        join_channels(
            (Channels){{blocks->levels[0][b], blocks->levels[1][b], blocks->levels[2][b]}}, pixels);
        for (size_t i = 0; i < 4; i++)
            store_vector(blocks->targets[b] + i * VECTOR_PIXELS, pixels[i]);
    }
    blocks->count = 0;
}

// Rows are at least BLOCK_PIXELS long.
static void look_up_levels(const LevelTable *table, const Picture *in, const Picture *out) {
    ByteTable tables[3];
    for (size_t c = 0; c < 3; c++)
        make_byte_table(table->levels[c], &tables[c]);
    Blocks blocks = {0};
    ptrdiff_t width = padded_width(out);
    FOR_EACH_ROW(y, out) {
        const Pixel *from = picture_at(in, out->region.x, y);
        Pixel *to = row_of(out, y);
        FOR_EACH_RUN(x, BLOCK_PIXELS, width) {
            Channels levels = split_channels(from + x);
            for (size_t c = 0; c < 3; c++)
                blocks.levels[c][blocks.count] = levels.of[c];
            blocks.targets[blocks.count++] = to + x;
            if (blocks.count == LOOKUP_VECTORS)
                look_up_blocks(tables, &blocks);
        }
    }
    if (blocks.count)
        look_up_blocks(tables, &blocks);
}
