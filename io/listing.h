// Which images there are, in which order, and with which labels.
#pragma once

#include "base/string_list.h"
#include "io/member.h"

enum { NO_LABEL = -1 };
#define NO_ROOT UINT32_MAX
#define NO_MEMBER UINT32_MAX

typedef enum {
    INPUT_PATH,  // an image, a folder, an archive or ARCHIVE:MEMBER
    INPUT_LIST,  // --list
    INPUT_PATHS, // a file of paths that end with a NUL, where a missing image is merely bad
} InputKind;

typedef struct {
    const char *path;
    InputKind kind;
} Input;

typedef struct {
    uint32_t root;   // how much of the path leads to its input; NO_ROOT if nothing does
    uint32_t member; // its place in `members`; NO_MEMBER for a file of its own
    int64_t label;
} ListedImage;

typedef struct {
    size_t count, capacity;
    ListedImage *images;
    StringList paths, classes, archives;
    Member *members;
    size_t member_count, member_capacity;
    const char *classes_file; // borrowed; NULL if the folders name the classes
    bool labelled;
    size_t other_files; // in folders and archives, neither images nor hidden
    size_t unlabelled, first_unlabelled;
    size_t streamed, first_streamed; // images in compressed tars
} Listing;

// Call listing_free afterwards, also when it failed. `classes_file` may be NULL.
bool listing_build(Listing *listing, const Input *inputs, size_t input_count,
                   const char *classes_file, size_t threads, Error *error);
void listing_free(Listing *listing);

static inline const char *listing_path(const Listing *listing, size_t index) {
    return string_list_at(&listing->paths, index);
}

// NULL for a file of its own.
static inline const Member *listing_member(const Listing *listing, size_t index) {
    uint32_t member = listing->images[index].member;
    return member == NO_MEMBER ? NULL : &listing->members[member];
}

// The file that holds the image: its own, or its archive.
const char *listing_file(const Listing *listing, size_t index);

// A path that stays inside any folder: from the image's root or, without one, from the deepest
// folder that all such images share.
size_t listing_shared_folder_length(const Listing *listing);
const char *listing_relative_path(const Listing *listing, size_t index,
                                  size_t shared_folder_length);

// Of the relative paths and the labels, so that a dataset may be moved.
uint64_t listing_fingerprint(const Listing *listing);
