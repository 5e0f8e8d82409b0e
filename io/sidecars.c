#include "io/sidecars.h"

#include "base/util.h"
#include "io/paths.h"
#include "io/tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define IMAGES_MARK "\"images\":\"images.npy\""
#define LABELS_MARK "\"labels\":\"labels.npy\""

static int stem_length(const char *name) {
    const char *dot = strrchr(name, '.');
    return (int)(dot ? (size_t)(dot - name) : strlen(name));
}

bool sidecars_open(Sink *sink, const char *format_mark, const StringList *tree, Error *error) {
    bool is_folder = sink->is_folder = !format_mark;
    const char *name = path_last_part(sink->options.path);
    char *start = is_folder ? checked(strdup("")) : format_string("%.*s.", stem_length(name), name);
    char *samples = format_string("%ssamples.jsonl", start),
         *manifest = format_string("%smanifest.json", start);
    DestinationRequest request = {
        .is_folder = is_folder,
        .parts = {[FILE_IMAGES] = {is_folder ? "images.npy" : name,
                                   is_folder ? IMAGES_MARK : format_mark, tree},
                  [FILE_LABELS] = {is_folder ? "labels.npy" : NULL, LABELS_MARK,
                                   tree || !sink->options.listing->labelled},
                  [FILE_TREE_LIST] = {is_folder ? TREE_LIST_NAME : NULL, GENERATOR_MARK, !tree},
                  [FILE_SAMPLES] = {samples, GENERATOR_MARK, false},
                  [FILE_MANIFEST] = {manifest, GENERATOR_MARK, false}},
        .tree = tree};
    bool opened = sink_open_destination(sink, request, error);
    free(start);
    free(samples);
    free(manifest);
    return opened;
}

bool sidecars_write_sample(Sink *sink, Sample sample, const char *file, Error *error) {
    Writer *writer = sink_writer(sink, FILE_SAMPLES);
    if (!writer)
        return true;
    sink_describe_sample(sink, sample);
    if (file) {
        text_add(&sink->text, ",\"file\":");
        text_add_json_string(&sink->text, file);
    }
    text_add(&sink->text, "}\n");
    return writer_drain(writer, &sink->text, error);
}

// All that decides a row, but for its file and index.
static void describe_recipe(const Sink *sink, Text *text) {
    const SinkOptions *options = &sink->options;
    text_printf(text, FORMAT_MARK("%s") ",\n\"dtype\":\"%s\",\n\"layout\":\"%s\",\n\"spec\":%s,\n",
                sink->format->name, DTYPE_NAMES[options->dtype], LAYOUT_NAMES[options->layout],
                options->spec_json);
    text_printf(text, "\"seed\":%" PRIu64 ",\n\"epoch\":%" PRIu64 ",\n\"view\":%" PRIu64 ",\n",
                options->seed, options->first_epoch, options->view);
}

bool sidecars_write_manifest(Sink *sink, Error *error) {
    Writer *writer = sink_writer(sink, FILE_MANIFEST);
    Text *text = &sink->text, bad = {0};
    if (!writer)
        return true;
    text_printf(text, "{" GENERATOR_MARK ",\n\"format_version\":%d,\n", FORMAT_VERSION);
    text_add(text, sink->is_folder && sink_writer(sink, FILE_IMAGES) ? IMAGES_MARK ",\n" : "");
    text_add(text, sink_writer(sink, FILE_LABELS) ? LABELS_MARK ",\n" : "");
    if (!sink->format->takes_any_size) {
        char *shape = tensor_describe_rows(sink->progress.type, sink->progress.rows);
        text_printf(text, "\"shape\":[%s],\n", shape);
        free(shape);
    }
    describe_recipe(sink, text);
    text_printf(text, "\"epochs\":%" PRIu64 ",\n\"classes\":", sink->options.epochs);
    string_list_describe(&sink->options.listing->classes, text);
    bool read = writer_read_back(sink_writer(sink, NOTE_BAD), &bad, error);
    text_add(text, ",\n\"bad\":");
    text_add_json_list(text, &bad);
    text_add(text, "}\n");
    text_free(&bad);
    return read && writer_drain(writer, text, error);
}

// cJSON refuses the escapes of a path that is not UTF-8, so the paths stay JSON text. Inside a
// string, the quotes of these keys would be escaped.
static void collect_bad_paths(const char *manifest, StringList *paths) {
    static const char BEFORE[] = ",\"path\":", AFTER[] = ",\"reason\":";
    for (const char *start, *end = manifest;
         (start = strstr(end, BEFORE)) && (end = strstr(start += strlen(BEFORE), AFTER));)
        string_list_add_part(paths, start, (size_t)(end - start));
    string_list_sort(paths);
}

bool sidecars_read_earlier(Sink *sink, Error *error) {
    const char *path = sink_writer(sink, FILE_MANIFEST)->name;
    FILE *file = fopen(path, "re");
    if (!file)
        return !path_exists(path) || writer_fail(sink_writer(sink, FILE_MANIFEST), error);
    char *manifest = NULL;
    Text recipe = {0};
    describe_recipe(sink, &recipe);
    bool agrees =
        getdelim(&manifest, &(size_t){0}, '\0', file) > 0 && strstr(manifest, recipe.bytes);
    if (agrees)
        collect_bad_paths(manifest, &sink->bad_before);
    text_free(&recipe);
    free(manifest);
    fclose(file);
    return agrees || REFUSE(error,
                            "%s was made with another spec, format, seed, epoch or view, so "
                            "--skip-existing cannot add to it; use --overwrite instead",
                            sink->options.path);
}
