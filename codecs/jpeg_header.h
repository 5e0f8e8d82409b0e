// The JPEG header parser. It reads the size of any JPEG, and the tables of a regular one.
#pragma once

#include "base/error.h"
#include "base/geometry.h"
#include "codecs/bytes.h"

enum { JPEG_MAX_COMPONENTS = 4, JPEG_MAX_BLOCKS_IN_MCU = 10 };

typedef struct {
    uint8_t id, across, down; // the last two count blocks in an MCU
    uint8_t quantiser_slot;
    // Regular files only. A quantiser is its precision byte and 64 steps in zigzag order; a
    // Huffman table is 16 counts of codes and then the symbols.
    Bytes quantiser, dc_table, ac_table;
} JpegComponent;

typedef struct {
    Size size;
    int component_count;
    JpegComponent components[JPEG_MAX_COMPONENTS];
    bool lossless;
    bool several_scans; // libjpeg then keeps every coefficient in memory
    // One interleaved 8-bit Huffman scan of grey or YCbCr, whose header libjpeg would accept
    // without a warning. Only such a file may be decoded on the device.
    bool regular;
    uint32_t restart_interval; // in MCUs; 0 for none
    Bytes scan;                // from the first entropy-coded byte to the end of the file
    Bytes exif, xmp;
} JpegHeader;

bool jpeg_header_parse(JpegHeader *header, Bytes file, Error *error);

typedef struct {
    uint32_t across, count;
    uint32_t in_interval, interval_count; // without restart markers, the scan is one interval
} JpegMcus;

// For a regular file.
JpegMcus jpeg_count_mcus(const JpegHeader *header);

// A step of a component's quantiser, by zigzag position.
uint32_t jpeg_quantiser_step(const JpegComponent *component, int position);

typedef struct {
    int component_count, components[JPEG_MAX_COMPONENTS]; // their places in the frame
    Bytes tables[JPEG_MAX_COMPONENTS];
    int predictor, shift;
    size_t restart_interval;
    Bytes data; // to the end of the file
} JpegLosslessScan;

typedef bool JpegScanVisitor(const JpegHeader *header, const JpegLosslessScan *scan, void *context);

// False unless every component has one scan, and `visit` accepts them all.
bool jpeg_visit_lossless_scans(const JpegHeader *header, Bytes file, JpegScanVisitor *visit,
                               void *context);
