#include "codecs/jpeg_codes.h"

#include "base/util.h"

enum { SIXTEEN_ZEROS = 0xF0 };

static const Symbol IRREGULAR = {1, ADVANCE_UNKNOWN, 0};

ALWAYS_INLINE Symbol symbol_of(const Codes *codes, uint32_t length, uint32_t code, bool positive) {
    uint32_t meaning = codes->meanings[codes->offsets[length] + code];
    uint32_t zeros = meaning >> 4, size = meaning & 15, advance = zeros + 1;
    uint32_t least = positive ? 0 : 1 - (1U << size);
    if (size > codes->most_value_bits)
        return IRREGULAR;
    if (!size && codes->kind != CODES_DC && meaning != SIXTEEN_ZEROS) {
        size = codes->kind == CODES_SEQUENTIAL ? 0 : zeros;
        least = 1U << size;
        advance = ADVANCE_END;
    }
    return (Symbol){(uint8_t)(length + size), (uint8_t)advance, (uint16_t)(least - (code << size))};
}

Symbol jpeg_codes_search(const Codes *codes, uint64_t window) {
    uint32_t prefix = (uint32_t)(window >> (64 - LONGEST_CODE)), length = 1;
    for (int shorter = 1; shorter <= LONGEST_CODE; shorter++)
        length += prefix >= codes->ends[shorter];
    if (length > LONGEST_CODE)
        return IRREGULAR;
    return symbol_of(codes, length, prefix >> (LONGEST_CODE - length), window << length >> 63);
}

void jpeg_codes_fill(Codes *codes, CodeKind kind, uint32_t most_value_bits, uint32_t lookup_bits,
                     const uint8_t *counts, const uint8_t *meanings) {
    *codes =
        (Codes){.kind = kind, .most_value_bits = most_value_bits, .lookup_shift = 64 - lookup_bits};
    memcpy(codes->meanings, meanings, sizeof codes->meanings);
    Symbol *next = codes->lookup;
    for (uint32_t length = 1, code = 0, rank = 0; length <= LONGEST_CODE; length++, code *= 2) {
        uint32_t count = counts[length - 1], first = code;
        codes->offsets[length] = rank - first;
        rank += count;
        code += count;
        codes->ends[length] = code << (LONGEST_CODE - length);
        for (uint32_t half = 2 * first; half < 2 * code && length < lookup_bits; half++) {
            Symbol symbol = symbol_of(codes, length, half / 2, half % 2);
            for (size_t span = (size_t)1 << (lookup_bits - length - 1); span; span--)
                *next++ = symbol;
        }
    }
    memset(next, 0, (size_t)(codes->lookup + (1U << lookup_bits) - next) * sizeof(Symbol));
}

static SymbolPair lone(Symbol symbol) {
    if (!symbol.bits || symbol.bits > LONGEST_PAIR)
        return (SymbolPair){.advance = ADVANCE_UNKNOWN, .first_advance = ADVANCE_UNKNOWN};
    return (SymbolPair){symbol.bits, symbol.advance, symbol.advance, (uint8_t)(64 - symbol.bits),
                        0,           symbol.bias};
}

void jpeg_codes_pair(const Codes *codes, SymbolPair *pairs) {
    size_t lookup_bits = 64 - codes->lookup_shift, count = (size_t)1 << lookup_bits;
    for (size_t index = 0; index < count;) {
        Symbol first = codes->lookup[index];
        SymbolPair alone = lone(first);
        if (alone.advance >= ADVANCE_END || first.bits >= lookup_bits) {
            pairs[index++] = alone;
            continue;
        }
        size_t first_bits = index >> (lookup_bits - first.bits), span = (size_t)1 << first.bits;
        int16_t first_value = (int16_t)(first_bits + first.bias);
        for (const Symbol *second = codes->lookup; second < codes->lookup + count; second += span) {
            uint8_t bits = first.bits + second->bits;
            // The index decides the second symbol if the bits behind it make no difference.
            bool fits = second->bits && bits <= LONGEST_PAIR &&
                        memcmp(second, second + span - 1, sizeof *second) == 0;
            pairs[index++] =
                fits ? (SymbolPair){bits,          first.advance + second->advance,
                                    first.advance, 64 - bits,
                                    first_value,   second->bias - (first_bits << second->bits)}
                     : alone;
        }
    }
}
