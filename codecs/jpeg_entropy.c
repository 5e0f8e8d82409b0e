#include "codecs/jpeg_entropy.h"

#include "base/util.h"
#include "codecs/huffman.h"
#include "codecs/jpeg_scan.h"

#include <endian.h>
#include <stdlib.h>

#ifdef __x86_64__ // BMI2 shifts by a variable in one step
#define FOR_EACH_PROCESSOR __attribute__((target_clones("default", "bmi2")))
#else
#define FOR_EACH_PROCESSOR
#endif

enum { DC_LOOKUP_BITS = 8, AC_LOOKUP_BITS = 11 };

// The end of the data is checked after each MCU, which at worst has read this far past it.
enum { OVERRUN_BYTES = JPEG_MAX_BLOCKS_IN_MCU * 64 * 4 + 16 };

// The lookup also covers the first bit of the value, which is its sign. Adding `bias` to the bits
// of code and value together then leaves the value.
typedef struct {
    uint8_t bits; // 0 if the lookup is too short to tell
    uint8_t advance;
    uint16_t bias;
} Symbol;

// Each lookup has to wait for the one before, so it yields two symbols where it can. The bits and
// bias of `both` count from the start of `first`. With no second symbol, it repeats the first in
// place.
typedef struct {
    Symbol first, both;
} SymbolPair;

typedef struct {
    SymbolPair ac[1 << AC_LOOKUP_BITS];
    Symbol dc[1 << DC_LOOKUP_BITS];
    const uint8_t *dc_table, *ac_table;
} Lookups;

typedef struct {
    const uint8_t *next;
    uint64_t window; // the next bits, from the top
    uint64_t count;  // of those that lie before `next`
} BitReader;

struct JpegEntropy {
    BitReader reader;
    Bytes scan; // the intervals that are still to come
    size_t interval_bits;
    uint32_t interval_number, interval_count, mcus_in_interval, mcus_left;
    int block_count;
    uint8_t component_of[JPEG_MAX_BLOCKS_IN_MCU];
    const Lookups *lookups_of[JPEG_MAX_BLOCKS_IN_MCU];
    int32_t dc[3];
    uint8_t natural_position[256]; // a block's ending writes its zero to the last coefficient
    Lookups lookups[3];
    uint8_t interval[];
};

size_t jpeg_entropy_bytes(const JpegHeader *header) {
    return sizeof(JpegEntropy) + header->scan.length + OVERRUN_BYTES;
}

static Symbol symbol_of(uint32_t entry, uint32_t bits) {
    uint32_t both = bits >> (32 - entry_bits(entry));
    return (Symbol){(uint8_t)entry_bits(entry), (uint8_t)entry_advance(entry),
                    (uint16_t)((uint32_t)entry_value(entry, bits) - both)};
}

// `deciding` gets how many leading bits of each index decide its symbol; more than there are if
// none do.
static void fill_lookup(Symbol *lookup, uint8_t *deciding, uint32_t lookup_bits,
                        const uint8_t *table, bool is_dc) {
    for (uint32_t index = 0; index < 1U << lookup_bits;) {
        uint32_t bits = index << (32 - lookup_bits);
        uint32_t entry = huffman_search(table, is_dc, bits, lookup_bits),
                 size = entry_value_bits(entry);
        uint32_t needed = entry ? entry_bits(entry) - size + !!size : LONGEST_CODE;
        Symbol symbol = needed <= lookup_bits ? symbol_of(entry, bits) : (Symbol){0};
        for (uint32_t span = symbol.bits ? 1U << (lookup_bits - needed) : 1; span; span--) {
            deciding[index] = (uint8_t)needed;
            lookup[index++] = symbol;
        }
    }
}

static SymbolPair lone(Symbol symbol) {
    return (SymbolPair){symbol, {symbol.bits, 0, symbol.bias}};
}

static void fill_lookups(Lookups *lookups, const JpegComponent *component) {
    enum { COUNT = 1 << AC_LOOKUP_BITS };
    Symbol singles[COUNT];
    uint8_t deciding[COUNT];
    lookups->dc_table = component->dc_table.data;
    lookups->ac_table = component->ac_table.data;
    fill_lookup(lookups->dc, deciding, DC_LOOKUP_BITS, lookups->dc_table, true);
    fill_lookup(singles, deciding, AC_LOOKUP_BITS, lookups->ac_table, false);
    for (uint32_t index = 0; index < COUNT; index++) {
        Symbol first = singles[index];
        uint32_t rest = index << first.bits & (COUNT - 1);
        lookups->ac[index] = lone(first);
        if (first.bits + deciding[rest] > AC_LOOKUP_BITS)
            continue;
        Symbol second = singles[rest];
        uint32_t first_bits = index >> (AC_LOOKUP_BITS - first.bits);
        lookups->ac[index].both = (Symbol){(uint8_t)(first.bits + second.bits), second.advance,
                                           (uint16_t)(second.bias - (first_bits << second.bits))};
    }
}

JpegEntropy *jpeg_entropy_start(void *memory, const JpegHeader *header) {
    JpegEntropy *entropy = memset(memory, 0, offsetof(JpegEntropy, lookups));
    JpegMcus mcus = jpeg_count_mcus(header);
    entropy->scan = header->scan;
    entropy->mcus_in_interval = mcus.in_interval;
    entropy->interval_count = mcus.interval_count;
    memset(entropy->natural_position, 63, sizeof entropy->natural_position);
    memcpy(entropy->natural_position, JPEG_NATURAL_POSITION, sizeof JPEG_NATURAL_POSITION);
    Lookups *lookups = NULL;
    for (int c = 0; c < header->component_count; c++) {
        const JpegComponent *component = &header->components[c];
        if (!lookups || lookups->dc_table != component->dc_table.data ||
            lookups->ac_table != component->ac_table.data) {
            lookups = &entropy->lookups[c];
            fill_lookups(lookups, component);
        }
        for (int i = 0; i < component->across * component->down; i++) {
            entropy->component_of[entropy->block_count] = (uint8_t)c;
            entropy->lookups_of[entropy->block_count++] = lookups;
        }
    }
    return entropy;
}

static bool start_interval(JpegEntropy *entropy) {
    size_t length = jpeg_scan_copy_interval(&entropy->scan, entropy->interval_number++,
                                            entropy->interval_count, entropy->interval);
    entropy->interval_bits = 8 * length;
    entropy->reader = (BitReader){.next = entropy->interval};
    entropy->mcus_left = entropy->mcus_in_interval;
    memset(entropy->dc, 0, sizeof entropy->dc);
    return length;
}

// Leaves at least 56 bits.
ALWAYS_INLINE void refill(BitReader *reader) {
    uint64_t bytes;
    memcpy(&bytes, reader->next, sizeof bytes);
    reader->window |= be64toh(bytes) >> reader->count;
    reader->next += (63 - reader->count) >> 3;
    reader->count |= 56;
}

ALWAYS_INLINE Symbol search(BitReader *reader, const uint8_t *table, bool is_dc) {
    refill(reader);
    uint32_t bits = (uint32_t)(reader->window >> 32);
    return symbol_of(huffman_search(table, is_dc, bits, LONGEST_CODE), bits);
}

ALWAYS_INLINE int16_t value_of(const BitReader *reader, const Symbol *symbol) {
    return (int16_t)((reader->window >> (-symbol->bits & 63)) + symbol->bias);
}

ALWAYS_INLINE void consume(BitReader *reader, const Symbol *symbol) {
    reader->window <<= symbol->bits;
    reader->count -= symbol->bits;
}

// Returns the zigzag position at which the block ends. One refill serves two lookups, because
// neither takes more than 25 bits unless it searches.
ALWAYS_INLINE size_t read_ac(BitReader *reader, const Lookups *lookups, const uint8_t *natural,
                             int16_t *coefficients) {
    for (size_t position = 1;;) {
        refill(reader);
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            const SymbolPair *pair = &lookups->ac[reader->window >> (64 - AC_LOOKUP_BITS)];
            Symbol first = pair->first, both = pair->both;
            if (__builtin_expect(!both.bits, false)) {
                first = search(reader, lookups->ac_table, false);
                both = lone(first).both;
            }
            position += first.advance;
            if (coefficients)
                coefficients[natural[position - 1]] = value_of(reader, &first);
            if (position >= 64) {
                consume(reader, &first);
                return position;
            }
            position += both.advance;
            if (coefficients)
                coefficients[natural[position - 1]] = value_of(reader, &both);
            consume(reader, &both);
            if (position >= 64)
                return position;
        }
    }
}

// `coefficients` is a constant NULL for a block that is passed.
ALWAYS_INLINE bool read_block(JpegEntropy *entropy, BitReader *reader, int block,
                              int16_t *coefficients) {
    const Lookups *lookups = entropy->lookups_of[block];
    refill(reader);
    Symbol symbol = lookups->dc[reader->window >> (64 - DC_LOOKUP_BITS)];
    if (!symbol.bits)
        symbol = search(reader, lookups->dc_table, true);
    int32_t dc = entropy->dc[entropy->component_of[block]] += value_of(reader, &symbol);
    consume(reader, &symbol);
    if (coefficients)
        coefficients[0] = (int16_t)dc;
    return symbol.advance == 1 && abs(dc) <= INT16_MAX &&
           !is_bad_ending(
               (uint32_t)read_ac(reader, lookups, entropy->natural_position, coefficients));
}

FOR_EACH_PROCESSOR static bool read_mcu(JpegEntropy *entropy, int16_t (**blocks)[64]) {
    if (!entropy->mcus_left && !start_interval(entropy))
        return false;
    entropy->mcus_left--;
    BitReader reader = entropy->reader;
    for (int block = 0; block < entropy->block_count; block++) {
        int16_t *coefficients = blocks ? *blocks[block] : NULL;
        if (!(coefficients ? read_block(entropy, &reader, block, coefficients)
                           : read_block(entropy, &reader, block, NULL)))
            return false;
    }
    entropy->reader = reader;
    return 8 * (size_t)(reader.next - entropy->interval) - reader.count <= entropy->interval_bits;
}

// Clang cannot call a cloned function from another file.
bool jpeg_entropy_read_mcu(JpegEntropy *entropy, int16_t (**blocks)[64]) {
    return read_mcu(entropy, blocks);
}
