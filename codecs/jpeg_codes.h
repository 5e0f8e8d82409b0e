// Reads the Huffman codes of a JPEG scan on the host.
#pragma once

#include "codecs/huffman.h"

#include <endian.h>
#include <string.h>

enum { CODE_LOOKUP_BITS = 10, PAIR_LOOKUP_BITS = 11 };

// A refill leaves at least 57 bits. Codes are looked up in what was left before it, so that the two
// loads overlap.
enum { BITS_PER_REFILL = 57 - PAIR_LOOKUP_BITS };

typedef struct {
    const uint8_t *bytes; // without stuffed zeros
    size_t position;      // in bits
    uint64_t window;      // the bits from there on, from the top
} BitReader;

ALWAYS_INLINE void bits_refill(BitReader *reader) {
    uint64_t bytes;
    memcpy(&bytes, reader->bytes + reader->position / 8, sizeof bytes);
    reader->window = be64toh(bytes) << reader->position % 8;
}

ALWAYS_INLINE void bits_skip(BitReader *reader, size_t count) {
    reader->window <<= count;
    reader->position += count;
}

// `count` may be 0.
ALWAYS_INLINE uint64_t bits_take(BitReader *reader, size_t count) {
    uint64_t bits = reader->window >> 1 >> (63 - count);
    bits_skip(reader, count);
    return bits;
}

// Advances that no run of zeros has. Either ends any block.
enum { ADVANCE_END = 128, ADVANCE_UNKNOWN = 192 };

// A code and the first bit of its value, which is the sign. Adding `bias` to the bits of code and
// value together leaves the value. That of an ending is how many blocks it ends.
typedef struct {
    uint8_t bits;    // of code and value
    uint8_t advance; // of the zigzag position
    uint16_t bias;
} Symbol;

typedef enum { CODES_DC, CODES_SEQUENTIAL, CODES_FIRST_BITS, CODES_NEXT_BIT } CodeKind;

// Lookups have an array for each field, which spares a step on the way from one code to the next.
// Irregular codes, and those that a lookup is too short to tell, have no bits and ADVANCE_UNKNOWN.
typedef struct {
    uint8_t bits[1 << CODE_LOOKUP_BITS], advance[1 << CODE_LOOKUP_BITS];
    uint16_t bias[1 << CODE_LOOKUP_BITS];

    CodeKind kind;
    uint32_t most_value_bits; // a code that asks for more is irregular
    // By length from 1: where its codes end among 16-bit prefixes, and their ranks less the codes.
    uint16_t ends[LONGEST_CODE], offsets[LONGEST_CODE];
    uint8_t meanings[256];
} Codes;

// `counts` has the number of codes of each length from 1. libjpeg must have accepted the table.
void jpeg_codes_fill(Codes *codes, CodeKind kind, uint32_t most_value_bits, const uint8_t *counts,
                     const uint8_t *meanings);

Symbol jpeg_codes_search(const Codes *codes, uint64_t window);

// Returns the advance. Takes up to 31 bits after a refill.
ALWAYS_INLINE size_t jpeg_codes_read(const Codes *codes, BitReader *reader, int16_t *value) {
    size_t index = reader->window >> (64 - CODE_LOOKUP_BITS);
    size_t bits = codes->bits[index], advance = codes->advance[index], bias = codes->bias[index];
    bits_refill(reader);
    if (__builtin_expect(!bits, false)) {
        Symbol found = jpeg_codes_search(codes, reader->window);
        bits = found.bits, advance = found.advance, bias = found.bias;
    }
    *value = (int16_t)((reader->window >> (-bits & 63)) + bias);
    bits_skip(reader, bits);
    return advance;
}

enum { PAIRS_PER_REFILL = 3, LONGEST_PAIR = BITS_PER_REFILL / PAIRS_PER_REFILL };
enum { PAIR_COUNT = 1 << PAIR_LOOKUP_BITS };

// Each lookup has to wait for the one before, so in a sequential scan it yields two AC symbols
// where it can. The first then lies wholly in the index. A lone symbol counts as a second that
// lands on the first.
typedef struct {
    uint8_t bits[PAIR_COUNT], advance[PAIR_COUNT]; // of both
    uint8_t first_advance[PAIR_COUNT];
    uint8_t value_shift[PAIR_COUNT]; // 64 less `bits`
    int16_t first_value[PAIR_COUNT];
    uint16_t bias[PAIR_COUNT];
    Codes dc, ac;
} SequentialCodes;

// `ac` must have been filled.
void jpeg_codes_pair(SequentialCodes *codes);
