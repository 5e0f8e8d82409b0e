#include "io/listing.h"

#include "base/util.h"
#include "io/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void listing_add(Listing *listing, const char *prefix, const char *name, uint32_t root,
                 int64_t label) {
    listing->images =
        array_grow(listing->images, listing->count, &listing->capacity, sizeof(ListedImage));
    if (label == NO_LABEL && !listing->unlabelled++)
        listing->first_unlabelled = listing->count;
    listing->images[listing->count++] = (ListedImage){listing->paths.length, root, label};
    text_add(&listing->paths, prefix);
    text_add_bytes(&listing->paths, name, strlen(name) + 1);
}

size_t listing_shared_folder_length(const Listing *listing) {
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing_path(listing, i);
        if (listing->images[i].root != NO_ROOT)
            continue;
        if (!first)
            length = strlen(first = path);
        while (length && (first[length - 1] != '/' || strncmp(first, path, length) != 0))
            length--;
    }
    return length;
}

const char *listing_relative_path(const Listing *listing, size_t index,
                                  size_t shared_folder_length) {
    uint32_t root = listing->images[index].root;
    const char *path =
        listing_path(listing, index) + (root == NO_ROOT ? shared_folder_length : root);
    for (;;) {
        const char *upwards = strstr(path, "/../");
        if (!upwards && *path != '/' && strncmp(path, "./", 2) != 0 && strncmp(path, "../", 3) != 0)
            return path;
        path = upwards ? upwards + 4 : strchr(path, '/') + 1;
    }
}

static bool add_file(Listing *listing, const char *path, Error *error) {
    static const char *const ARCHIVES[] = {".tar", ".tar.gz", ".tgz", ".zip"};
    struct stat status;
    if (stat(path, &status) != 0)
        return REFUSE(error, "%s: %s", path, strerror(errno));
    for (size_t i = 0; i < COUNT_OF(ARCHIVES); i++)
        if (ends_with_any_case(path, ARCHIVES[i]))
            return REFUSE(error, "%s: archives are not supported; unpack it first", path);
    listing_add(listing, "", path, NO_ROOT, NO_LABEL);
    return true;
}

bool listing_build(Listing *listing, const Input *inputs, size_t input_count, Error *error) {
    *listing = (Listing){0};
    Folder **folders = allocate_zeroed(input_count, sizeof(Folder *)); // NULL for other inputs
    bool listed = true;
    for (size_t i = 0; listed && i < input_count; i++)
        if (!inputs[i].is_list && path_is_folder(inputs[i].path))
            listed = (folders[i] = folder_collect_classes(listing, inputs[i].path, error));
    folder_settle_classes(listing);
    listing->labelled = listing->class_count > 0;
    for (size_t i = 0; i < input_count; i++) {
        listed = listed && (folders[i]          ? folder_list_images(listing, folders[i], error)
                            : inputs[i].is_list ? list_file_read(listing, inputs[i].path, error)
                                                : add_file(listing, inputs[i].path, error));
        folder_free(folders[i]);
    }
    free(folders);
    return listed;
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < listing->class_count; i++)
        free(listing->classes[i]);
    free(listing->classes);
    free(listing->images);
    text_free(&listing->paths);
    *listing = (Listing){0};
}
