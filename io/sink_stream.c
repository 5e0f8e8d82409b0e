// One safetensors file for each batch, then an end frame. A frame's header counts its rows, so the
// rows wait in a spool until the batch ends.
#include "base/util.h"
#include "io/safetensors.h"
#include "io/spool.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Spool spool;
    size_t rows;
    Text indices, repeats; // an int64_t and a byte for each row
    Text paths, bad;       // JSON values, each after a comma
} Stream;

static bool open_stream(Sink *sink, Error *error) {
    Stream *stream = sink->state = allocate_zeroed(1, sizeof *stream);
    stream->spool.limit = sink->options.buffer_limit;
    return sink_open_file(sink, GENERATOR_MARK, error);
}

static void close_stream(Sink *sink) {
    Stream *stream = sink->state;
    spool_close(&stream->spool);
    text_free(&stream->indices);
    text_free(&stream->repeats);
    text_free(&stream->paths);
    text_free(&stream->bad);
    free(stream);
}

static bool write_row(Sink *sink, const SinkRow *row, Error *error) {
    Stream *stream = sink->state;
    text_add_bytes(&stream->indices, &(int64_t){(int64_t)row->sample.index}, sizeof(int64_t));
    text_add_bytes(&stream->repeats, &row->sample.repeats, 1);
    text_add(&stream->paths, ",");
    text_add_json_string(&stream->paths, listing_path(sink->options.listing, row->sample.index));
    stream->rows++;
    return spool_add(&stream->spool, row->values, error);
}

static void note_bad(Sink *sink, const Text *entry) {
    text_add_bytes(&((Stream *)sink->state)->bad, entry->bytes, entry->length);
}

// Metadata values must be strings, so a list is JSON inside JSON.
static void describe_list(Text *text, const char *key, const Text *values) {
    Text list = {0};
    text_add_json_list(&list, values);
    text_printf(text, ",\"%s\":", key);
    text_add_json_string(text, list.bytes);
    text_free(&list);
}

static bool write_frame(Sink *sink, Sample last, Error *error) {
    Stream *stream = sink->state;
    const Listing *listing = sink->options.listing;
    Writer *writer = sink_writer(sink, 0);
    Text *header = &sink->text;
    bool repeats = memchr(stream->repeats.bytes, true, stream->rows);
    safetensors_open_header(header);
    text_printf(header, ",\"epoch\":\"%" PRIu64 "\",\"batch\":\"%zu\"", last.epoch, last.batch);
    describe_list(header, "paths", &stream->paths);
    describe_list(header, "bad", &stream->bad);
    safetensors_describe(header, sink->progress.type, stream->rows, listing->labelled, repeats);
    return safetensors_write_header(writer, header, 0, error) &&
           safetensors_write_columns(writer, listing, (const int64_t *)stream->indices.bytes,
                                     stream->rows, error) &&
           spool_write_out(&stream->spool, writer, error) &&
           (!repeats || writer_write(writer, stream->repeats.bytes, stream->rows, error)) &&
           writer_flush(writer, error);
}

// A batch is empty only if no image at all is good.
static bool end_batch(Sink *sink, Sample last, Error *error) {
    Stream *stream = sink->state;
    bool written = !stream->rows || write_frame(sink, last, error);
    stream->rows = stream->indices.length = stream->repeats.length = 0;
    stream->paths.length = stream->bad.length = 0;
    return written;
}

static bool finish(Sink *sink, Error *error) {
    text_add(&sink->text, "{\"__metadata__\":{\"end\":\"ok\"}}");
    return safetensors_write_header(sink_writer(sink, 0), &sink->text, 0, error);
}

const SinkFormat STREAM_FORMAT = {"stream", ".stream",    open_stream,          .write = write_row,
                                  finish,   close_stream, .note_bad = note_bad, end_batch};
