// A chunk is a run of consecutive samples. One worker at a time makes a pass over the rows that
// are still to do. A pass stops when a buffer is full, and a row that the device finds irregular
// is to do again, so a chunk may need several.
#pragma once

#include "base/text.h"
#include "cl/engine.h"
#include "io/archive.h"
#include "pipeline/job.h"

enum { MAX_CHUNK_ROWS = 256 };

// A computed row still needs the job's `finish_row`. An absent one is a filler, or was done before.
typedef enum { ROW_TO_DO, ROW_STAGED, ROW_COMPUTED, ROW_GOOD, ROW_BAD, ROW_ABSENT } RowState;

typedef struct {
    Sample sample;
    RowState state;
    bool needs_host_decoder, processed_on_device, decoded_on_device;
    bool turned, flattened, narrowed;
    const char *format;
    Size source_size; // upright, if the spec says so
    TensorType type;
    Bytes unpacked;  // its file, if that is in a compressed tar
    uint8_t *values; // its place among the chunk's results or in the ring, once it has one
    Block *holder;   // those results; NULL in the ring
    Text note;       // why it is bad; or else its ops as JSON, in a traced run
} Row;

// Bytes that some rows needed.
typedef struct {
    double rows, input, device, results;
} Weight;

// Seconds that some rows took on the CPU, and those of them that a device would have spared.
typedef struct {
    double busy, spared;
} Effort;

typedef enum { FAULT_NONE, FAULT_DEVICE, FAULT_FATAL } Fault;

// A row that needs more than a pool's limit is done while nothing else holds memory.
typedef enum { IN_COMPANY, WANTS_SOLITUDE, ALONE } Company;

typedef struct {
    size_t count;
    size_t delivered; // rows before this one are gone
    Row rows[MAX_CHUNK_ROWS];

    Block *unpacked, *results;
    size_t results_used;
    size_t results_wanted;
    bool results_full; // the next row can have a place only after a delivery
    bool is_oldest;    // so it may exceed a limit rather than wait, or the run could not go on
    Company company;

    ClEngine *engine; // NULL for a pass on the CPU
    ClBatch batch;
    size_t staging_wanted;

    Weight weight; // of the last pass
    Effort effort; // the same
    Fault fault;
    Error error;
} Chunk;

// A chunk is zero-initialised once, and then reused.
void chunk_clear(Chunk *chunk);
void chunk_add(Chunk *chunk, const Job *job, Sample sample);
void chunk_free(Chunk *chunk);

// Takes memory for the rows that lie in compressed tars, and may drop the last rows to fit. False
// if there is none until an earlier chunk is delivered.
bool chunk_reserve_unpacked(Chunk *chunk, const Job *job);

// Reads those rows' files. Chunks must take turns, or the reader would keep starting over.
void chunk_unpack(Chunk *chunk, const Job *job, TarReader *reader);

// `failure` is NULL if the launch succeeded.
void chunk_take_launch(Chunk *chunk, const Job *job, const Error *failure);

// Whether its next step is a delivery rather than a pass.
bool chunk_is_deliverable(const Chunk *chunk);

// Rows that are not delivered yet and need those values are to do again.
void chunk_drop_results(Chunk *chunk, const Job *job);
