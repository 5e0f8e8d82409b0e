#include "io/listing.h"

#include "io/paths.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

const char *listing_file(const Listing *listing, size_t index) {
    const Member *member = listing_member(listing, index);
    return member ? string_list_at(&listing->archives, member->archive)
                  : listing_path(listing, index);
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
    return path_confined(listing_path(listing, index) +
                         (root == NO_ROOT ? shared_folder_length : root));
}

uint64_t listing_fingerprint(const Listing *listing) {
    size_t shared = listing_shared_folder_length(listing);
    uint64_t hash = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const char *path = listing_relative_path(listing, i, shared);
        hash = XXH64(path, strlen(path), hash + (uint64_t)listing->images[i].label);
    }
    return hash;
}

void listing_free(Listing *listing) {
    free(listing->images);
    free(listing->members);
    string_list_free(&listing->paths);
    string_list_free(&listing->classes);
    string_list_free(&listing->archives);
    *listing = (Listing){0};
}
