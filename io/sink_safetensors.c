// X.safetensors, with the JSON beside it. The header and the columns come before the images but
// are known last, so room is left for them, and the header takes up what bad files leave unused.
#include "base/util.h"
#include "io/safetensors.h"
#include "io/sidecars.h"

#include <stdlib.h>

#define HEADER_ROOM KIB

static size_t column_bytes(const Sink *sink, size_t rows) {
    return rows * sizeof(int64_t) * (1 + sink->options.listing->labelled);
}

static bool open_safetensors(Sink *sink, Error *error) {
    if (destination_is_in_place(sink->options.path))
        return REFUSE(error, "safetensors needs a file as its output; use --format stream");
    return sidecars_open(sink, FORMAT_MARK("safetensors"), NULL, error);
}

static bool begin(Sink *sink, Error *error) {
    size_t room = sizeof(uint64_t) + HEADER_ROOM + column_bytes(sink, sink->options.most_rows);
    return writer_seek(sink_writer(sink, FILE_IMAGES), room - 1, error) &&
           writer_write(sink_writer(sink, FILE_IMAGES), "", 1, error);
}

static bool write_row(Sink *sink, const SinkRow *row, Error *error) {
    int64_t index = (int64_t)row->sample.index;
    return writer_share(sink_writer(sink, FILE_IMAGES), row->values, error) &&
           writer_write(sink_writer(sink, NOTE_ROWS), &index, sizeof index, error) &&
           sidecars_write_sample(sink, row->sample, NULL, error);
}

static bool finish(Sink *sink, Error *error) {
    const Listing *listing = sink->options.listing;
    Writer *writer = sink_writer(sink, FILE_IMAGES);
    size_t rows = sink->progress.rows;
    size_t header = HEADER_ROOM + column_bytes(sink, sink->options.most_rows - rows);
    Text indices = {0};
    safetensors_open_header(&sink->text);
    safetensors_describe(&sink->text, sink->progress.type, rows, listing->labelled, false);
    bool written =
        writer_read_back(sink_writer(sink, NOTE_ROWS), &indices, error) &&
        writer_seek(writer, 0, error) &&
        safetensors_write_header(writer, &sink->text, header, error) &&
        safetensors_write_columns(writer, listing, (const int64_t *)indices.bytes, rows, error) &&
        sidecars_write_manifest(sink, error);
    text_free(&indices);
    return written;
}

const SinkFormat SAFETENSORS_FORMAT = {"safetensors", ".safetensors", open_safetensors,
                                       begin,         write_row,      .finish = finish};
