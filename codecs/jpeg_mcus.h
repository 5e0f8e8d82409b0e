// Reads the MCUs of one scan, a row at a time. Each function returns false at an irregularity.
#pragma once

#include "codecs/jpeg_blocks.h"
#include "codecs/jpeg_header.h"

// The end of the data is checked after each MCU, which at worst has read this far past it.
enum { OVERRUN_BYTES = JPEG_MAX_BLOCKS_IN_MCU * 64 * 4 + 16 };

typedef enum {
    SCAN_SEQUENTIAL,
    SCAN_DC_FIRST_BITS,
    SCAN_DC_NEXT_BIT,
    SCAN_AC_FIRST_BITS,
    SCAN_AC_NEXT_BIT,
} ScanKind;

// A block of a scan's first MCU.
typedef struct {
    int16_t (*block)[64];
    size_t across; // to the same block of the next MCU
    int32_t *dc;
    union {
        SequentialCodes *sequential;
        Codes *progressive;
    } codes;
} Member;

typedef struct {
    ScanKind kind;
    Band band;
    size_t mcus_across, member_count;
    Member members[JPEG_MAX_BLOCKS_IN_MCU];
    uint32_t interval_count, mcus_in_interval;

    int32_t dc[JPEG_MAX_COMPONENTS];
    Bytes unread; // the intervals that are still to come
    uint32_t interval_number, mcus_left;
    uint8_t *interval;
    size_t interval_bits;
    BitReader reader;
} Scan;

// A row of a scan's MCUs, and those of them that are wanted.
typedef struct {
    size_t offset; // in blocks, from the members of the first row
    uint64_t *nonzero;
    size_t first, end;
} McuRow;

// `bytes` runs from the scan's first byte to the end of the file, and `room` has as many and
// OVERRUN_BYTES. The caller sets the fields before `dc`, and zeroes the others.
bool jpeg_mcus_start(Scan *scan, Bytes bytes, uint8_t *room);

// Gives the bytes from the marker behind a scan that has just been started. From then on, the scan
// writes no further into its room than it is long.
bool jpeg_mcus_find_end(Scan *scan, Bytes *rest);

bool jpeg_mcus_read_row(Scan *scan, const BlockLayout *layout, McuRow row, bool vector);
