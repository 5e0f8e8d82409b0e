// Output files that appear complete or not at all. They are written in a hidden folder and moved
// into place at the end. That folder is also a lock against a second run on the same output.
#pragma once

#include "io/tree.h"
#include "io/writer.h"

// Stands near the start of JSON that gpuprep wrote.
#define GENERATOR_MARK "\"generator\":\"gpuprep\""

enum { MAX_DESTINATION_FILES = 5 };

typedef struct {
    const char *name; // NULL leaves this place in the set empty
    // An existing file of this name is gpuprep's if this text stands near the start of the set's
    // last file. With NULL, an extended attribute on the file tells.
    const char *mark;
    bool absent; // not written this time, though an earlier one is replaced
} DestinationFile;

typedef struct {
    const char *path; // the folder that holds the files, or the first of them
    bool is_folder;
    bool overwrite;
    size_t count;
    DestinationFile
        files[MAX_DESTINATION_FILES]; // the last is moved last, and vouches for the rest
    const Tree *tree; // the other files that a folder may get, or NULL; borrowed until the close
} DestinationRequest;

typedef struct Destination Destination;

// Standard output ("-"), a device or a FIFO, which is written as it is.
bool destination_is_in_place(const char *path);

// In place, only the first file exists.
Destination *destination_open(const DestinationRequest *request, Error *error);

// The same for a single file.
Destination *destination_open_file(const char *path, const char *mark, bool overwrite,
                                   Error *error);

// NULL for a file that is not written.
Writer *destination_writer(Destination *destination, size_t file);

// Opens `writer` on one of the tree's files, from any thread. Only files on the tree's list are
// kept.
bool destination_create_in_tree(const Destination *destination, const char *name, Writer *writer,
                                Error *error);

bool destination_publish(Destination *destination, Error *error);

// Accepts NULL. Removes whatever was not published.
void destination_close(Destination *destination);

// For a process that is about to end, from any thread. Nothing is published afterwards.
void destination_abandon_all(void);
