#include "io/listing.h"

#include "base/util.h"
#include "io/paths.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

void listing_add(Listing *listing, const char *prefix, const char *name, int64_t label) {
    listing->images =
        array_grow(listing->images, listing->count, &listing->capacity, sizeof(ListedImage));
    if (label == NO_LABEL && !listing->unlabelled++)
        listing->first_unlabelled = listing->count;
    listing->images[listing->count++] = (ListedImage){listing->paths.length, label};
    text_add(&listing->paths, prefix);
    text_add_bytes(&listing->paths, name, strlen(name) + 1);
}

static bool add_file(Listing *listing, const char *path, Error *error) {
    static const char *const ARCHIVES[] = {".tar", ".tar.gz", ".tgz", ".zip"};
    struct stat status;
    if (stat(path, &status) != 0)
        return REFUSE(error, "%s: %s", path, strerror(errno));
    for (size_t i = 0; i < COUNT_OF(ARCHIVES); i++)
        if (ends_with_any_case(path, ARCHIVES[i]))
            return REFUSE(error, "%s: archives are not supported; unpack it first", path);
    listing_add(listing, "", path, NO_LABEL);
    return true;
}

bool listing_build(Listing *listing, const Input *inputs, size_t input_count, Error *error) {
    *listing = (Listing){0};
    for (const Input *input = inputs; input < inputs + input_count; input++)
        if (!input->is_list && path_is_folder(input->path) &&
            !folder_collect_classes(listing, input->path, error))
            return false;
    folder_settle_classes(listing);
    listing->labelled = listing->class_count > 0;
    for (const Input *input = inputs; input < inputs + input_count; input++) {
        bool listed = input->is_list ? list_file_read(listing, input->path, error)
                      : path_is_folder(input->path)
                          ? folder_list_images(listing, input->path, error)
                          : add_file(listing, input->path, error);
        if (!listed)
            return false;
    }
    return true;
}

void listing_free(Listing *listing) {
    for (size_t i = 0; i < listing->class_count; i++)
        free(listing->classes[i]);
    free(listing->classes);
    free(listing->images);
    text_free(&listing->paths);
    *listing = (Listing){0};
}
