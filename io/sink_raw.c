// The bare values, row after row.
#include "io/sink.h"

static bool open_raw(Sink *sink, Error *error) {
    sink->destination =
        destination_open_file(sink->options.path, NULL, sink->options.overwrite, error);
    return sink->destination;
}

static bool write_row(Sink *sink, size_t index, const void *values, Error *error) {
    (void)index;
    return writer_write(destination_writer(sink->destination, 0), values, tensor_bytes(sink->type),
                        error);
}

const SinkFormat RAW_FORMAT = {"raw", .open = open_raw, .write = write_row};
