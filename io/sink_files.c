// One .npy or .png file for each image, in a tree that mirrors the inputs.
#include "base/util.h"
#include "io/npy.h"
#include "io/paths.h"
#include "io/png.h"
#include "io/sidecars.h"
#include "io/tree.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

typedef bool (*WriteContents)(const Sink *sink, Writer *writer, TensorType type, const void *values,
                              Error *error);

typedef struct {
    WriteContents write_contents;
    StringList names;   // by index
    StringList earlier; // the list of the output that --skip-existing adds to
} Tree;

static const char *name_of(const Sink *sink, size_t index) {
    return string_list_at(&((const Tree *)sink->state)->names, index);
}

static bool check_names(StringList *names, const Listing *listing, Error *error) {
    for (size_t i = 0; i < names->count; i++)
        if (strlen(path_last_part(string_list_at(names, i))) > NAME_MAX)
            return REFUSE(error, "%s: its name is too long to get an extension; use --format tar",
                          listing_path(listing, i));
    string_list_sort(names);
    size_t twin = string_list_find_twin(names);
    return twin == NOT_FOUND ||
           REFUSE(error,
                  "%s and %s would both become %s; give their common folder as the input, make "
                  "separate outputs, or use --format tar",
                  listing_path(listing, names->sorted[twin - 1]),
                  listing_path(listing, names->sorted[twin]), string_list_ranked(names, twin));
}

static bool find_existing(Sink *sink, Error *error) {
    Tree *tree = sink->state;
    if (!sidecars_read_earlier(sink, error))
        return false;
    tree->earlier = tree_read_list(sink->options.path);
    sink->done_before = allocate_zeroed(tree->names.count, sizeof(bool));
    for (size_t i = 0; i < tree->names.count; i++) {
        char *path = path_join(sink->options.path, name_of(sink, i));
        sink->done_before[i] =
            string_list_find(&tree->earlier, name_of(sink, i)) != NOT_FOUND && path_exists(path);
        free(path);
    }
    return true;
}

static bool open_tree(Sink *sink, const char *extension, WriteContents write_contents,
                      Error *error) {
    const Listing *listing = sink->options.listing;
    Tree *tree = sink->state = allocate_zeroed(1, sizeof *tree);
    tree->write_contents = write_contents;
    if (destination_is_in_place(sink->options.path))
        return REFUSE(error, "the %s format needs a folder as its output", sink->format->name);
    if (sink->options.epochs > 1)
        return REFUSE(error,
                      "the %s format has one file for each image, so it holds one epoch; make an "
                      "output for each --epoch, or use --format tar",
                      sink->format->name);
    size_t shared = listing_shared_folder_length(listing);
    for (size_t i = 0; i < listing->count; i++)
        string_list_add_joined(&tree->names, listing_relative_path(listing, i, shared), extension);
    return check_names(&tree->names, listing, error) &&
           sidecars_open(sink, NULL, &tree->names, error) &&
           (!sink->options.skip_existing || find_existing(sink, error));
}

static void close_tree(Sink *sink) {
    Tree *tree = sink->state;
    string_list_free(&tree->names);
    string_list_free(&tree->earlier);
    free(tree);
}

// Files whose images are gone stay too.
static bool list_earlier_files(Sink *sink, Error *error) {
    const Text *list = &((const Tree *)sink->state)->earlier.bytes;
    return !list->length ||
           writer_write(sink_writer(sink, FILE_TREE_LIST), list->bytes, list->length, error);
}

static bool list_file(Sink *sink, const SinkRow *row, Error *error) {
    const char *name = name_of(sink, row->sample.index);
    return (string_list_find(&((const Tree *)sink->state)->earlier, name) != NOT_FOUND ||
            writer_write(sink_writer(sink, FILE_TREE_LIST), name, strlen(name) + 1, error)) &&
           sidecars_write_sample(sink, row->sample, name, error);
}

static bool write_file(const Sink *sink, size_t index, TensorType type, const void *values,
                       Error *error) {
    const Tree *tree = sink->state;
    Writer writer = {0};
    bool written =
        destination_create_in_tree(sink->destination, name_of(sink, index), &writer, error) &&
        tree->write_contents(sink, &writer, type, values, error) && writer_close(&writer, error);
    writer_discard(&writer);
    return written;
}

static void remove_file(Sink *sink, size_t index) {
    destination_remove_from_tree(sink->destination, name_of(sink, index));
}

#define TREE_FORMAT                                                                                \
    .begin = list_earlier_files, .write = list_file, .finish = sidecars_write_manifest,            \
    .close = close_tree, .takes_any_size = true, .write_apart = write_file,                        \
    .remove_apart = remove_file

static bool write_npy(const Sink *sink, Writer *writer, TensorType type, const void *values,
                      Error *error) {
    (void)sink;
    npy_add_row_header(&writer->pending, type);
    return writer_write(writer, values, tensor_bytes(type), error);
}

static bool open_files(Sink *sink, Error *error) {
    return npy_check_dtype(sink->options.dtype, error) && open_tree(sink, ".npy", write_npy, error);
}

const SinkFormat FILES_FORMAT = {"files", .open = open_files, TREE_FORMAT};

static bool write_png(const Sink *sink, Writer *writer, TensorType type, const void *values,
                      Error *error) {
    PngPicture picture = {values, type.size, type.channels, "gpuprep"};
    return png_write_picture(writer, picture, sink->options.scratch, error);
}

static bool open_png(Sink *sink, Error *error) {
    return open_tree(sink, ".png", write_png, error);
}

const SinkFormat PNG_FORMAT = {"png", .open = open_png, .holds_pictures = true, TREE_FORMAT};
