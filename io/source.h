// What listing_build shares with the kinds of input. Every folder and archive is opened, which
// collects its classes, before any is listed.
#pragma once

#include "io/listing.h"

typedef struct Folder Folder;
typedef struct Contents Contents; // of an archive

typedef struct {
    Listing *listing;
    StringList class_folders; // with repeats
    Contents *named_archives; // those that ARCHIVE:MEMBER paths have led to
} Lister;

// The image's path is `prefix` and `name` joined as they are.
void lister_add(Lister *lister, const char *prefix, const char *name, ListedImage image);

// The same for a path that the user wrote, which may be ARCHIVE:MEMBER.
bool lister_add_named(Lister *lister, const char *prefix, const char *name, ListedImage image,
                      Error *error);

// `input` is for the message if --classes lacks that name.
bool lister_find_class(Lister *lister, const char *input, const char *name, int64_t *label,
                       Error *error);

bool name_is_image(const char *name);

// `length` covers one part of a path.
bool name_is_hidden(const char *name, size_t length);

// Also takes "3.0", as pandas writes a column of labels once one is missing.
bool label_parse(const char *text, int64_t *label);

Folder *folder_open(Lister *lister, const char *path, Error *error);
bool folder_list(Lister *lister, const Folder *folder, Error *error);
void folder_free(Folder *folder); // accepts NULL

bool name_is_archive(const char *name);
Contents *contents_read(const char *path, Error *error); // on any thread
void contents_open(Lister *lister, Contents *archive);
bool contents_list(Lister *lister, const Contents *archive, Error *error);
void contents_free(Contents *archive); // accepts NULL; also frees those that were named before it

// Leaves `image` alone unless `path` is ARCHIVE:MEMBER and the archive has that member.
bool contents_find_named(Lister *lister, const char *path, ListedImage *image, Error *error);

bool list_file_read(Lister *lister, const char *path, Error *error);
bool classes_file_read(StringList *classes, const char *path, Error *error);
