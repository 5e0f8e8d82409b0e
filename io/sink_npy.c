// A folder of NumPy arrays and JSON, or X.npy with the JSON beside it.
#include "base/util.h"
#include "io/npy.h"
#include "io/paths.h"
#include "io/sidecars.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool open_npy(Sink *sink, Error *error) {
    const char *path = sink->options.path;
    if (!npy_check_dtype(sink->options.dtype, error) ||
        !sidecars_open(sink, ends_with_any_case(path, ".npy") ? FORMAT_MARK("npy") : NULL, NULL,
                       error))
        return false;
    return !destination_is_in_place(path) ||
           (strcmp(path, "-") != 0 && path_descriptor(path) < 0 &&
            lseek(sink_writer(sink, FILE_IMAGES)->descriptor, 0, SEEK_CUR) >= 0) ||
           REFUSE(error, "npy cannot be written to a pipe; use --format stream or raw");
}

static bool write_if_open(Writer *writer, const void *bytes, size_t count, Error *error) {
    return !writer || writer_write(writer, bytes, count, error);
}

static bool begin(Sink *sink, Error *error) {
    static const char BLANK[NPY_HEADER_BYTES];
    return writer_write(sink_writer(sink, FILE_IMAGES), BLANK, sizeof BLANK, error) &&
           write_if_open(sink_writer(sink, FILE_LABELS), BLANK, sizeof BLANK, error);
}

static bool write_row(Sink *sink, const SinkRow *row, Error *error) {
    const int64_t *label = &sink->options.listing->images[row->sample.index].label;
    return writer_share(sink_writer(sink, FILE_IMAGES), row->values, error) &&
           write_if_open(sink_writer(sink, FILE_LABELS), label, sizeof *label, error) &&
           sidecars_write_sample(sink, row->sample, NULL, error);
}

// Frees `shape`.
static bool write_header(Sink *sink, size_t file, const char *descriptor, char *shape,
                         Error *error) {
    Writer *writer = sink_writer(sink, file);
    if (writer)
        npy_add_header(&sink->text, descriptor, shape);
    free(shape);
    return !writer || (writer_seek(writer, 0, error) && writer_drain(writer, &sink->text, error));
}

static bool finish(Sink *sink, Error *error) {
    SinkProgress whole = sink->progress;
    return write_header(sink, FILE_IMAGES, npy_descriptor(whole.type.dtype),
                        tensor_describe_rows(whole.type, whole.rows), error) &&
           write_header(sink, FILE_LABELS, "<i8", format_string("%zu,", whole.rows), error) &&
           sidecars_write_manifest(sink, error);
}

const SinkFormat NPY_FORMAT = {"npy", .open = open_npy, begin, write_row, finish};
