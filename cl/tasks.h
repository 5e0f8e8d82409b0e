// What the host tells the kernels. This file is both C11 and OpenCL C.
//
// A launch has one buffer, the arena, which holds several batches. Each batch has a base: what the
// host staged lies after it, and the device's scratch memory before it, at negative offsets.
#ifndef GPUPREP_TASKS_H
#define GPUPREP_TASKS_H

#ifndef __OPENCL_VERSION__
#include "ops/arithmetic/measure.h"
#include "ops/arithmetic/neighbours.h"
#include "ops/arithmetic/point.h"
#include "ops/arithmetic/store.h"
#endif

typedef int64_t Offset; // in bytes, from a batch's base

enum {
    GROUP_SIZE = 256,       // work-items in a group
    BLOCK_GROUP_SIZE = 128, // the same for jpeg_blocks, whose work-items need more memory
    TILE_WIDTH = 512,       // the pixels that one group computes
    TILE_HEIGHT = 32,
    ARENA_UNIT = 256, // bases are multiples of this, so that 32 bits reach them all
};

// One work-group's share of a launch.
typedef struct {
    uint32_t base; // of its batch, in arena units
    uint32_t task; // an offset
    uint32_t tile;
    uint32_t
        target; // JPEG: the arena offset of its JpegStatus. Else: its batch's results, in units
} Work;

typedef struct {
    Offset pixels;
    Rect region;
    uint64_t pitch;
} DevicePicture;

enum { TASK_REMAP, TASK_POINT, TASK_WARP, TASK_CONVOLVE };

typedef struct {
    Point window;
    int32_t outputs, stride, taps; // as in WeightLayout
    uint32_t vertical;
} ResampleOp;

typedef struct {
    Remap remap;
    Strides strides;
    uint32_t channels, dtype, value_bytes, erasure_count;
    Offset erasures, quantiles;
} StoreOp;

typedef struct {
    DevicePicture in, out; // for the store, `out.pixels` counts from the batch's results
    Offset table;          // the step's table or data
    uint32_t kind;         // for run_step
    union {
        Remap remap;
        ResampleOp resample;
        PointOp point;
        WarpOp warp;
        ConvolveOp convolve;
        StoreOp store;
    } op;
} StepTask;

typedef struct {
    DevicePicture in;
    Rect measured;
    Offset histogram; // starts as zeros
    Offset table;     // for MEASURE_COUNTS, it counts from the batch's results
    MeasureOp op;
} MeasureTask;

// Scans are read in quads of 16 bytes. Each restart interval starts on a quad and is cut into
// slices of equal length, one for each work-item.
enum {
    QUAD_BYTES = 16,
    SHORTEST_SLICE_QUADS = 8,
    LONGEST_SLICE_QUADS = 32,
    MAX_SYNC_ROUNDS = 128,
    HUFFMAN_TABLES = 4, // two for DC, then two for AC
    HUFFMAN_TABLE_BYTES = 16 + 256,
    LOOKUP_ENTRIES = 2048,
};

typedef struct {
    uint32_t first_slice, first_quad, bits;
} JpegInterval;

typedef struct {
    uint16_t start, end; // packed decoder states
    uint32_t blocks;     // that end in it
} JpegSlice;

typedef struct {
    uint32_t end;    // of its last slice, after the first run of jpeg_sync
    uint32_t blocks; // that end in its part of its last interval
} JpegGroup;

typedef struct {
    uint32_t position; // in bits: of the block, and after jpeg_dc of its first AC code
    uint32_t value;    // the 32 bits there, and after jpeg_dc the DC coefficient
} JpegBlock;

// Later kernels of a launch read the first flag, so they may only set the second.
typedef struct {
    uint32_t broken_scan, out_of_range;
} JpegStatus;

typedef struct {
    Offset samples;
    Rect blocks; // those that are needed, and that `samples` holds
    uint32_t across, down, first_in_mcu;
    uint32_t first_tile;
    uint32_t dequantise[64]; // by zigzag position: step << 16 | natural position
} JpegPlane;

typedef struct {
    Offset stream, intervals;               // staged
    Offset lookups, slices, groups, blocks; // scratch
    DevicePicture out;                      // its columns start and end on multiples of 4
    uint32_t interval_count, slice_count, slice_quads;
    uint32_t mcus_across, mcu_count, mcus_in_interval, needed_mcus, blocks_in_mcu;
    uint32_t dc_tables, ac_tables; // two bits for each block of an MCU
    uint32_t table_period;         // in blocks; 1 if all use the same tables
    uint32_t plane_count;
    Size chroma_size, chroma_ratio;
    JpegPlane planes[3];
    uint8_t huffman[HUFFMAN_TABLES][HUFFMAN_TABLE_BYTES];
} JpegTask;

static inline uint32_t tiles_across(Rect region) {
    return (uint32_t)(region.width + TILE_WIDTH - 1) / TILE_WIDTH;
}

static inline uint32_t tile_count(Rect region) {
    return tiles_across(region) * ((uint32_t)(region.height + TILE_HEIGHT - 1) / TILE_HEIGHT);
}

// libjpeg interpolates chroma for ratios up to 2, unless the picture is very narrow. Otherwise it
// repeats samples.
static inline bool chroma_is_interpolated(Size ratio, Size chroma_size) {
    return ratio.width <= 2 && ratio.height <= 2 && (ratio.width == 1 || chroma_size.width > 2);
}

#endif
