// A folder of NumPy arrays and JSON, or X.npy with the JSON beside it.
#include "base/util.h"
#include "io/npy.h"
#include "io/paths.h"
#include "io/sidecars.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Writer *writer_of(Sink *sink, size_t file) {
    return destination_writer(sink->destination, file);
}

static bool open_npy(Sink *sink, Error *error) {
    static const char BLANK[NPY_HEADER_BYTES];
    if (!npy_check_dtype(sink->options.dtype, error) || !sidecars_open(sink, NULL, error))
        return false;
    if (strcmp(sink->options.path, "-") == 0 || path_descriptor(sink->options.path) >= 0 ||
        lseek(writer_of(sink, FILE_IMAGES)->descriptor, 0, SEEK_CUR) < 0)
        return REFUSE(error, "npy cannot be written to a pipe; use --format stream or raw");
    return writer_write(writer_of(sink, FILE_IMAGES), BLANK, sizeof BLANK, error) &&
           (!writer_of(sink, FILE_LABELS) ||
            writer_write(writer_of(sink, FILE_LABELS), BLANK, sizeof BLANK, error));
}

static bool write_row(Sink *sink, size_t index, const void *values, Error *error) {
    const int64_t *label = &sink->options.listing->images[index].label;
    return writer_write(writer_of(sink, FILE_IMAGES), values, tensor_bytes(sink->type), error) &&
           (!writer_of(sink, FILE_LABELS) ||
            writer_write(writer_of(sink, FILE_LABELS), label, sizeof *label, error)) &&
           sidecars_write_sample(sink, index, NULL, error);
}

static bool write_header(Writer *writer, const char *descriptor, const char *shape, Error *error) {
    Text header = {0};
    npy_add_header(&header, descriptor, shape);
    bool written = !writer || writer_rewrite_start(writer, header.bytes, header.length, error);
    text_free(&header);
    return written;
}

static bool finish(Sink *sink, Error *error) {
    int32_t sides[3];
    tensor_dimensions(sink->type, sides);
    char *shape = format_string("%zu, %d, %d, %d", sink->rows, sides[0], sides[1], sides[2]);
    char *label_shape = format_string("%zu,", sink->rows);
    bool written = write_header(writer_of(sink, FILE_IMAGES), npy_descriptor(sink->type.dtype),
                                shape, error) &&
                   write_header(writer_of(sink, FILE_LABELS), "<i8", label_shape, error) &&
                   sidecars_write_manifest(sink, shape, error);
    free(shape);
    free(label_shape);
    return written;
}

const SinkFormat NPY_FORMAT = {"npy", .open = open_npy, .write = write_row, .finish = finish};
