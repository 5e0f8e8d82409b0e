// Reads one block's share of a scan, for each kind of scan. Each function returns false at an
// irregularity. `coefficients` start as zeros, and are a constant NULL for a block that is passed.
#pragma once

#include "codecs/jpeg_codes.h"
#include "codecs/jpeg_vector.h"

enum { LAST_POSITION = 63, SPARE_PLACE = 64 };

// Where the coefficients of the zigzag order lie in a block.
typedef struct {
    // Positions past the last have SPARE_PLACE, which is the first of the next block.
    uint8_t places[LAST_POSITION + 16 + ADVANCE_UNKNOWN];
    // For each place, where a set of positions has its bit.
    uint16_t byte_in_set[64], bit_in_byte[64];
} BlockLayout;

// Sets of positions run from the top bit, as the bits of a scan do.
static inline uint64_t positions_from(size_t position) {
    return position > LAST_POSITION ? 0 : UINT64_MAX >> position;
}

// The coefficients of a progressive scan, and the bit of them at which it stops.
typedef struct {
    size_t first, last, low_bit;
    uint64_t positions;
    size_t ended_blocks; // that are still to come
} Band;

ALWAYS_INLINE bool read_dc(BitReader *reader, const Codes *codes, size_t low_bit, int32_t *dc,
                           int16_t *coefficients) {
    int16_t difference;
    size_t advance = jpeg_codes_read(codes, reader, &difference);
    int32_t sum = *dc += difference;
    if (coefficients)
        coefficients[0] = (int16_t)((uint32_t)sum << low_bit);
    return advance == 1 && sum == (int16_t)sum;
}

ALWAYS_INLINE void read_dc_next_bit(BitReader *reader, size_t low_bit, int16_t *coefficients) {
    bits_refill(reader);
    uint64_t bit = bits_take(reader, 1);
    if (coefficients)
        coefficients[0] = (int16_t)(coefficients[0] | bit << low_bit);
}

// Goes on until `place` reaches `last` or passes it, and returns the pair that took it there.
ALWAYS_INLINE size_t read_pairs(BitReader *reader, const SequentialCodes *codes,
                                const uint8_t **place, const uint8_t *last, int16_t *coefficients) {
    for (;;) {
#pragma GCC unroll PAIRS_PER_REFILL
        for (int i = 0; i < PAIRS_PER_REFILL; i++) {
            size_t pair = reader->window >> (64 - PAIR_LOOKUP_BITS);
            size_t bits = codes->bits[pair];
            if (!i)
                bits_refill(reader);
            if (coefficients)
                coefficients[(*place)[codes->first_advance[pair]]] = codes->first_value[pair];
            *place += codes->advance[pair];
            if (coefficients)
                coefficients[**place] =
                    (int16_t)((reader->window >> codes->value_shift[pair]) + codes->bias[pair]);
            bits_skip(reader, bits);
            if (*place >= last)
                return pair;
        }
    }
}

// May write to SPARE_PLACE.
ALWAYS_INLINE bool read_ac(BitReader *reader, const SequentialCodes *codes,
                           const BlockLayout *layout, int16_t *coefficients) {
    const uint8_t *place = layout->places, *last = place + LAST_POSITION;
    for (;;) {
        size_t pair = read_pairs(reader, codes, &place, last, coefficients);
        if (__builtin_expect((size_t)(place - layout->places) - ADVANCE_END < LAST_POSITION,
                             true) ||
            place == last)
            return true;

        // The code is long, or the second symbol belongs to the next block.
        place -= codes->advance[pair];
        reader->position -= codes->bits[pair];
        bits_refill(reader);
        int16_t value;
        size_t advance = jpeg_codes_read(&codes->ac, reader, &value);
        place += advance;
        if (coefficients)
            coefficients[*place] = value;
        if (place >= last)
            return place == last || advance == ADVANCE_END;
    }
}

// `nonzero` is kept for every block, since later scans cannot be read without it.
ALWAYS_INLINE bool read_ac_first_bits(BitReader *reader, const Codes *codes, Band *band,
                                      const BlockLayout *layout, uint64_t *nonzero,
                                      int16_t *coefficients) {
    if (band->ended_blocks) {
        band->ended_blocks--;
        return true;
    }
    uint64_t found = *nonzero;
    for (size_t position = band->first - 1; position < band->last;) {
        int16_t value;
        size_t advance = jpeg_codes_read(codes, reader, &value);
        if ((position += advance) > band->last) {
            if (advance != ADVANCE_END)
                return false;
            band->ended_blocks = (size_t)value - 1;
            break;
        }
        found |= (uint64_t)(value != 0) << (LAST_POSITION - position);
        if (coefficients)
            coefficients[layout->places[position]] = (int16_t)((uint32_t)value << band->low_bit);
    }
    *nonzero = found;
    return true;
}

// Spreads the low bits of `bits` over the members of `set`.
ALWAYS_INLINE uint64_t deposit(uint64_t bits, uint64_t set, bool vector) {
    if (VECTOR_CODE && vector)
        return jpeg_vector_deposit(bits, set);
    uint64_t spread = 0;
    for (; bits; bits >>= 1, set &= set - 1)
        spread |= set & -set & -(bits & 1);
    return spread;
}

// Passes `count` of `zeros` from the top, and returns the last of them, below which `left` remain.
ALWAYS_INLINE uint64_t pass_zeros(uint64_t *zeros, size_t count, size_t left, bool vector) {
    if (VECTOR_CODE && vector)
        return jpeg_vector_deposit((uint64_t)1 << left, *zeros);
    uint64_t top;
    do
        *zeros ^= top = (uint64_t)1 << (63 - __builtin_clzll(*zeros));
    while (--count);
    return top;
}

// Moves the coefficients at `positions` away from zero.
ALWAYS_INLINE void enlarge(int16_t *coefficients, const BlockLayout *layout, uint64_t positions,
                           int16_t step, bool vector) {
    if (VECTOR_CODE && vector) {
        jpeg_vector_enlarge(coefficients, layout->byte_in_set, layout->bit_in_byte, positions,
                            step);
        return;
    }
    for (; positions; positions &= positions - 1) {
        int16_t *value = &coefficients[layout->places[LAST_POSITION - __builtin_ctzll(positions)]];
        *value = (int16_t)(*value + (*value < 0 ? -step : step));
    }
}

// Appends up to 63 bits, where a symbol may have been read since the last refill.
ALWAYS_INLINE uint64_t append_bits(uint64_t bits, BitReader *reader, size_t count) {
    enum { AT_HAND = BITS_PER_REFILL - LONGEST_CODE - 1 };
    for (; __builtin_expect(count > AT_HAND, false); count -= AT_HAND) {
        bits = bits << AT_HAND | bits_take(reader, AT_HAND);
        bits_refill(reader);
    }
    return bits << count | bits_take(reader, count);
}

// A symbol's advance counts only the coefficients that are still zero. Each other one that it
// passes has a bit behind the symbol. Those bits are gathered, and applied all at once.
ALWAYS_INLINE bool read_ac_next_bit(BitReader *reader, const Codes *codes, Band *band,
                                    const BlockLayout *layout, uint64_t *nonzero,
                                    int16_t *coefficients, bool vector) {
    uint64_t found = *nonzero, known = found & band->positions, corrections = 0;
    uint64_t zeros = known ^ band->positions;
    size_t zeros_left = (size_t)__builtin_popcountll(zeros), position = band->first - 1;
    size_t known_left = (size_t)__builtin_popcountll(known);
    if (band->ended_blocks)
        band->ended_blocks--;
    else
        while (position < band->last) {
            int16_t value;
            size_t advance = jpeg_codes_read(codes, reader, &value);
            if (advance > zeros_left) {
                if (advance != ADVANCE_END)
                    return false;
                band->ended_blocks = (size_t)value - 1;
                break;
            }
            zeros_left -= advance;
            uint64_t target = pass_zeros(&zeros, advance, zeros_left, vector);
            size_t reached = (size_t)__builtin_clzll(target);
            size_t passed = reached - (position + advance);
            corrections = append_bits(corrections, reader, passed);
            known_left -= passed;
            position = reached;
            found |= value ? target : 0;
            if (coefficients)
                coefficients[layout->places[position]] =
                    (int16_t)((uint32_t)value << band->low_bit);
        }
    bits_refill(reader);
    corrections = append_bits(corrections, reader, known_left);
    *nonzero = found;
    if (coefficients)
        enlarge(coefficients, layout, deposit(corrections, known, vector),
                (int16_t)(1 << band->low_bit), vector);
    return true;
}
