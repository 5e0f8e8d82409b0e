// The bare values, row after row.
#include "io/sink.h"

static bool open_raw(Sink *sink, Error *error) {
    return sink_open_file(sink, NULL, error);
}

static bool write_row(Sink *sink, const SinkRow *row, Error *error) {
    return writer_share(sink_writer(sink, 0), row->values, error);
}

const SinkFormat RAW_FORMAT = {"raw", ".raw", open_raw, .write = write_row};
