// Which images there are, in which order, and with which labels.
#pragma once

#include "base/text.h"

#include <stdint.h>

enum { NO_LABEL = -1 };
#define NO_ROOT UINT32_MAX

typedef struct {
    const char *path;
    bool is_list;
} Input;

typedef struct {
    size_t path; // an offset into `paths`
    uint32_t
        root; // how much of the path leads to its input folder or list; NO_ROOT if nothing does
    int64_t label;
} ListedImage;

typedef struct {
    ListedImage *images;
    size_t count, capacity;
    Text paths; // NUL-separated
    char **classes;
    size_t class_count, class_capacity;
    bool labelled;
    size_t other_files; // in folders, neither images nor hidden
    size_t unlabelled, first_unlabelled;
} Listing;

// Call listing_free afterwards, also when it failed.
bool listing_build(Listing *listing, const Input *inputs, size_t input_count, Error *error);
void listing_free(Listing *listing);

static inline const char *listing_path(const Listing *listing, size_t index) {
    return listing->paths.bytes + listing->images[index].path;
}

// A path that stays inside any folder: from the image's root or, without one, from the deepest
// folder that all such images share.
size_t listing_shared_folder_length(const Listing *listing);
const char *listing_relative_path(const Listing *listing, size_t index,
                                  size_t shared_folder_length);

// For the sources. The image's path is `prefix` and `name` joined as they are.
void listing_add(Listing *listing, const char *prefix, const char *name, uint32_t root,
                 int64_t label);

// Every folder's classes are collected, then settled, before any folder's images are listed.
typedef struct Folder Folder;
Folder *folder_collect_classes(Listing *listing, const char *path, Error *error);
void folder_settle_classes(Listing *listing);
bool folder_list_images(Listing *listing, const Folder *folder, Error *error);
void folder_free(Folder *folder); // accepts NULL

bool list_file_read(Listing *listing, const char *path, Error *error);
