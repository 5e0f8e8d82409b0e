#include "io/sink.h"

#include "base/names.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

static const SinkFormat *const FORMATS[] = {&NPY_FORMAT, &STREAM_FORMAT, &RAW_FORMAT, &FILES_FORMAT,
                                            &PNG_FORMAT};

static const char *infer_format(const char *path) {
    static const struct {
        const char *extension, *format;
    } EXTENSIONS[] = {
        {".raw", "raw"}, {".stream", "stream"}, {".safetensors", "safetensors"}, {".tar", "tar"}};
    for (size_t i = 0; i < COUNT_OF(EXTENSIONS); i++)
        if (ends_with_any_case(path, EXTENSIONS[i].extension))
            return EXTENSIONS[i].format;
    return destination_is_in_place(path) ? "stream" : "npy";
}

const SinkFormat *sink_choose_format(const char *name, const char *path, Error *error) {
    const char *names[COUNT_OF(FORMATS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        names[i] = FORMATS[i]->name;
    int position = names_choose(names, name ? name : infer_format(path), "output format", error);
    return position < 0 ? NULL : FORMATS[position];
}

Sink *sink_open(const SinkFormat *format, const SinkOptions *options, Error *error) {
    Sink *sink = allocate_zeroed(1, sizeof *sink);
    sink->format = format;
    sink->options = *options;
    if (format->open(sink, error) &&
        (format->write_apart ||
         writer_refuse_terminal(destination_writer(sink->destination, 0), error)))
        return sink;
    sink_close(sink);
    return NULL;
}

static bool settle(Sink *sink, size_t index, Error *error) {
    return !sink->format->settled || sink->format->settled(sink, index, error);
}

bool sink_write(Sink *sink, size_t index, TensorType type, const void *values, Error *error) {
    if (!sink->rows) {
        sink->type = type;
        sink->first_index = index;
    }
    Size first = sink->type.size;
    if (!sink->format->write_apart && !size_equals(type.size, first))
        return FAIL(
            error,
            "the %s format needs results of one size, but %s gives %dx%d and %s gives %dx%d (width "
            "x height); end the ops with center_crop or letterbox, or use --format files",
            sink->format->name, listing_path(sink->options.listing, sink->first_index), first.width,
            first.height, listing_path(sink->options.listing, index), type.size.width,
            type.size.height);
    sink->rows++;
    return sink->format->write(sink, index, values, error) && settle(sink, index, error);
}

bool sink_skip(Sink *sink, size_t index, const char *reason, Error *error) {
    sink->bad = array_grow(sink->bad, sink->bad_count, &sink->bad_capacity, sizeof(BadImage));
    sink->bad[sink->bad_count++] = (BadImage){index, checked(strdup(reason))};
    return settle(sink, index, error);
}

bool sink_finish(Sink *sink, Error *error) {
    return (!sink->format->finish || sink->format->finish(sink, error)) &&
           destination_publish(sink->destination, error);
}

void sink_close(Sink *sink) {
    if (!sink)
        return;
    if (sink->state)
        sink->format->close(sink);
    destination_close(sink->destination);
    for (size_t i = 0; i < sink->bad_count; i++)
        free(sink->bad[i].reason);
    free(sink->bad);
    text_free(&sink->text);
    free(sink);
}

void sink_describe_bad(const Sink *sink, size_t first, size_t end, Text *text) {
    text_add(text, "[");
    for (size_t i = first; i < end; i++) {
        text_printf(text, "%s{\"index\":%zu,\"path\":", i > first ? "," : "", sink->bad[i].index);
        text_add_json_string(text, listing_path(sink->options.listing, sink->bad[i].index));
        text_add(text, ",\"reason\":");
        text_add_json_string(text, sink->bad[i].reason);
        text_add(text, "}");
    }
    text_add(text, "]");
}
