#include "codecs/jpeg_codes.h"

#include "base/util.h"

enum { SIXTEEN_ZEROS = 0xF0 };

static const Symbol UNKNOWN = {0, ADVANCE_UNKNOWN, 0};

ALWAYS_INLINE Symbol symbol_of(const Codes *codes, uint32_t length, uint32_t code, bool positive) {
    uint32_t meaning = codes->meanings[(uint16_t)(codes->offsets[length - 1] + code)];
    uint32_t zeros = meaning >> 4, size = meaning & 15, advance = zeros + 1;
    uint32_t least = positive ? 0 : 1 - (1U << size);
    if (size > codes->most_value_bits)
        return UNKNOWN;
    if (!size && codes->kind != CODES_DC && meaning != SIXTEEN_ZEROS) {
        size = codes->kind == CODES_SEQUENTIAL ? 0 : zeros;
        least = 1U << size;
        advance = ADVANCE_END;
    }
    return (Symbol){(uint8_t)(length + size), (uint8_t)advance, (uint16_t)(least - (code << size))};
}

Symbol jpeg_codes_search(const Codes *codes, uint64_t window) {
    uint16_t prefix = (uint16_t)(window >> (64 - LONGEST_CODE)), length = 1;
#pragma GCC unroll 1 // so that it becomes vector code
    for (int i = 0; i < LONGEST_CODE; i++)
        length += prefix >= codes->ends[i];
    if (length > LONGEST_CODE)
        return UNKNOWN;
    return symbol_of(codes, length, prefix >> (LONGEST_CODE - length), window << length >> 63);
}

static void fill_span(Codes *codes, size_t first, size_t count, Symbol symbol) {
    for (size_t index = first; index < first + count; index++) {
        codes->bits[index] = symbol.bits;
        codes->advance[index] = symbol.advance;
        codes->bias[index] = symbol.bias;
    }
}

void jpeg_codes_fill(Codes *codes, CodeKind kind, uint32_t most_value_bits, const uint8_t *counts,
                     const uint8_t *meanings) {
    codes->kind = kind;
    codes->most_value_bits = most_value_bits;
    memcpy(codes->meanings, meanings, sizeof codes->meanings);
    size_t filled = 0;
    for (uint32_t length = 1, code = 0, rank = 0; length <= LONGEST_CODE; length++, code *= 2) {
        uint32_t count = counts[length - 1], first = code;
        codes->offsets[length - 1] = (uint16_t)(rank - first);
        rank += count;
        code += count;
        codes->ends[length - 1] = (uint16_t)(code << (LONGEST_CODE - length));
        for (uint32_t half = 2 * first; half < 2 * code && length < CODE_LOOKUP_BITS; half++) {
            size_t span = (size_t)1 << (CODE_LOOKUP_BITS - length - 1);
            fill_span(codes, filled, span, symbol_of(codes, length, half / 2, half % 2));
            filled += span;
        }
    }
    fill_span(codes, filled, COUNT_OF(codes->bits) - filled, UNKNOWN);
}

ALWAYS_INLINE Symbol symbol_at(const Codes *codes, size_t index) {
    return (Symbol){codes->bits[index], codes->advance[index], codes->bias[index]};
}

ALWAYS_INLINE bool same_symbol(Symbol a, Symbol b) {
    return a.bits == b.bits && a.advance == b.advance && a.bias == b.bias;
}

// The symbol that an index of the pairs starts with, if the bits behind make no difference.
static Symbol first_symbol(const Codes *codes, size_t index) {
    Symbol symbol = symbol_at(codes, index >> (PAIR_LOOKUP_BITS - CODE_LOOKUP_BITS));
    if (!symbol.bits) {
        uint64_t window = (uint64_t)index << (64 - PAIR_LOOKUP_BITS);
        symbol = jpeg_codes_search(codes, window);
        if (!same_symbol(symbol, jpeg_codes_search(codes, window | UINT64_MAX >> PAIR_LOOKUP_BITS)))
            return UNKNOWN;
    }
    return symbol.bits > LONGEST_PAIR ? UNKNOWN : symbol;
}

// What follows a first symbol depends only on the rest of the index. The entries for a rest with n
// values start at n, and are zeros where there is no second symbol.
typedef struct {
    uint8_t bits[PAIR_COUNT], advance[PAIR_COUNT];
    uint16_t bias[PAIR_COUNT], range[PAIR_COUNT]; // of `bits` bits
    size_t found;                                 // the sum of each n that has been filled
} Seconds;

static void find_seconds(Seconds *seconds, const Codes *codes, size_t first_bits) {
    size_t count = PAIR_COUNT >> first_bits, span = COUNT_OF(codes->bits) / count;
    for (size_t rest = 0; rest < count; rest++) {
        Symbol symbol = symbol_at(codes, rest * span);
        bool fits = symbol.bits && first_bits + symbol.bits <= LONGEST_PAIR &&
                    same_symbol(symbol, symbol_at(codes, (rest + 1) * span - 1));
        seconds->bits[count + rest] = fits ? symbol.bits : 0;
        seconds->advance[count + rest] = fits ? symbol.advance : 0;
        seconds->bias[count + rest] = fits ? symbol.bias : 0;
        seconds->range[count + rest] = (uint16_t)(fits ? 1 << symbol.bits : 0);
    }
    seconds->found |= count;
}

ALWAYS_INLINE void put_pair(SequentialCodes *codes, size_t index, Symbol first, uint16_t prefix,
                            Symbol second, uint16_t range) {
    codes->bits[index] = first.bits + second.bits;
    codes->advance[index] = first.advance + second.advance;
    codes->first_advance[index] = first.advance;
    codes->value_shift[index] = (64 - first.bits - second.bits) & 63;
    codes->first_value[index] = (int16_t)(prefix + first.bias);
    codes->bias[index] = (uint16_t)(range ? second.bias - prefix * range : first.bias);
}

void jpeg_codes_pair(SequentialCodes *codes) {
    Seconds seconds;
    seconds.found = 0;
    for (size_t index = 0, count; index < PAIR_COUNT; index += count) {
        Symbol first = first_symbol(&codes->ac, index);
        count = first.bits && first.bits < PAIR_LOOKUP_BITS ? PAIR_COUNT >> first.bits : 1;
        if (count == 1 || first.advance == ADVANCE_END) {
            for (size_t i = 0; i < count; i++)
                put_pair(codes, index + i, first, 0, (Symbol){0}, 0);
            continue;
        }
        if (!(seconds.found & count))
            find_seconds(&seconds, &codes->ac, first.bits);
        uint16_t prefix = (uint16_t)(index >> (PAIR_LOOKUP_BITS - first.bits));
        for (size_t i = 0, at = count; i < count; i++, at++)
            put_pair(codes, index + i, first, prefix,
                     (Symbol){seconds.bits[at], seconds.advance[at], seconds.bias[at]},
                     seconds.range[at]);
    }
}
