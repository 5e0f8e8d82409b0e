// What the commands that read images share: list the inputs, start the device, and deliver rows in
// order.
#pragma once

#include "pipeline/accelerator.h"
#include "pipeline/chunk.h"

typedef enum { ON_ERROR_REPORT, ON_ERROR_SKIP, ON_ERROR_STOP } OnError;

#define DEFAULT_MAX_PIXELS 268435456

// Zero means the default, except for the inputs.
typedef struct {
    const Input *inputs;
    size_t input_count;
    const char *classes_file;
    DeviceChoice device;
    OnError on_error;
    SampleKey key; // its index is that of the listing's first image
    OrderOptions order;
    uint64_t threads, memory, device_memory, max_pixels;
    bool times_device;
    bool defers_device; // until session_choose_device
} RunOptions;

// The counts that a resumed run carries on.
typedef struct {
    size_t images, repeats, done_before;
    size_t bad, bad_before; // files, however many epochs meet them
    size_t turned, flattened, narrowed;
    TensorType type; // of the last row
    bool sizes_differ;
} Tally;

typedef struct {
    Tally tally;
    size_t listed, other_files, classes, left_over;
    size_t resumed; // images that an interrupted run had written
    bool was_complete;
    size_t processed_on_device, decoded_on_device;
    const char *format;
    char device[300];       // what did the work
    char device_note[2100]; // why `auto` did not use a GPU throughout; may be empty
    int threads;
    double seconds, processing_seconds; // the second leaves out listing, start-up and publishing
    double host_seconds[HOST_STAGE_COUNT];
    PoolStats host_pools;
    ClEngineStats engine;
    bool must_exit_abruptly; // see accelerator_stop
} RunSummary;

// Called on the session's thread. Each may be NULL.
typedef struct {
    void (*on_warning)(const char *message);
    void (*on_bad_image)(const char *path, const char *reason);
    void (*on_progress)(size_t done, size_t total);
} RunObserver;

typedef struct {
    const RunOptions *options;
    RunObserver observer;
    RunSummary *summary;
    double began;
    // The parts of --memory that a handler may use: always, and if rows are computed in a ring.
    size_t consumer_bytes, ring_bytes;
    PoolTotal pooled;
    Listing listing;
    bool *is_bad; // by index, for the files that have been named
    Job job;      // a command may adjust it before each session_process
    Accelerator *accelerator;
} Session;

// A row lasts until the call returns, and failure stops the session. Only `take_good` is required.
typedef struct {
    void *context;
    bool (*take_good)(void *context, const Row *row, Error *error);
    bool (*take_bad)(void *context, const Row *row, bool is_first_time, Error *error);
    bool (*take_done_before)(void *context, Sample sample, Error *error);
    bool (*end_turn)(void *context, Sample sample, Error *error);
    bool (*tick)(void *context, bool idle, size_t *end, Error *error); // as RowConsumer's
    bool fills_batches; // with stand-ins: an empty one or, under --drop-last, a short one
} RowHandler;

// Call session_close afterwards, also when it failed. `summary` is filled as the session goes.
bool session_open(Session *session, const Spec *spec, const RunOptions *options,
                  RunObserver observer, RunSummary *summary, Error *error);
void session_choose_device(Session *session, DeviceChoice device);
bool session_process(Session *session, RowHandler handler, Error *error);
void session_close(Session *session);

// Computes the first good image of the listing, to learn the type of a row.
bool session_find_example(Session *session, size_t *index, TensorType *type, Error *error);

void session_warn(const Session *session, const char *format, ...) PRINTF_LIKE(2);
