// One safetensors file for each batch, then an end frame. A frame's header counts its rows, so the
// rows wait in a spool until the batch's last image is settled.
#include "base/util.h"
#include "io/sink.h"
#include "io/spool.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const DTYPE_CODES[] = {
    [DTYPE_FLOAT32] = "F32", [DTYPE_FLOAT16] = "F16", [DTYPE_BFLOAT16] = "BF16",
    [DTYPE_UINT8] = "U8",    [DTYPE_INT32] = "I32",
};

typedef struct {
    Spool spool;
    int64_t *indices; // of the spooled rows
    size_t row_count, row_capacity;
    size_t latest_row; // it stays in the spool after its frame is written
    size_t next_batch, next_bad;
} Stream;

typedef struct {
    size_t first_row, row_count;
    bool repeats;
} Frame;

static bool open_stream(Sink *sink, Error *error) {
    sink->state = allocate_zeroed(1, sizeof(Stream));
    sink->destination =
        destination_open_file(sink->options.path, GENERATOR_MARK, sink->options.overwrite, error);
    return sink->destination;
}

static void close_stream(Sink *sink) {
    Stream *stream = sink->state;
    spool_close(&stream->spool);
    free(stream->indices);
    free(stream);
}

// The header is padded, so that the tensors behind it are aligned.
static bool write_header(Sink *sink, Error *error) {
    Writer *writer = destination_writer(sink->destination, 0);
    while (sink->text.length % 8)
        text_add(&sink->text, " ");
    uint64_t length = sink->text.length;
    return writer_write(writer, &length, sizeof length, error) &&
           writer_drain(writer, &sink->text, error);
}

// Metadata values must be strings, so the two lists are JSON inside JSON.
static void describe_batch(Sink *sink, Frame frame) {
    Stream *stream = sink->state;
    Text *text = &sink->text, paths = {0}, bad = {0};
    for (size_t i = 0; i < frame.row_count; i++) {
        text_add(&paths, i ? "," : "[");
        size_t index = (size_t)stream->indices[frame.first_row + i];
        text_add_json_string(&paths, listing_path(sink->options.listing, index));
    }
    text_add(&paths, "]");
    size_t first_bad = stream->next_bad;
    while (stream->next_bad < sink->bad_count &&
           sink->bad[stream->next_bad].index / sink->options.batch_size == stream->next_batch)
        stream->next_bad++;
    sink_describe_bad(sink, first_bad, stream->next_bad, &bad);

    text_printf(text, "{\"__metadata__\":{" GENERATOR_MARK ",\"format_version\":\"%d\",",
                FORMAT_VERSION);
    text_printf(text,
                "\"epoch\":\"%" PRIu64 "\",\"batch\":\"%zu\",\"paths\":", sink->options.key.epoch,
                stream->next_batch++);
    text_add_json_string(text, paths.bytes);
    text_add(text, ",\"bad\":");
    text_add_json_string(text, bad.bytes);
    text_add(text, "}");
    text_free(&paths);
    text_free(&bad);
}

static void describe_tensor(Text *text, const char *name, const char *dtype, const char *shape,
                            size_t bytes, size_t *offset) {
    text_printf(text, ",\"%s\":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%zu,%zu]}", name,
                dtype, shape, *offset, *offset + bytes);
    *offset += bytes;
}

static void describe_tensors(Sink *sink, Frame frame) {
    int32_t sides[3];
    tensor_dimensions(sink->type, sides);
    size_t count = frame.row_count, offset = 0;
    char *rows = format_string("%zu", count);
    char *shape = format_string("%zu,%d,%d,%d", count, sides[0], sides[1], sides[2]);
    describe_tensor(&sink->text, "index", "I64", rows, count * sizeof(int64_t), &offset);
    if (sink->options.listing->labelled)
        describe_tensor(&sink->text, "labels", "I64", rows, count * sizeof(int64_t), &offset);
    describe_tensor(&sink->text, "images", DTYPE_CODES[sink->type.dtype], shape,
                    count * tensor_bytes(sink->type), &offset);
    if (frame.repeats)
        describe_tensor(&sink->text, "repeat", "BOOL", rows, count, &offset);
    text_add(&sink->text, "}");
    free(rows);
    free(shape);
}

static bool write_frame(Sink *sink, Frame frame, Error *error) {
    Stream *stream = sink->state;
    const Listing *listing = sink->options.listing;
    Writer *writer = destination_writer(sink->destination, 0);
    const int64_t *indices = stream->indices + frame.first_row;
    size_t row_bytes = tensor_bytes(sink->type);
    describe_batch(sink, frame);
    describe_tensors(sink, frame);
    bool written = write_header(sink, error) &&
                   writer_write(writer, indices, frame.row_count * sizeof *indices, error);
    for (size_t i = 0; written && listing->labelled && i < frame.row_count; i++)
        written = writer_write(writer, &listing->images[indices[i]].label, sizeof(int64_t), error);
    written = written && spool_write_out(&stream->spool, frame.first_row * row_bytes,
                                         frame.row_count * row_bytes, writer, error);
    for (size_t i = 0; written && frame.repeats && i < frame.row_count; i++)
        written = writer_write(writer, "\1", 1, error);
    return written && writer_flush(writer, error);
}

static bool write_row(Sink *sink, size_t index, const void *values, Error *error) {
    Stream *stream = sink->state;
    const SinkOptions *options = &sink->options;
    size_t row_bytes = tensor_bytes(sink->type);
    if (!stream->spool.memory) {
        size_t rows = MIN(options->batch_size, options->listing->count);
        spool_open(&stream->spool, MIN(rows, options->buffer_limit / row_bytes) * row_bytes);
    }
    stream->indices =
        array_grow(stream->indices, stream->row_count, &stream->row_capacity, sizeof(int64_t));
    stream->latest_row = stream->row_count++;
    stream->indices[stream->latest_row] = (int64_t)index;
    return spool_put(&stream->spool, stream->latest_row * row_bytes, values, row_bytes, error);
}

// A batch with no good image repeats the good one before it or, at the very start, after it.
static bool settled(Sink *sink, size_t index, Error *error) {
    Stream *stream = sink->state;
    size_t batch_size = sink->options.batch_size;
    Frame repetition = {stream->latest_row, 1, true};
    if (!sink->rows)
        return true;
    while (stream->next_batch < index / batch_size)
        if (!write_frame(sink, repetition, error))
            return false;
    if ((index + 1) % batch_size && index + 1 < sink->options.listing->count)
        return true;
    Frame frame = stream->row_count ? (Frame){0, stream->row_count, false} : repetition;
    stream->row_count = 0;
    return write_frame(sink, frame, error);
}

static bool finish(Sink *sink, Error *error) {
    text_add(&sink->text, "{\"__metadata__\":{\"end\":\"ok\"}}");
    return write_header(sink, error);
}

const SinkFormat STREAM_FORMAT = {"stream", open_stream, write_row,
                                  settled,  finish,      .close = close_stream};
