// Walks the entries of a tar or a zip, without unpacking it. Errors leave out the archive's path.
#pragma once

#include "base/error.h"
#include "io/gzip.h"
#include "io/member.h"

typedef struct {
    const char *name;
    bool is_folder;
    Member member;
    const char *twin;  // the earlier entry that a hard link stands for, or NULL
    const char *label; // the start of a .cls file in a tar, or NULL
} ArchiveEntry;

typedef bool (*EntryHandler)(void *context, const ArchiveEntry *entry, Error *error);

bool tar_walk(const char *path, EntryHandler handle, void *context, Error *error);
bool zip_walk(const char *path, EntryHandler handle, void *context, Error *error);

// A place in a compressed tar. Zero-initialise to start.
typedef struct {
    struct archive *tar;
    Gzip *gzip; // if that is its compression
    const char *path;
    uint64_t next_entry;
} TarReader;

// Going back, or to another archive, decompresses from the start. `path` is compared by address.
bool tar_read_member(TarReader *reader, const char *path, const Member *member, uint8_t *bytes,
                     Error *error);
void tar_reader_close(TarReader *reader);
