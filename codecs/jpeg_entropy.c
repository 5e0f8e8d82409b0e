#include "codecs/jpeg_entropy.h"

#include "base/util.h"
#include "codecs/jpeg_blocks.h"
#include "codecs/jpeg_scan.h"

#include <jpegint.h>

// The end of the data is checked after each MCU, which at worst has read this far past it.
enum { OVERRUN_BYTES = JPEG_MAX_BLOCKS_IN_MCU * 64 * 4 + 16 };

// For the scans and their codes. It holds about 30 progressive scans, and files have about 10.
enum { TABLE_BYTES = 192 * KIB };

enum { ALIGNMENT = 64, DC_LOOKUP_BITS = 9 };

// One row of MCUs of a component.
typedef struct {
    JBLOCK *blocks;
    uint64_t *nonzero;
    size_t pitch;     // in blocks, with one to spare
    uint64_t started; // the positions that have had a scan
    uint16_t steps[DCTSIZE2];
} Plane;

typedef enum {
    SCAN_SEQUENTIAL,
    SCAN_DC_FIRST_BITS,
    SCAN_DC_NEXT_BIT,
    SCAN_AC_FIRST_BITS,
    SCAN_AC_NEXT_BIT,
} ScanKind;

// A block of a scan's first MCU.
typedef struct {
    JBLOCK *block;
    size_t across; // to the same block of the next MCU
    int32_t *dc;
    const Codes *dc_codes, *ac_codes;
    const SymbolPair *pairs;
} Member;

typedef struct Scan {
    struct Scan *next;
    ScanKind kind;
    Band band;
    const jpeg_component_info *lone_component; // NULL if interleaved; its MCU is one block
    size_t mcus_across, member_count;
    Member members[JPEG_MAX_BLOCKS_IN_MCU];
    int32_t dc[JPEG_MAX_COMPONENTS];

    Bytes unread; // the intervals that are still to come
    uint32_t interval_number, interval_count, mcus_in_interval, mcus_left;
    uint8_t *interval;
    size_t interval_bits;
    BitReader reader;
} Scan;

struct JpegEntropy {
    j_decompress_ptr jpeg;
    bool vector;
    JDIMENSION row;
    Bytes data;         // of all scans
    uint8_t *unstuffed; // each scan has the same offset here as in `data`
    uint8_t *free, *end;
    Scan *scans, **link;
    Plane planes[JPEG_MAX_COMPONENTS];
    BlockLayout layout;
};

// Room for any sampling, and for the padding of a row and of its memory.
static size_t plane_bytes(const JpegHeader *header) {
    size_t blocks = MAX_SAMP_FACTOR * ((size_t)header->size.width / DCTSIZE + MAX_SAMP_FACTOR + 2);
    return blocks * (sizeof(JBLOCK) + sizeof(uint64_t));
}

size_t jpeg_entropy_bytes(const JpegHeader *header) {
    return sizeof(JpegEntropy) + header->scan.length + OVERRUN_BYTES + TABLE_BYTES +
           (size_t)header->component_count * plane_bytes(header);
}

// NULL if there is no room.
static void *take(JpegEntropy *entropy, size_t bytes) {
    size_t padding = -(uintptr_t)entropy->free % ALIGNMENT;
    if (padding + bytes > (size_t)(entropy->end - entropy->free))
        return NULL;
    entropy->free += padding + bytes;
    return entropy->free - bytes;
}

static void lay_out_blocks(BlockLayout *layout, bool vector) {
    memset(layout->places, SPARE_PLACE, sizeof layout->places);
    for (int position = 0; position <= LAST_POSITION; position++) {
        uint8_t natural = JPEG_NATURAL_POSITION[position];
        uint8_t place = VECTOR_CODE && vector ? jpeg_vector_place(natural) : natural;
        layout->places[position] = place;
        layout->byte_in_set[place] = (uint16_t)((LAST_POSITION - position) / 8);
        layout->bit_in_byte[place] = (uint16_t)(1 << (LAST_POSITION - position) % 8);
    }
}

JpegEntropy *jpeg_entropy_start(void *memory, const JpegHeader *header, j_decompress_ptr jpeg,
                                bool portable) {
    JpegEntropy *entropy = memory;
    *entropy = (JpegEntropy){.jpeg = jpeg,
                             .vector = VECTOR_CODE && !portable && jpeg_vector_supported(),
                             .data = header->scan,
                             .free = (uint8_t *)(entropy + 1),
                             .end = (uint8_t *)memory + jpeg_entropy_bytes(header),
                             .link = &entropy->scans};
    if (jpeg->arith_code || jpeg->num_components != header->component_count ||
        jpeg->src->next_input_byte != header->scan.data)
        return NULL;
    lay_out_blocks(&entropy->layout, entropy->vector);
    for (int c = 0; c < jpeg->num_components; c++) {
        const jpeg_component_info *component = &jpeg->comp_info[c];
        Plane *plane = &entropy->planes[c];
        plane->pitch = round_up(component->width_in_blocks, (size_t)component->h_samp_factor) + 1;
        size_t count = plane->pitch * (size_t)component->v_samp_factor;
        plane->blocks = take(entropy, count * sizeof(JBLOCK));
        plane->nonzero = take(entropy, count * sizeof(uint64_t));
    }
    entropy->unstuffed = take(entropy, header->scan.length + OVERRUN_BYTES);
    return entropy;
}

// A longer lookup is faster to use and slower to fill.
static uint32_t ac_lookup_bits(const JpegEntropy *entropy) {
    size_t length = entropy->data.length;
    if (entropy->jpeg->progressive_mode)
        return length < 16 * KIB ? 7 : 9;
    return length < 8 * KIB ? 8 : length < 32 * KIB ? 10 : 11;
}

static Codes *make_codes(JpegEntropy *entropy, const JHUFF_TBL *table, CodeKind kind) {
    uint32_t lookup_bits =
        kind == CODES_DC ? MIN(DC_LOOKUP_BITS, ac_lookup_bits(entropy)) : ac_lookup_bits(entropy);
    uint32_t most_value_bits = kind == CODES_NEXT_BIT     ? 1
                               : kind == CODES_FIRST_BITS ? 15 - (uint32_t)entropy->jpeg->Al
                                                          : 15;
    Codes *codes = take(entropy, jpeg_codes_bytes(lookup_bits));
    if (codes)
        jpeg_codes_fill(codes, kind, most_value_bits, lookup_bits, table->bits + 1, table->huffval);
    return codes;
}

static bool give_codes(JpegEntropy *entropy, ScanKind kind, const jpeg_component_info *component,
                       Member *member) {
    j_decompress_ptr jpeg = entropy->jpeg;
    if (kind == SCAN_DC_NEXT_BIT)
        return true;
    if (kind == SCAN_AC_FIRST_BITS || kind == SCAN_AC_NEXT_BIT)
        return (member->ac_codes =
                    make_codes(entropy, jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no],
                               kind == SCAN_AC_NEXT_BIT ? CODES_NEXT_BIT : CODES_FIRST_BITS));
    member->dc_codes = make_codes(entropy, jpeg->dc_huff_tbl_ptrs[component->dc_tbl_no], CODES_DC);
    if (kind == SCAN_DC_FIRST_BITS)
        return member->dc_codes;
    member->ac_codes =
        make_codes(entropy, jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no], CODES_SEQUENTIAL);
    SymbolPair *pairs = take(entropy, sizeof(SymbolPair) << ac_lookup_bits(entropy));
    if (!member->dc_codes || !member->ac_codes || !pairs)
        return false;
    jpeg_codes_pair(member->ac_codes, pairs);
    member->pairs = pairs;
    return true;
}

static bool add_members(JpegEntropy *entropy, Scan *scan) {
    j_decompress_ptr jpeg = entropy->jpeg;
    Member member = {0};
    for (int i = 0; i < jpeg->comps_in_scan; i++) {
        const jpeg_component_info *component = jpeg->cur_comp_info[i];
        Plane *plane = &entropy->planes[component->component_index];
        bool refines = scan->kind == SCAN_DC_NEXT_BIT || scan->kind == SCAN_AC_NEXT_BIT;
        if ((plane->started & scan->band.positions) != (refines ? scan->band.positions : 0))
            return false;
        for (int k = 0; !plane->started && k < DCTSIZE2; k++)
            plane->steps[entropy->layout.places[k]] =
                component->quant_table->quantval[JPEG_NATURAL_POSITION[k]];
        plane->started |= scan->band.positions;

        bool shares_codes = i && component->dc_tbl_no == jpeg->cur_comp_info[i - 1]->dc_tbl_no &&
                            component->ac_tbl_no == jpeg->cur_comp_info[i - 1]->ac_tbl_no;
        if (!shares_codes && !give_codes(entropy, scan->kind, component, &member))
            return false;
        member.dc = &scan->dc[i];
        member.across = (size_t)component->MCU_width;
        for (size_t block = 0; block < (size_t)component->MCU_blocks; block++) {
            member.block =
                plane->blocks + block / member.across * plane->pitch + block % member.across;
            scan->members[scan->member_count++] = member;
        }
    }
    return true;
}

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

// Also ends `unread` there, so that later intervals cannot spill into the next scan's.
static bool move_source_past(Scan *scan, struct jpeg_source_mgr *source) {
    Bytes rest = scan->unread;
    for (uint32_t number = 1; number < scan->interval_count; number++)
        if (!copy_interval(scan, &rest, number, scan->interval + scan->interval_bits / 8))
            return false;
    scan->unread.length -= rest.length - JPEG_MARKER_BYTES;
    source->next_input_byte = rest.data;
    source->bytes_in_buffer = rest.length;
    return true;
}

bool jpeg_entropy_add_scan(JpegEntropy *entropy) {
    j_decompress_ptr jpeg = entropy->jpeg;
    Scan *scan = take(entropy, sizeof(Scan));
    size_t length = jpeg->src->bytes_in_buffer;
    // Past the end of the file, libjpeg reads from a buffer of its own.
    if (!scan || jpeg->src->next_input_byte + length != entropy->data.data + entropy->data.length)
        return false;
    uint32_t mcus = jpeg->MCUs_per_row * jpeg->MCU_rows_in_scan;
    *scan = (Scan){.band.positions = UINT64_MAX,
                   .lone_component = jpeg->comps_in_scan == 1 ? jpeg->cur_comp_info[0] : NULL,
                   .mcus_across = jpeg->MCUs_per_row,
                   .unread = {jpeg->src->next_input_byte, length},
                   .mcus_in_interval = jpeg->restart_interval ? jpeg->restart_interval : mcus,
                   .interval = entropy->unstuffed + (entropy->data.length - length)};
    scan->interval_count = (uint32_t)divide_up(mcus, scan->mcus_in_interval);
    if (jpeg->progressive_mode) {
        size_t first = (size_t)jpeg->Ss, last = (size_t)jpeg->Se;
        scan->band = (Band){first, last, (size_t)jpeg->Al,
                            positions_from(first) ^ positions_from(last + 1), 0};
        scan->kind = first ? (jpeg->Ah ? SCAN_AC_NEXT_BIT : SCAN_AC_FIRST_BITS)
                           : (jpeg->Ah ? SCAN_DC_NEXT_BIT : SCAN_DC_FIRST_BITS);
    }
    *entropy->link = scan;
    entropy->link = &scan->next;
    return add_members(entropy, scan) && start_interval(scan) &&
           (!jpeg->inputctl->has_multiple_scans || move_source_past(scan, jpeg->src));
}

// A row of a scan's MCUs, and those of them that are wanted.
typedef struct {
    size_t offset; // in blocks, into a lone component's plane
    uint64_t *nonzero;
    size_t first, end;
} McuRow;

ALWAYS_INLINE bool read_block(ScanKind kind, BitReader *reader, Band *band, const Member *member,
                              const BlockLayout *layout, uint64_t *nonzero, int16_t *coefficients,
                              bool vector) {
    switch (kind) {
    case SCAN_SEQUENTIAL:
        return read_dc(reader, member->dc_codes, 0, member->dc, coefficients) &&
               read_ac(reader, member->ac_codes, member->pairs, layout, coefficients);
    case SCAN_DC_FIRST_BITS:
        return read_dc(reader, member->dc_codes, band->low_bit, member->dc, coefficients);
    case SCAN_DC_NEXT_BIT:
        read_dc_next_bit(reader, band->low_bit, coefficients);
        return true;
    case SCAN_AC_FIRST_BITS:
        return read_ac_first_bits(reader, member->ac_codes, band, layout, nonzero, coefficients);
    default:
        return read_ac_next_bit(reader, member->ac_codes, band, layout, nonzero, coefficients,
                                vector);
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
            if (!coefficients)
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

static bool read_mcu_row(const JpegEntropy *entropy, Scan *scan, McuRow row) {
    bool vector = VECTOR_CODE && entropy->vector &&
                  (scan->kind != SCAN_AC_NEXT_BIT || jpeg_vector_deposits_quickly());
    for (size_t x = 0, end; x < scan->mcus_across; x = end) {
        if (!scan->mcus_left && !start_interval(scan))
            return false;
        bool wanted = x >= row.first && x < row.end;
        end = wanted ? row.end : x < row.first ? row.first : scan->mcus_across;
        end = MIN(end, x + scan->mcus_left);
        scan->mcus_left -= (uint32_t)(end - x);
        if (!READERS[scan->kind][vector][wanted](scan, &entropy->layout, row, x, end))
            return false;
    }
    return true;
}

// The last row of MCUs may have fewer.
static size_t block_rows(const JpegEntropy *entropy, const jpeg_component_info *component) {
    size_t down = (size_t)component->v_samp_factor;
    return MIN(down, component->height_in_blocks - entropy->row * down);
}

static bool read_scans(JpegEntropy *entropy, bool wanted) {
    j_decompress_ptr jpeg = entropy->jpeg;
    const struct jpeg_decomp_master *crop = jpeg->master;
    for (int c = 0; jpeg->progressive_mode && c < jpeg->num_components; c++) {
        const Plane *plane = &entropy->planes[c];
        memset(plane->nonzero, 0,
               plane->pitch * (size_t)jpeg->comp_info[c].v_samp_factor * sizeof(uint64_t));
    }
    for (Scan *scan = entropy->scans; scan; scan = scan->next) {
        const jpeg_component_info *lone = scan->lone_component;
        int c = lone ? lone->component_index : 0;
        size_t across = lone ? 1 : (size_t)jpeg->comp_info->h_samp_factor;
        const Plane *plane = &entropy->planes[c];
        for (size_t y = 0; y < (lone ? block_rows(entropy, lone) : 1); y++) {
            McuRow row = {y * plane->pitch, plane->nonzero + y * plane->pitch, 0, 0};
            if (wanted) {
                row.first = crop->first_MCU_col[c] / across;
                row.end = crop->last_MCU_col[c] / across + 1;
            }
            if (!read_mcu_row(entropy, scan, row))
                return false;
        }
    }
    return true;
}

bool jpeg_entropy_skip_to(JpegEntropy *entropy, JDIMENSION row) {
    for (; entropy->row < row; entropy->row++)
        if (!read_scans(entropy, false))
            return false;
    return true;
}

static size_t wanted_blocks(j_decompress_ptr jpeg, int c) {
    return jpeg->master->last_MCU_col[c] + 1 - jpeg->master->first_MCU_col[c];
}

static JBLOCK *first_wanted(const JpegEntropy *entropy, int c, size_t y) {
    const Plane *plane = &entropy->planes[c];
    return plane->blocks + y * plane->pitch + entropy->jpeg->master->first_MCU_col[c];
}

static bool transform(const JpegEntropy *entropy, int c, JBLOCK *blocks, JSAMPARRAY rows) {
    j_decompress_ptr jpeg = entropy->jpeg;
    size_t count = wanted_blocks(jpeg, c);
    if (VECTOR_CODE && entropy->vector)
        return jpeg_vector_transform(*blocks, count, entropy->planes[c].steps, rows);
    for (JDIMENSION x = 0; x < count; x++)
        jpeg->idct->inverse_DCT[c](jpeg, &jpeg->comp_info[c], blocks[x], rows, DCTSIZE * x);
    return true;
}

bool jpeg_entropy_read_row(JpegEntropy *entropy, JSAMPIMAGE samples) {
    j_decompress_ptr jpeg = entropy->jpeg;
    for (int c = 0; c < jpeg->num_components; c++)
        for (size_t y = 0; y < block_rows(entropy, &jpeg->comp_info[c]); y++)
            memset(first_wanted(entropy, c, y), 0, wanted_blocks(jpeg, c) * sizeof(JBLOCK));
    if (!read_scans(entropy, true))
        return false;
    for (int c = 0; c < jpeg->num_components; c++)
        for (size_t y = 0; y < block_rows(entropy, &jpeg->comp_info[c]); y++)
            if (!transform(entropy, c, first_wanted(entropy, c, y), samples[c] + DCTSIZE * y))
                return false;
    entropy->row++;
    return true;
}
