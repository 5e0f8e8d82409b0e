// A chunk is a run of consecutive samples. One worker at a time makes a pass over the rows that
// are still to do. A pass stops when a buffer is full, and a row that the device finds irregular
// is to do again, so a chunk may need several.
#pragma once

#include "base/text.h"
#include "cl/engine.h"

enum { MAX_CHUNK_ROWS = 256 };

// A computed row still needs the job's `finish_row`.
typedef enum { ROW_TO_DO, ROW_STAGED, ROW_COMPUTED, ROW_GOOD, ROW_BAD } RowState;

typedef struct {
    RowState state;
    bool needs_host_decoder, processed_on_device, decoded_on_device;
    bool turned, flattened, narrowed;
    const char *format;
    Size source_size; // upright, if the spec says so
    TensorType type;
    uint8_t *values; // its place among the chunk's results, once it has one
    Text note;       // why it is bad; or else its ops as JSON, in a traced run
} Row;

// Bytes that some rows needed.
typedef struct {
    double rows, input, device, results;
} Weight;

typedef enum { FAULT_NONE, FAULT_DEVICE, FAULT_FATAL } Fault;

typedef struct {
    size_t first, count;
    size_t delivered; // rows before this one are gone
    Row rows[MAX_CHUNK_ROWS];

    Block *results;
    size_t results_used;
    size_t results_wanted;
    bool results_full; // the next row can have a place only after a delivery
    bool is_oldest;    // so it may exceed the results' limit, or the run could not go on

    ClEngine *engine; // NULL for a pass on the CPU
    ClBatch batch;
    size_t staging_wanted;

    Weight weight; // of the last pass
    Fault fault;
    Error error;
} Chunk;
