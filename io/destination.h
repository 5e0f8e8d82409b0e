// Output files that appear complete or not at all. They are written in a hidden folder and moved
// into place at the end. That folder is also a lock against a second run on the same output, and
// holds what a later run needs to continue an interrupted one.
#pragma once

#include "base/string_list.h"
#include "io/writer.h"

// Stands near the start of JSON that gpuprep wrote.
#define GENERATOR_MARK "\"generator\":\"gpuprep\""

// An output has up to MAX_PARTS files. Behind them come notes, which are never published.
enum { MAX_PARTS = 5, NOTE_BAD = MAX_PARTS, NOTE_ROWS, DESTINATION_FILES };

typedef struct {
    const char *name; // NULL leaves this place in the set empty
    // An existing file of this name is gpuprep's if this text stands near the start of the set's
    // last file. With NULL, an extended attribute on the file tells.
    const char *mark;
    bool absent; // not written this time, though an earlier one is replaced
} DestinationPart;

typedef struct {
    const char *path; // the folder that holds the files, or the first of them
    bool is_folder;
    bool overwrite;
    const char *stamp; // says what the output is made from; with one, it also has notes
    bool resumes;      // so an output that bears the stamp is complete, rather than in the way
    DestinationPart parts[MAX_PARTS]; // the last is moved last, and vouches for the rest
    const StringList *tree;           // the other files that a folder may get, or NULL
} DestinationRequest;

typedef struct {
    uint64_t bytes[DESTINATION_FILES];
} FileLengths;

typedef struct Destination Destination;

// Standard output ("-"), a device or a FIFO, which is written as it is.
bool destination_is_in_place(const char *path);

// Takes the lock and refuses what may not be written, but changes nothing that an interrupted run
// left. In place, only the first file exists. `stamp` and `tree` are borrowed until the close.
Destination *destination_open(const DestinationRequest *request, Error *error);

// Opens the writers: on empty files if `lengths` is NULL, or else on what was left, cut to those.
bool destination_start(Destination *destination, const FileLengths *lengths, Error *error);

// Opens a single file, which replaces an earlier one that has the mark.
Destination *destination_open_file(const char *path, const char *mark, Error *error);

// NULL for a file that is not written.
Writer *destination_writer(Destination *destination, size_t file);

// Opens `writer` on one of the tree's files, from any thread. Only files on the tree's list are
// kept.
bool destination_create_in_tree(const Destination *destination, const char *name, Writer *writer,
                                Error *error);
void destination_remove_from_tree(const Destination *destination, const char *name);

bool destination_publish(Destination *destination, Error *error);

// Accepts NULL. Removes whatever was not published or kept.
void destination_close(Destination *destination);

// For a process that is about to end, from any thread. Nothing is published afterwards. Returns
// the folder that keeps work for --resume, or NULL.
const char *destination_abandon_all(void);

// The rest is for resuming.

#define KEPT_WORK "--resume continues from what %s holds"

bool destination_is_complete(const Destination *destination);

// The hidden folder; NULL in place.
const char *destination_staging(const Destination *destination);
#define JOURNAL_NAME ".gpuprep.journal"

// Whether the files that were left are at least this long.
bool destination_holds(const Destination *destination, const FileLengths *lengths);

// Flushes the writers, as far as the disk if `syncs`.
bool destination_measure(Destination *destination, bool syncs, FileLengths *lengths, Error *error);

// Whether the hidden folder outlasts this process if nothing is published.
void destination_keep(Destination *destination, bool keeps);
