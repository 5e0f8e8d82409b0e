#include "codecs/jpeg_entropy.h"

#include "base/util.h"
#include "codecs/jpeg_mcus.h"
#include "codecs/jpeg_scan.h"

#include <jpegint.h>

// Files have about 10 scans. One with more than this is left to libjpeg.
enum { MOST_SCANS = 48 };

// Enough for the codes of that many progressive scans, and of any sequential ones.
enum { CODES_BYTES = 256 * KIB, ALIGNMENT = 64 };

// One row of MCUs of a component.
typedef struct {
    JBLOCK *blocks;
    uint64_t *nonzero;
    size_t pitch;     // in blocks, with one to spare
    uint64_t started; // the positions that have had a scan
    uint16_t steps[DCTSIZE2];
} Plane;

struct JpegEntropy {
    j_decompress_ptr jpeg;
    bool vector;
    JDIMENSION row;
    Bytes data;         // of all scans
    uint8_t *unstuffed; // each scan has the same offset here as in `data`
    uint8_t *free, *end;
    Plane planes[JPEG_MAX_COMPONENTS];
    BlockLayout layout;
    size_t scan_count;
    // Of a scan that is not interleaved, whose MCU is one block; otherwise NULL.
    const jpeg_component_info *lone_components[MOST_SCANS];
    Scan *scans;
};

// Room for any sampling, and for the padding of a row and of its memory.
static size_t plane_bytes(const JpegHeader *header) {
    size_t blocks = MAX_SAMP_FACTOR * ((size_t)header->size.width / DCTSIZE + MAX_SAMP_FACTOR + 2);
    return blocks * (sizeof(JBLOCK) + sizeof(uint64_t));
}

size_t jpeg_entropy_bytes(const JpegHeader *header) {
    return sizeof(JpegEntropy) + MOST_SCANS * sizeof(Scan) + header->scan.length + OVERRUN_BYTES +
           CODES_BYTES + (size_t)header->component_count * plane_bytes(header);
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
                             .end = (uint8_t *)memory + jpeg_entropy_bytes(header)};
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
    entropy->scans = take(entropy, MOST_SCANS * sizeof(Scan));
    entropy->unstuffed = take(entropy, header->scan.length + OVERRUN_BYTES);
    return entropy;
}

static void fill_codes(Codes *codes, CodeKind kind, j_decompress_ptr jpeg,
                       const jpeg_component_info *component) {
    const JHUFF_TBL *table = kind == CODES_DC ? jpeg->dc_huff_tbl_ptrs[component->dc_tbl_no]
                                              : jpeg->ac_huff_tbl_ptrs[component->ac_tbl_no];
    uint32_t most_value_bits = kind == CODES_NEXT_BIT     ? 1
                               : kind == CODES_FIRST_BITS ? 15 - (uint32_t)jpeg->Al
                                                          : 15;
    jpeg_codes_fill(codes, kind, most_value_bits, table->bits + 1, table->huffval);
}

static bool give_codes(JpegEntropy *entropy, ScanKind kind, const jpeg_component_info *component,
                       Member *member) {
    static const CodeKind CODE_KINDS[] = {[SCAN_DC_FIRST_BITS] = CODES_DC,
                                          [SCAN_AC_FIRST_BITS] = CODES_FIRST_BITS,
                                          [SCAN_AC_NEXT_BIT] = CODES_NEXT_BIT};
    if (kind == SCAN_SEQUENTIAL) {
        SequentialCodes *codes = member->codes.sequential = take(entropy, sizeof *codes);
        if (!codes)
            return false;
        fill_codes(&codes->dc, CODES_DC, entropy->jpeg, component);
        fill_codes(&codes->ac, CODES_SEQUENTIAL, entropy->jpeg, component);
        jpeg_codes_pair(codes);
    } else if (kind != SCAN_DC_NEXT_BIT) {
        if (!(member->codes.progressive = take(entropy, sizeof(Codes))))
            return false;
        fill_codes(member->codes.progressive, CODE_KINDS[kind], entropy->jpeg, component);
    }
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

static Scan describe_scan(j_decompress_ptr jpeg) {
    uint32_t mcus = jpeg->MCUs_per_row * jpeg->MCU_rows_in_scan;
    Scan scan = {.band.positions = UINT64_MAX,
                 .mcus_across = jpeg->MCUs_per_row,
                 .mcus_in_interval = jpeg->restart_interval ? jpeg->restart_interval : mcus};
    scan.interval_count = (uint32_t)divide_up(mcus, scan.mcus_in_interval);
    if (jpeg->progressive_mode) {
        size_t first = (size_t)jpeg->Ss, last = (size_t)jpeg->Se;
        scan.band = (Band){first, last, (size_t)jpeg->Al,
                           positions_from(first) ^ positions_from(last + 1), 0};
        scan.kind = first ? (jpeg->Ah ? SCAN_AC_NEXT_BIT : SCAN_AC_FIRST_BITS)
                          : (jpeg->Ah ? SCAN_DC_NEXT_BIT : SCAN_DC_FIRST_BITS);
    }
    return scan;
}

bool jpeg_entropy_add_scan(JpegEntropy *entropy) {
    j_decompress_ptr jpeg = entropy->jpeg;
    Bytes rest = {jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer}, data = entropy->data;
    // Past the end of the file, libjpeg reads from a buffer of its own.
    if (entropy->scan_count == MOST_SCANS || rest.data + rest.length != data.data + data.length)
        return false;
    entropy->lone_components[entropy->scan_count] =
        jpeg->comps_in_scan == 1 ? jpeg->cur_comp_info[0] : NULL;
    Scan *scan = &entropy->scans[entropy->scan_count++];
    *scan = describe_scan(jpeg);
    if (!add_members(entropy, scan) ||
        !jpeg_mcus_start(scan, rest, entropy->unstuffed + (data.length - rest.length)) ||
        (jpeg->inputctl->has_multiple_scans && !jpeg_mcus_find_end(scan, &rest)))
        return false;
    jpeg->src->next_input_byte = rest.data;
    jpeg->src->bytes_in_buffer = rest.length;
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
    for (size_t i = 0; i < entropy->scan_count; i++) {
        const jpeg_component_info *lone = entropy->lone_components[i];
        int c = lone ? lone->component_index : 0;
        size_t across = lone ? 1 : (size_t)jpeg->comp_info->h_samp_factor;
        const Plane *plane = &entropy->planes[c];
        for (size_t y = 0; y < (lone ? block_rows(entropy, lone) : 1); y++) {
            McuRow row = {y * plane->pitch, plane->nonzero + y * plane->pitch, 0, 0};
            if (wanted) {
                row.first = crop->first_MCU_col[c] / across;
                row.end = crop->last_MCU_col[c] / across + 1;
            }
            if (!jpeg_mcus_read_row(&entropy->scans[i], &entropy->layout, row, entropy->vector))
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
