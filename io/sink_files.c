// One .npy or .png file for each image, in a tree that mirrors the inputs.
#include "base/util.h"
#include "codecs/png_encode.h"
#include "io/npy.h"
#include "io/sidecars.h"

#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b, void *context) {
    const Tree *tree = context;
    int order = strcmp(tree_name(tree, *(const size_t *)a), tree_name(tree, *(const size_t *)b));
    return order ? order : *(const size_t *)a < *(const size_t *)b ? -1 : 1;
}

static bool check_names_differ(const Tree *tree, const Listing *listing, Error *error) {
    size_t *order = allocate_zeroed(tree->count, sizeof *order);
    for (size_t i = 0; i < tree->count; i++)
        order[i] = i;
    qsort_r(order, tree->count, sizeof *order, compare_names, (void *)tree);
    bool differ = true;
    for (size_t i = 1; differ && i < tree->count; i++)
        differ = strcmp(tree_name(tree, order[i - 1]), tree_name(tree, order[i])) != 0 ||
                 REFUSE(error,
                        "%s and %s would both become %s; give their common folder as the input, or "
                        "make separate outputs",
                        listing_path(listing, order[i - 1]), listing_path(listing, order[i]),
                        tree_name(tree, order[i]));
    free(order);
    return differ;
}

static bool open_tree(Sink *sink, const char *extension, Error *error) {
    const Listing *listing = sink->options.listing;
    Tree *tree = sink->state = allocate_zeroed(1, sizeof *tree);
    if (destination_is_in_place(sink->options.path))
        return REFUSE(error, "the %s format needs a folder as its output", sink->format->name);
    size_t shared = listing_shared_folder_length(listing);
    for (size_t i = 0; i < listing->count; i++)
        tree_add(tree, listing_relative_path(listing, i, shared), extension);
    return check_names_differ(tree, listing, error) && sidecars_open(sink, tree, error);
}

static void close_tree(Sink *sink) {
    tree_free(sink->state);
    free(sink->state);
}

static bool list_file(Sink *sink, size_t index, const void *values, Error *error) {
    (void)values;
    const char *name = tree_name(sink->state, index);
    return writer_write(destination_writer(sink->destination, FILE_TREE_LIST), name,
                        strlen(name) + 1, error) &&
           sidecars_write_sample(sink, index, name, error);
}

static bool finish(Sink *sink, Error *error) {
    return sidecars_write_manifest(sink, NULL, error);
}

// Frees `start`.
static bool write_file(const Sink *sink, size_t index, Text start, const void *rest,
                       size_t rest_bytes, Error *error) {
    Writer writer = {.pending = start};
    bool written = destination_create_in_tree(sink->destination, tree_name(sink->state, index),
                                              &writer, error) &&
                   (!rest_bytes || writer_write(&writer, rest, rest_bytes, error)) &&
                   writer_close(&writer, error);
    writer_discard(&writer);
    return written;
}

static bool open_files(Sink *sink, Error *error) {
    return npy_check_dtype(sink->options.dtype, error) && open_tree(sink, ".npy", error);
}

static bool write_npy(const Sink *sink, size_t index, TensorType type, const void *values,
                      Error *error) {
    int32_t sides[3];
    tensor_dimensions(type, sides);
    char *shape = format_string("%d, %d, %d", sides[0], sides[1], sides[2]);
    Text header = {0};
    npy_add_header(&header, npy_descriptor(type.dtype), shape);
    free(shape);
    return write_file(sink, index, header, values, tensor_bytes(type), error);
}

const SinkFormat FILES_FORMAT = {"files",          open_files,          list_file,
                                 .finish = finish, .close = close_tree, .write_apart = write_npy};

static bool open_png(Sink *sink, Error *error) {
    return open_tree(sink, ".png", error);
}

static bool write_png(const Sink *sink, size_t index, TensorType type, const void *values,
                      Error *error) {
    Text png = {0};
    png_encode(values, type.size, type.channels, "gpuprep", &png);
    return write_file(sink, index, png, NULL, 0, error);
}

const SinkFormat PNG_FORMAT = {"png",
                               open_png,
                               list_file,
                               .finish = finish,
                               .close = close_tree,
                               .write_apart = write_png,
                               .holds_pictures = true};
