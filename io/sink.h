// Where rows go. They arrive in the run's order, on one thread.
#pragma once

#include "base/tensor_type.h"
#include "io/destination.h"
#include "io/listing.h"
#include "io/sample.h"

enum { FORMAT_VERSION = 1 };

typedef struct {
    const char *path, *stamp;
    bool overwrite, resume, skip_existing;
    size_t most_rows; // in the run
    uint64_t epochs;
    size_t buffer_limit; // in bytes
    Pool *scratch;       // for `write_apart`
    const Listing *listing;
    const char *spec_json;
    uint64_t seed, first_epoch, view;
    Dtype dtype;
    Layout layout;
} SinkOptions;

// What a resumed run carries on.
typedef struct {
    size_t rows, first_index;
    TensorType type; // of the first row
} SinkProgress;

// A file that an earlier run wrote has only its sample.
typedef struct {
    Sample sample;
    TensorType type;
    Piece values;
} SinkRow;

typedef struct SinkFormat SinkFormat;

typedef struct {
    const SinkFormat *format;
    SinkOptions options;
    Destination *destination;
    bool is_folder;
    SinkProgress progress;
    bool *done_before;     // under --skip-existing, by index
    StringList bad_before; // and the paths, as JSON, that the earlier run named
    Text text;             // for formats to compose in
    void *state;           // the format's own
} Sink;

// One file each. Only `open` and `write` are required, and `close` frees `state`.
struct SinkFormat {
    const char *name, *extension;
    bool (*open)(Sink *sink, Error *error);  // opens the destination
    bool (*begin)(Sink *sink, Error *error); // unless the output is resumed
    bool (*write)(Sink *sink, const SinkRow *row, Error *error);
    bool (*finish)(Sink *sink, Error *error);
    void (*close)(Sink *sink);
    bool takes_any_size;
    bool holds_pictures; // its rows are uint8 with the channels last

    // For a format made of batches, which may not be empty:
    void (*note_bad)(Sink *sink, const Text *entry);
    bool (*end_batch)(Sink *sink, Sample last, Error *error);

    // For a format that has a file for each row. The first is called before `write`, on any thread.
    bool (*write_apart)(const Sink *sink, size_t index, TensorType type, const void *values,
                        Error *error);
    void (*remove_apart)(Sink *sink, size_t index); // that an interrupted run may have written
};

extern const SinkFormat NPY_FORMAT, SAFETENSORS_FORMAT, TAR_FORMAT, STREAM_FORMAT, RAW_FORMAT,
    FILES_FORMAT, PNG_FORMAT;

// With no name, the path decides.
const SinkFormat *sink_choose_format(const char *name, const char *path, Error *error);

// Refuses an output that may not be written before any image is read.
Sink *sink_open(const SinkFormat *format, const SinkOptions *options, Error *error);

// One of these comes before any row. The second marks the files that were named as bad.
bool sink_begin(Sink *sink, Error *error);
bool sink_resume(Sink *sink, SinkProgress progress, const FileLengths *lengths, bool *is_bad,
                 Error *error);

bool sink_write(Sink *sink, const SinkRow *row, Error *error);
bool sink_skip(Sink *sink, size_t index, const char *reason, bool is_first_time, Error *error);

// Whether the output that --skip-existing adds to had named this file as bad.
bool sink_knew_bad(Sink *sink, size_t index);

// Completes the files, which destination_publish then moves.
bool sink_finish(Sink *sink, Error *error);

// Accepts NULL.
void sink_close(Sink *sink);

// Refuses two rows of different sizes.
bool sink_check_size(const char *holder, const Listing *listing, SinkProgress first, size_t index,
                     TensorType type, Error *error);

// Adds {"index":..., "path":..., "reason":...}.
void sink_describe_bad(const Listing *listing, size_t index, const char *reason, Text *text);

// For formats:

// `request` needs only its folder, parts and tree.
bool sink_open_destination(Sink *sink, DestinationRequest request, Error *error);
bool sink_open_file(Sink *sink, const char *mark, Error *error);

static inline Writer *sink_writer(const Sink *sink, size_t file) {
    return destination_writer(sink->destination, file);
}

// Adds {"index":..., "path":..., "label":... to `sink->text`, and leaves the object open.
void sink_describe_sample(Sink *sink, Sample sample);
