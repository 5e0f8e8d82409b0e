#include "io/sidecars.h"

#include "base/util.h"
#include "io/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define IMAGES_MARK "\"images\":\"images.npy\""
#define LABELS_MARK "\"labels\":\"labels.npy\""

static bool is_folder(const Sink *sink) {
    return sink->format->write_apart || !ends_with_any_case(sink->options.path, ".npy");
}

bool sidecars_open(Sink *sink, const Tree *tree, Error *error) {
    const SinkOptions *options = &sink->options;
    const char *name = path_last_part(options->path);
    bool folder = is_folder(sink);
    int stem = folder ? 0 : (int)(strlen(name) - strlen("npy"));
    char *samples = format_string("%.*ssamples.jsonl", stem, name),
         *manifest = format_string("%.*smanifest.json", stem, name);
    DestinationRequest request = {
        options->path,
        folder,
        options->overwrite,
        FILE_MANIFEST + 1,
        {[FILE_IMAGES] = {folder ? "images.npy" : name, folder ? IMAGES_MARK : GENERATOR_MARK,
                          tree},
         [FILE_LABELS] = {folder ? "labels.npy" : NULL, LABELS_MARK,
                          tree || !options->listing->labelled},
         [FILE_TREE_LIST] = {folder ? TREE_LIST_NAME : NULL, GENERATOR_MARK, !tree},
         [FILE_SAMPLES] = {samples, GENERATOR_MARK, false},
         [FILE_MANIFEST] = {manifest, GENERATOR_MARK, false}},
        tree};
    sink->destination = destination_open(&request, error);
    free(samples);
    free(manifest);
    return sink->destination;
}

bool sidecars_write_sample(Sink *sink, size_t index, const char *file, Error *error) {
    const Listing *listing = sink->options.listing;
    Writer *writer = destination_writer(sink->destination, FILE_SAMPLES);
    Text *text = &sink->text;
    if (!writer)
        return true;
    text_printf(text, "{\"index\":%zu,\"path\":", index);
    text_add_json_string(text, listing_path(listing, index));
    if (listing->labelled)
        text_printf(text, ",\"label\":%" PRId64, listing->images[index].label);
    else
        text_add(text, ",\"label\":null");
    if (file) {
        text_add(text, ",\"file\":");
        text_add_json_string(text, file);
    }
    text_add(text, "}\n");
    return writer_drain(writer, text, error);
}

bool sidecars_write_manifest(Sink *sink, const char *shape, Error *error) {
    const SinkOptions *options = &sink->options;
    Writer *writer = destination_writer(sink->destination, FILE_MANIFEST);
    Text *text = &sink->text;
    if (!writer)
        return true;
    text_printf(text, "{" GENERATOR_MARK ",\n\"format_version\":%d,\n\"format\":\"%s\",\n%s%s",
                FORMAT_VERSION, sink->format->name,
                is_folder(sink) && destination_writer(sink->destination, FILE_IMAGES) ? IMAGES_MARK
                    ",\n"
                                                                                      : "",
                destination_writer(sink->destination, FILE_LABELS) ? LABELS_MARK ",\n" : "");
    if (shape)
        text_printf(text, "\"shape\":[%s],\n", shape);
    text_printf(text, "\"dtype\":\"%s\",\n\"layout\":\"%s\",\n\"spec\":%s,\n",
                DTYPE_NAMES[sink->type.dtype], LAYOUT_NAMES[sink->type.layout], options->spec_json);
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
    return writer_drain(writer, text, error);
}
