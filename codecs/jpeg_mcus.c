#include "codecs/jpeg_mcus.h"

#include "base/util.h"
#include "codecs/jpeg_scan.h"

// The last interval may end at any marker, which is left in `unread`.
static size_t copy_interval(const Scan *scan, Bytes *unread, uint32_t number, uint8_t *out) {
    return number + 1 < scan->interval_count
               ? jpeg_scan_copy_interval(unread, number, scan->interval_count, out)
               : jpeg_scan_copy_to_marker(unread, out);
}

static bool start_interval(Scan *scan) {
    scan->interval_bits =
        8 * copy_interval(scan, &scan->unread, scan->interval_number++, scan->interval);
    scan->reader = (BitReader){.bytes = scan->interval};
    bits_refill(&scan->reader);
    scan->mcus_left = scan->mcus_in_interval;
    scan->band.ended_blocks = 0;
    memset(scan->dc, 0, sizeof scan->dc);
    return scan->interval_bits;
}

bool jpeg_mcus_start(Scan *scan, Bytes bytes, uint8_t *room) {
    scan->unread = bytes;
    scan->interval = room;
    return start_interval(scan);
}

bool jpeg_mcus_find_end(Scan *scan, Bytes *rest) {
    *rest = scan->unread;
    for (uint32_t number = 1; number < scan->interval_count; number++)
        if (!copy_interval(scan, rest, number, scan->interval + scan->interval_bits / 8))
            return false;
    scan->unread.length -= rest->length - JPEG_MARKER_BYTES;
    return true;
}

ALWAYS_INLINE bool read_block(ScanKind kind, BitReader *reader, Band *band, const Member *member,
                              const BlockLayout *layout, uint64_t *nonzero, int16_t *coefficients,
                              bool vector) {
    switch (kind) {
    case SCAN_SEQUENTIAL:
        return read_dc(reader, &member->codes.sequential->dc, 0, member->dc, coefficients) &&
               read_ac(reader, member->codes.sequential, layout, coefficients);
    case SCAN_DC_FIRST_BITS:
        return read_dc(reader, member->codes.progressive, band->low_bit, member->dc, coefficients);
    case SCAN_DC_NEXT_BIT:
        read_dc_next_bit(reader, band->low_bit, coefficients);
        return true;
    case SCAN_AC_FIRST_BITS:
        return read_ac_first_bits(reader, member->codes.progressive, band, layout, nonzero,
                                  coefficients);
    default:
        return read_ac_next_bit(reader, member->codes.progressive, band, layout, nonzero,
                                coefficients, vector);
    }
}

// The MCUs from `x` to `end` must lie in one interval.
ALWAYS_INLINE bool read_mcus(ScanKind kind, Scan *scan, const BlockLayout *layout, McuRow row,
                             size_t x, size_t end, bool wanted, bool vector) {
    BitReader reader = scan->reader;
    Band band = scan->band;
    bool is_ac = kind == SCAN_AC_FIRST_BITS || kind == SCAN_AC_NEXT_BIT;
    const Member *last = scan->members + (is_ac ? 0 : scan->member_count - 1);
    for (; x < end; x++) {
        for (const Member *member = scan->members; member <= last; member++) {
            int16_t *coefficients = member->block[row.offset + (is_ac ? x : x * member->across)];
            if (!coefficients) // spares the tests for NULL
                __builtin_unreachable();
            if (!read_block(kind, &reader, &band, member, layout, row.nonzero + x,
                            wanted ? coefficients : NULL, vector))
                return false;
        }
        if (reader.position > scan->interval_bits)
            return false;
    }
    scan->reader = reader;
    scan->band.ended_blocks = band.ended_blocks;
    return true;
}

typedef bool McuReader(Scan *scan, const BlockLayout *layout, McuRow row, size_t x, size_t end);

// Each loop gets a function, and so the registers, to itself.
#define MCU_READER(name, target, kind, wanted, vector)                                             \
    target static bool name(Scan *scan, const BlockLayout *layout, McuRow row, size_t x,           \
                            size_t end) {                                                          \
        return read_mcus(kind, scan, layout, row, x, end, wanted, vector);                         \
    }
#define MCU_READERS(kind)                                                                          \
    MCU_READER(pass_##kind, , kind, false, false)                                                  \
    MCU_READER(read_##kind, , kind, true, false)                                                   \
    MCU_READER(vector_pass_##kind, VECTOR_TARGET, kind, false, true)                               \
    MCU_READER(vector_read_##kind, VECTOR_TARGET, kind, true, true)
#define MCU_READER_ROW(kind)                                                                       \
    [kind] = {{pass_##kind, read_##kind}, {vector_pass_##kind, vector_read_##kind}},
#define EACH_SCAN_KIND(apply)                                                                      \
    apply(SCAN_SEQUENTIAL) apply(SCAN_DC_FIRST_BITS) apply(SCAN_DC_NEXT_BIT)                       \
        apply(SCAN_AC_FIRST_BITS) apply(SCAN_AC_NEXT_BIT)

EACH_SCAN_KIND(MCU_READERS)

// By kind, whether vector code may be used, and whether the blocks are wanted.
static McuReader *const READERS[][2][2] = {EACH_SCAN_KIND(MCU_READER_ROW)};

bool jpeg_mcus_read_row(Scan *scan, const BlockLayout *layout, McuRow row, bool vector) {
    vector =
        VECTOR_CODE && vector && (scan->kind != SCAN_AC_NEXT_BIT || jpeg_vector_deposits_quickly());
    for (size_t x = 0, end; x < scan->mcus_across; x = end) {
        if (!scan->mcus_left && !start_interval(scan))
            return false;
        bool wanted = x >= row.first && x < row.end;
        end = wanted ? row.end : x < row.first ? row.first : scan->mcus_across;
        end = MIN(end, x + scan->mcus_left);
        scan->mcus_left -= (uint32_t)(end - x);
        if (!READERS[scan->kind][vector][wanted](scan, layout, row, x, end))
            return false;
    }
    return true;
}
