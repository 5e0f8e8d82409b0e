// Huffman lookup tables, built on the device for each image.
//
// An entry says how many bits a code and its value take together, how many of them are the value,
// and how far the zigzag position moves. A block that is left at a position strictly between 64 and
// 128 had a bad code or too many coefficients.
enum { FIRST_AC_TABLE = 2, BAD_CODE_ADVANCE = 64, END_OF_BLOCK_ADVANCE = 127 };

INLINE uint entry_bits(uint entry) {
    return entry & 31;
}

INLINE uint entry_value_bits(uint entry) {
    return entry >> 5 & 15;
}

INLINE uint entry_advance(uint entry) {
    return entry >> 9;
}

INLINE bool is_bad_ending(uint position) {
    return position > 64 && position < 128;
}

// Long codes start with many ones. So the first 10 bits index the table, except in the top 64th of
// the code space, where all 16 do. A long code below that has the entry 0 and needs a search.
enum { SHORT_BITS = 10, LONG_CODES_FROM = 0xFC00, FIRST_LONG_ENTRY = 0xFC00 >> (16 - SHORT_BITS) };

INLINE uint lookup_index(uint bits) {
    return max((int)(bits >> (32 - SHORT_BITS)),
               (int)(bits >> 16) - (LONG_CODES_FROM - FIRST_LONG_ENTRY));
}

// The entry for the code that starts `bits`, or 0 if that is longer than `longest`.
static uint search_code(__global const JpegTask *task, uint table, uint bits, uint longest) {
    __global const uchar *counts = task->huffman[table], *symbols = counts + 16;
    bool is_dc = table < FIRST_AC_TABLE;
    for (uint length = 1, first = 0; length <= longest; length++) {
        uint count = counts[length - 1], rank = (bits >> (32 - length)) - first;
        if (rank < count) {
            uint zeros = symbols[rank] >> 4, value_bits = symbols[rank] & 15;
            uint advance = is_dc || value_bits || zeros == 15 ? zeros + 1 : END_OF_BLOCK_ADVANCE;
            return (length + value_bits) | value_bits << 5 | advance << 9;
        }
        symbols += count;
        first = (first + count) * 2;
    }
    return longest < 16 ? 0 : 1 | (BAD_CODE_ADVANCE + is_dc) << 9;
}

INLINE uint complete_entry(uint entry, __global const JpegTask *task, uint table, uint bits) {
    return entry ? entry : search_code(task, table, bits, 16);
}

// The signed value that follows the code at the start of `bits`.
INLINE int entry_value(uint entry, uint bits) {
    uint size = entry_value_bits(entry);
    int raw = bits >> (32 - entry_bits(entry)) & ((1 << size) - 1);
    return raw < (1 << size) / 2 ? raw - ((1 << size) - 1) : raw;
}

INLINE uint from_big_endian(uint word) {
    return as_uint(as_uchar4(word).wzyx);
}

// The 32 bits that start `offset` bits into `high`, which is less than 32.
INLINE uint bits_at(uint high, uint low, uint offset) {
    return (uint)(upsample(high, low) << (offset & 31) >> 32);
}

enum { LOOKUP_QUADS = LOOKUP_ENTRIES * sizeof(ushort) / QUAD_BYTES };

// The caller must set a barrier before using them.
INLINE void load_lookups(__local uint4 *lookups, __global const uchar *source, uint first_table,
                         uint table_count) {
    for (uint i = get_local_id(0); i < table_count * LOOKUP_QUADS; i += get_local_size(0))
        lookups[i] = ((__global const uint4 *)source)[first_table * LOOKUP_QUADS + i];
}

KERNEL(GROUP_SIZE) jpeg_lookups(LAUNCH_ARGUMENTS) {
    OPEN_TASK(JpegTask);
    uint table = work.tile;
    __global ushort *lookup = (__global ushort *)(base + task->lookups) + table * LOOKUP_ENTRIES;
    for (uint i = get_local_id(0); i < LOOKUP_ENTRIES; i += GROUP_SIZE) {
        bool is_long = i >= FIRST_LONG_ENTRY;
        uint bits =
            is_long ? (i - FIRST_LONG_ENTRY + LONG_CODES_FROM) << 16 : i << (32 - SHORT_BITS);
        lookup[i] = search_code(task, table, bits, is_long ? 16 : SHORT_BITS);
    }
}
