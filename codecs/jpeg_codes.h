// Reads the Huffman codes of a JPEG scan on the host.
#pragma once

#include "base/geometry.h"
#include "codecs/huffman.h"

#include <endian.h>
#include <string.h>

// A refill leaves at least WINDOW_BITS. Codes are looked up in what was left before it, so that the
// two loads overlap. That must be MAX_LOOKUP_BITS or more.
enum { WINDOW_BITS = 57, MAX_LOOKUP_BITS = 12, BITS_PER_REFILL = WINDOW_BITS - MAX_LOOKUP_BITS };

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

typedef struct {
    CodeKind kind;
    uint32_t most_value_bits; // a code that asks for more is irregular
    size_t lookup_shift;      // leaves the bits of a window that index the lookup
    // By length: where its codes end among 16-bit prefixes, and their meanings less the codes.
    uint32_t ends[LONGEST_CODE + 1], offsets[LONGEST_CODE + 1];
    uint8_t meanings[256];
    Symbol lookup[]; // no bits where it is too short to tell
} Codes;

static inline size_t jpeg_codes_bytes(uint32_t lookup_bits) {
    return sizeof(Codes) + (sizeof(Symbol) << lookup_bits);
}

// `counts` has the number of codes of each length from 1. libjpeg must have accepted the table.
void jpeg_codes_fill(Codes *codes, CodeKind kind, uint32_t most_value_bits, uint32_t lookup_bits,
                     const uint8_t *counts, const uint8_t *meanings);

// For codes that the lookup lacks. An irregular one has ADVANCE_UNKNOWN.
Symbol jpeg_codes_search(const Codes *codes, uint64_t window);

// Returns the advance. Takes up to 31 bits after a refill.
ALWAYS_INLINE size_t jpeg_codes_read(const Codes *codes, BitReader *reader, int16_t *value) {
    const Symbol *symbol = &codes->lookup[reader->window >> codes->lookup_shift];
    size_t bits = symbol->bits, advance = symbol->advance, bias = symbol->bias;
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

// Each lookup has to wait for the one before, so in a sequential scan it yields two symbols where
// it can. The first then lies wholly in the index. A lone symbol counts as the second, and lands on
// the first.
typedef struct {
    uint8_t bits, advance; // of both; 0 and ADVANCE_UNKNOWN if the lookup is too short to tell
    uint8_t first_advance;
    uint8_t value_shift; // 64 less `bits`
    int16_t first_value;
    uint16_t bias;
} SymbolPair;

// `pairs` has as many entries as the lookup.
void jpeg_codes_pair(const Codes *codes, SymbolPair *pairs);
