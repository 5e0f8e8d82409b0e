// What run, stats and preview share: list the inputs, start the device, and deliver rows in order.
#pragma once

#include "pipeline/accelerator.h"
#include "pipeline/chunk.h"
#include "pipeline/job.h"

typedef enum { ON_ERROR_REPORT, ON_ERROR_SKIP, ON_ERROR_STOP } OnError;

#define DEFAULT_MAX_PIXELS 268435456

// Zero means the default, except for the inputs.
typedef struct {
    const Input *inputs;
    size_t input_count;
    DeviceChoice device;
    OnError on_error;
    SampleKey key;
    uint64_t threads, memory, device_memory, max_pixels;
    bool times_device;
} RunOptions;

typedef struct {
    size_t listed, images, bad, other_files, classes;
    size_t turned, flattened, narrowed;
    size_t processed_on_device, decoded_on_device;
    TensorType type; // of the last row
    bool sizes_differ;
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
    size_t consumer_bytes; // the part of --memory that a handler may use
    Listing listing;
    Job job; // a command may adjust it before each session_process
    Accelerator *accelerator;
} Session;

// A row lasts until the call returns, and failure stops the session. `take_bad` may be NULL.
typedef struct {
    bool (*take_good)(void *context, size_t index, const Row *row, Error *error);
    bool (*take_bad)(void *context, size_t index, const char *reason, Error *error);
    void *context;
} RowHandler;

// Call session_close afterwards, also when it failed. `summary` is filled as the session goes.
bool session_open(Session *session, const Spec *spec, const RunOptions *options,
                  RunObserver observer, RunSummary *summary, Error *error);
bool session_process(Session *session, RowHandler handler, Error *error);
void session_close(Session *session);
