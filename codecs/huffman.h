// What a Huffman code of a baseline JPEG means. This file is both C11 and OpenCL C.
//
// An entry says how many bits a code and its value take together, how many of them are the value,
// and how far the zigzag position moves. `bits` is always the next 32 bits of the scan.
#ifndef GPUPREP_HUFFMAN_H
#define GPUPREP_HUFFMAN_H

#ifndef __OPENCL_VERSION__
#include "base/geometry.h"
#endif

enum { LONGEST_CODE = 16, BAD_CODE_ADVANCE = 64, END_OF_BLOCK_ADVANCE = 127 };

static inline uint32_t entry_bits(uint32_t entry) {
    return entry & 31;
}

static inline uint32_t entry_value_bits(uint32_t entry) {
    return entry >> 5 & 15;
}

static inline uint32_t entry_advance(uint32_t entry) {
    return entry >> 9;
}

// A block ends at a position of 64 or more. These ones mean a bad code or too many coefficients.
static inline bool is_bad_ending(uint32_t position) {
    return position > 64 && position < 128;
}

// The signed value that follows the code.
static inline int32_t entry_value(uint32_t entry, uint32_t bits) {
    int32_t range = 1 << entry_value_bits(entry);
    int32_t raw = (int32_t)(bits >> (32 - entry_bits(entry))) & (range - 1);
    return raw < range / 2 ? raw - (range - 1) : raw;
}

// `table` is as in the file: 16 counts of codes, then the symbols. Returns 0 if the code is longer
// than `longest`.
static inline uint32_t huffman_search(ON_DEVICE const uint8_t *table, bool is_dc, uint32_t bits,
                                      uint32_t longest) {
    ON_DEVICE const uint8_t *symbols = table + LONGEST_CODE;
    for (uint32_t length = 1, first = 0; length <= longest; length++) {
        uint32_t count = table[length - 1], rank = (bits >> (32 - length)) - first;
        if (rank < count) {
            uint32_t zeros = symbols[rank] >> 4, value_bits = symbols[rank] & 15;
            bool ends_block = !is_dc && !value_bits && zeros != 15;
            return (length + value_bits) | value_bits << 5 |
                   (ends_block ? END_OF_BLOCK_ADVANCE : zeros + 1) << 9;
        }
        symbols += count;
        first = (first + count) * 2;
    }
    return longest < LONGEST_CODE ? 0 : 1 | (uint32_t)(BAD_CODE_ADVANCE + is_dc) << 9;
}

#endif
