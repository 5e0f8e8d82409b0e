#include "io/sink.h"

#include "base/names.h"
#include "base/util.h"
#include "io/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define BAD_ENTRY_START "{\"index\":"

static const SinkFormat *const FORMATS[] = {&NPY_FORMAT,    &SAFETENSORS_FORMAT, &TAR_FORMAT,
                                            &STREAM_FORMAT, &RAW_FORMAT,         &FILES_FORMAT,
                                            &PNG_FORMAT};

static const SinkFormat *infer_format(const char *path) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        if (FORMATS[i]->extension && ends_with_any_case(path, FORMATS[i]->extension))
            return FORMATS[i];
    return destination_is_in_place(path) ? &STREAM_FORMAT : &NPY_FORMAT;
}

const SinkFormat *sink_choose_format(const char *name, const char *path, Error *error) {
    if (!name)
        return infer_format(path);
    const char *names[COUNT_OF(FORMATS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++)
        names[i] = FORMATS[i]->name;
    int position = names_choose(names, name, "output format", error);
    return position < 0 ? NULL : FORMATS[position];
}

bool sink_open_destination(Sink *sink, DestinationRequest request, Error *error) {
    const SinkOptions *options = &sink->options;
    request.path = options->path;
    request.overwrite = options->overwrite || options->skip_existing;
    request.stamp = options->stamp;
    request.resumes = options->resume && !options->skip_existing;
    sink->destination = destination_open(&request, error);
    return sink->destination;
}

bool sink_open_file(Sink *sink, const char *mark, Error *error) {
    DestinationPart file = {.name = path_last_part(sink->options.path), .mark = mark};
    return sink_open_destination(sink, (DestinationRequest){.parts = {file}}, error);
}

Sink *sink_open(const SinkFormat *format, const SinkOptions *options, Error *error) {
    Sink *sink = allocate_zeroed(1, sizeof *sink);
    sink->format = format;
    sink->options = *options;
    if (format->open(sink, error) &&
        (format->write_apart || writer_refuse_terminal(sink_writer(sink, 0), error)))
        return sink;
    sink_close(sink);
    return NULL;
}

bool sink_begin(Sink *sink, Error *error) {
    return destination_start(sink->destination, NULL, error) &&
           (!sink->format->begin || sink->format->begin(sink, error));
}

bool sink_resume(Sink *sink, SinkProgress progress, const FileLengths *lengths, bool *is_bad,
                 Error *error) {
    sink->progress = progress;
    Text *bad = &sink->text;
    if (!destination_start(sink->destination, lengths, error) ||
        !writer_read_back(sink_writer(sink, NOTE_BAD), bad, error))
        return false;
    // Inside a string, the quotes would be escaped.
    for (char *entry = bad->bytes; (entry = strstr(entry, BAD_ENTRY_START));) {
        size_t index = strtoull(entry + strlen(BAD_ENTRY_START), &entry, 10);
        if (index < sink->options.listing->count)
            is_bad[index] = true;
    }
    bad->length = 0;
    return true;
}

bool sink_check_size(const char *holder, const Listing *listing, SinkProgress first, size_t index,
                     TensorType type, Error *error) {
    return size_equals(type.size, first.type.size) ||
           FAIL(error,
                "the %s needs results of one size, but %s gives %dx%d and %s gives %dx%d (width x "
                "height); end the ops with center_crop or letterbox, or use --format files",
                holder, listing_path(listing, first.first_index), first.type.size.width,
                first.type.size.height, listing_path(listing, index), type.size.width,
                type.size.height);
}

bool sink_write(Sink *sink, const SinkRow *row, Error *error) {
    if (!sink->progress.rows)
        sink->progress = (SinkProgress){0, row->sample.index, row->type};
    sink->progress.rows++;
    return (sink->format->takes_any_size ||
            sink_check_size("output", sink->options.listing, sink->progress, row->sample.index,
                            row->type, error)) &&
           sink->format->write(sink, row, error);
}

void sink_describe_bad(const Listing *listing, size_t index, const char *reason, Text *text) {
    text_printf(text, BAD_ENTRY_START "%zu,\"path\":", index);
    text_add_json_string(text, listing_path(listing, index));
    text_add(text, ",\"reason\":");
    text_add_json_string(text, reason);
    text_add(text, "}");
}

// In the note, a comma comes before each entry.
bool sink_skip(Sink *sink, size_t index, const char *reason, bool is_first_time, Error *error) {
    Text *entry = &sink->text;
    text_add(entry, ",");
    sink_describe_bad(sink->options.listing, index, reason, entry);
    if (sink->format->note_bad)
        sink->format->note_bad(sink, entry);
    Writer *note = is_first_time ? sink_writer(sink, NOTE_BAD) : NULL;
    bool noted = !note || writer_write(note, entry->bytes, entry->length, error);
    entry->length = 0;
    return noted;
}

bool sink_knew_bad(Sink *sink, size_t index) {
    text_add_json_string(&sink->text, listing_path(sink->options.listing, index));
    sink->text.length = 0;
    return string_list_find(&sink->bad_before, sink->text.bytes) != NOT_FOUND;
}

void sink_describe_sample(Sink *sink, Sample sample) {
    const Listing *listing = sink->options.listing;
    Text *text = &sink->text;
    text_printf(text, "{\"index\":%zu,\"path\":", sample.index);
    text_add_json_string(text, listing_path(listing, sample.index));
    if (listing->labelled)
        text_printf(text, ",\"label\":%" PRId64, listing->images[sample.index].label);
    else
        text_add(text, ",\"label\":null");
    if (sink->options.epochs > 1)
        text_printf(text, ",\"epoch\":%" PRIu64, sample.epoch);
}

bool sink_finish(Sink *sink, Error *error) {
    return !sink->format->finish || sink->format->finish(sink, error);
}

void sink_close(Sink *sink) {
    if (!sink)
        return;
    destination_close(sink->destination);
    if (sink->state)
        sink->format->close(sink);
    free(sink->done_before);
    string_list_free(&sink->bad_before);
    text_free(&sink->text);
    free(sink);
}
