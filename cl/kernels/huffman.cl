// Huffman lookup tables, built on the device for each image.
enum { FIRST_AC_TABLE = HUFFMAN_TABLES / 2 };

// Long codes start with many ones. So the first 10 bits index the table, except in the top 64th of
// the code space, where all 16 do. A long code below that has the entry 0 and needs a search.
enum { SHORT_BITS = 10, LONG_CODES_FROM = 0xFC00, FIRST_LONG_ENTRY = 0xFC00 >> (16 - SHORT_BITS) };

ALWAYS_INLINE uint lookup_index(uint bits) {
    return max((int)(bits >> (32 - SHORT_BITS)),
               (int)(bits >> 16) - (LONG_CODES_FROM - FIRST_LONG_ENTRY));
}

ALWAYS_INLINE uint search_code(__global const JpegTask *task, uint table, uint bits, uint longest) {
    return huffman_search(task->huffman[table], table < FIRST_AC_TABLE, bits, longest);
}

ALWAYS_INLINE uint complete_entry(uint entry, __global const JpegTask *task, uint table,
                                  uint bits) {
    return entry ? entry : search_code(task, table, bits, LONGEST_CODE);
}

ALWAYS_INLINE uint from_big_endian(uint word) {
    return as_uint(as_uchar4(word).wzyx);
}

// The 32 bits that start `offset` bits into `high`, which is less than 32.
ALWAYS_INLINE uint bits_at(uint high, uint low, uint offset) {
    return (uint)(upsample(high, low) << (offset & 31) >> 32);
}

enum { LOOKUP_QUADS = LOOKUP_ENTRIES * sizeof(ushort) / QUAD_BYTES };

// The caller must set a barrier before using them.
ALWAYS_INLINE void load_lookups(__local uint4 *lookups, __global const uchar *source,
                                uint first_table, uint table_count) {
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
        lookup[i] = search_code(task, table, bits, is_long ? LONGEST_CODE : SHORT_BITS);
    }
}
