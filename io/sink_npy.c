// A folder of NumPy arrays and JSON, or X.npy with the JSON beside it.
#include "base/util.h"
#include "io/paths.h"
#include "io/sink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IMAGES, LABELS, SAMPLES, MANIFEST };

// Room for any shape, since the header is written again once the rows are counted.
enum { HEADER_BYTES = 128 };

#define LABELS_MARK "\"labels\":\"labels.npy\""

static const char *const DESCRIPTORS[] = {
    [DTYPE_FLOAT32] = "<f4", [DTYPE_FLOAT16] = "<f2", [DTYPE_UINT8] = "|u1", [DTYPE_INT32] = "<i4"};

static Writer *writer_of(Sink *sink, size_t file) {
    return destination_writer(sink->destination, file);
}

static Destination *open_files(const SinkOptions *options, Error *error) {
    const char *name = path_last_part(options->path);
    bool is_folder = !ends_with_any_case(name, ".npy");
    int stem = is_folder ? 0 : (int)(strlen(name) - strlen("npy"));
    char *samples = format_string("%.*ssamples.jsonl", stem, name);
    char *manifest = format_string("%.*smanifest.json", stem, name);
    DestinationRequest request = {
        options->path, is_folder, options->overwrite, MANIFEST + 1,
        .files = {
            [IMAGES] = {is_folder ? "images.npy" : name, GENERATOR_MARK, false},
            [LABELS] = {is_folder ? "labels.npy" : NULL, LABELS_MARK, !options->listing->labelled},
            [SAMPLES] = {samples, GENERATOR_MARK, false},
            [MANIFEST] = {manifest, GENERATOR_MARK, false}}};
    Destination *destination = destination_open(&request, error);
    free(samples);
    free(manifest);
    return destination;
}

static bool open_npy(Sink *sink, Error *error) {
    static const char BLANK[HEADER_BYTES];
    if (sink->type.dtype == DTYPE_BFLOAT16)
        return REFUSE(error, "bfloat16 has no .npy form; use float16, or --format stream or raw");
    if (!(sink->destination = open_files(&sink->options, error)))
        return false;
    if (strcmp(sink->options.path, "-") == 0 || path_descriptor(sink->options.path) >= 0 ||
        lseek(writer_of(sink, IMAGES)->descriptor, 0, SEEK_CUR) < 0)
        return REFUSE(error, "npy cannot be written to a pipe; use --format stream or raw");
    return writer_write(writer_of(sink, IMAGES), BLANK, HEADER_BYTES, error) &&
           (!writer_of(sink, LABELS) ||
            writer_write(writer_of(sink, LABELS), BLANK, HEADER_BYTES, error));
}

static bool write_sample_line(Sink *sink, size_t index, Error *error) {
    const Listing *listing = sink->options.listing;
    text_printf(&sink->text, "{\"index\":%zu,\"path\":", index);
    text_add_json_string(&sink->text, listing_path(listing, index));
    if (listing->labelled)
        text_printf(&sink->text, ",\"label\":%" PRId64 "}\n", listing->images[index].label);
    else
        text_add(&sink->text, ",\"label\":null}\n");
    return writer_drain(writer_of(sink, SAMPLES), &sink->text, error);
}

static bool write_row(Sink *sink, size_t index, const void *values, Error *error) {
    const int64_t *label = &sink->options.listing->images[index].label;
    return writer_write(writer_of(sink, IMAGES), values, tensor_bytes(sink->type), error) &&
           (!writer_of(sink, LABELS) ||
            writer_write(writer_of(sink, LABELS), label, sizeof *label, error)) &&
           (!writer_of(sink, SAMPLES) || write_sample_line(sink, index, error));
}

static bool write_header(Writer *writer, const char *descriptor, const char *shape, Error *error) {
    Text header = {0};
    text_add_bytes(&header, (char[]){'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - 10, 0},
                   10);
    text_printf(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descriptor,
                shape);
    text_printf(&header, "%*s\n", HEADER_BYTES - 1 - (int)header.length, "");
    bool written = writer_rewrite_start(writer, header.bytes, HEADER_BYTES, error);
    text_free(&header);
    return written;
}

static bool write_manifest(Sink *sink, const char *shape, Error *error) {
    const SinkOptions *options = &sink->options;
    Text *text = &sink->text;
    text_printf(text, "{" GENERATOR_MARK ",\n\"format_version\":%d,\n%s", FORMAT_VERSION,
                writer_of(sink, LABELS) ? LABELS_MARK ",\n" : "");
    text_printf(text, "\"shape\":[%s],\n\"dtype\":\"%s\",\n\"layout\":\"%s\",\n\"spec\":%s,\n",
                shape, DTYPE_NAMES[sink->type.dtype], LAYOUT_NAMES[sink->type.layout],
                options->spec_json);
    text_printf(text, "\"seed\":%" PRIu64 ",\n\"epoch\":%" PRIu64 ",\n\"view\":%" PRIu64 ",\n",
                options->key.seed, options->key.epoch, options->key.view);
    text_add(text, "\"classes\":[");
    for (size_t i = 0; i < options->listing->class_count; i++) {
        text_add(text, i ? "," : "");
        text_add_json_string(text, options->listing->classes[i]);
    }
    text_add(text, "],\n\"bad\":");
    sink_describe_bad(sink, 0, sink->bad_count, text);
    text_add(text, "}\n");
    return writer_drain(writer_of(sink, MANIFEST), text, error);
}

static bool finish(Sink *sink, Error *error) {
    int32_t sides[3];
    tensor_dimensions(sink->type, sides);
    char *shape = format_string("%zu, %d, %d, %d", sink->rows, sides[0], sides[1], sides[2]);
    char *label_shape = format_string("%zu,", sink->rows);
    bool written =
        write_header(writer_of(sink, IMAGES), DESCRIPTORS[sink->type.dtype], shape, error) &&
        (!writer_of(sink, LABELS) ||
         write_header(writer_of(sink, LABELS), "<i8", label_shape, error)) &&
        (!writer_of(sink, MANIFEST) || write_manifest(sink, shape, error));
    free(shape);
    free(label_shape);
    return written;
}

const SinkFormat NPY_FORMAT = {"npy", .open = open_npy, .write = write_row, .finish = finish};
