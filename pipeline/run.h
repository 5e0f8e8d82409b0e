// One whole run: list the inputs, turn them into samples, and publish the output.
#pragma once

#include "cl/engine.h"
#include "pipeline/job.h"

typedef enum { ON_ERROR_REPORT, ON_ERROR_SKIP, ON_ERROR_STOP } OnError;

#define DEFAULT_MAX_PIXELS 268435456

// Zero or NULL means the default, except for the inputs and the output.
typedef struct {
    const Input *inputs;
    size_t input_count;
    const char *output, *format, *trace, *report;
    bool overwrite;
    DeviceChoice device;
    OnError on_error;
    SampleKey key;
    uint64_t batch_size, threads, memory, device_memory, max_pixels;
} RunOptions;

typedef struct {
    size_t listed, images, bad, other_files, classes;
    size_t turned, flattened, narrowed;
    size_t processed_on_device, decoded_on_device;
    TensorType type;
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

// Called on the thread that called run_pipeline. Each may be NULL.
typedef struct {
    void (*on_warning)(const char *message);
    void (*on_bad_image)(const char *path, const char *reason);
    void (*on_progress)(size_t done, size_t total);
} RunObserver;

// `summary` is filled as far as the run got.
bool run_pipeline(const Spec *spec, const RunOptions *options, RunObserver observer,
                  RunSummary *summary, Error *error);
