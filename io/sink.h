// Where samples go. They arrive in the order of the listing, on one thread.
#pragma once

#include "io/destination.h"
#include "io/listing.h"
#include "ops/random.h"
#include "ops/tensor.h"

enum { FORMAT_VERSION = 1 };

typedef struct {
    const char *path;
    bool overwrite;
    size_t batch_size;
    size_t buffer_limit; // in bytes
    const Listing *listing;
    const char *spec_json;
    SampleKey key;
    Dtype dtype;
} SinkOptions;

typedef struct {
    size_t index;
    char *reason;
} BadImage;

typedef struct SinkFormat SinkFormat;

typedef struct {
    const SinkFormat *format;
    SinkOptions options;
    Destination *destination;
    size_t rows, first_index;
    TensorType type; // of the first row
    BadImage *bad;
    size_t bad_count, bad_capacity;
    Text text;   // for formats to compose in
    void *state; // the format's own
} Sink;

// One file each. `settled` and `finish` are optional, and `close` frees `state`.
struct SinkFormat {
    const char *name;
    bool (*open)(Sink *sink, Error *error);
    bool (*write)(Sink *sink, size_t index, const void *values, Error *error);
    bool (*settled)(Sink *sink, size_t index, Error *error); // after each image, good or bad
    bool (*finish)(Sink *sink, Error *error);
    void (*close)(Sink *sink);
    // For a format that has a file for each row, and so takes any sizes: called before `write`, on
    // any thread.
    bool (*write_apart)(const Sink *sink, size_t index, TensorType type, const void *values,
                        Error *error);
    bool holds_pictures; // its rows are uint8 with the channels last
};

extern const SinkFormat NPY_FORMAT, STREAM_FORMAT, RAW_FORMAT, FILES_FORMAT, PNG_FORMAT;

// With no name, the path decides.
const SinkFormat *sink_choose_format(const char *name, const char *path, Error *error);

// Refuses an output that may not be written before any image is read.
Sink *sink_open(const SinkFormat *format, const SinkOptions *options, Error *error);
bool sink_write(Sink *sink, size_t index, TensorType type, const void *values, Error *error);
bool sink_skip(Sink *sink, size_t index, const char *reason, Error *error);

// Publishes the output. It needs at least one row.
bool sink_finish(Sink *sink, Error *error);

// Accepts NULL. An unfinished output disappears.
void sink_close(Sink *sink);

// For formats: a JSON list of `path` and `reason`.
void sink_describe_bad(const Sink *sink, size_t first, size_t end, Text *text);
