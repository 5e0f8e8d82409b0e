// The inside of a Destination, which destination.c and replace.c share.
#pragma once

#include "io/destination.h"

#define OWNER_ATTRIBUTE "user.gpuprep"

typedef struct File {
    char *path; // NULL for an empty place; a note's is its staged one
    char *staged_path;
    const char *mark;
    bool is_written;
    Writer writer;
    struct File *next_written;
} File;

struct Destination {
    char *folder;       // the output, if that is a folder
    bool folder_is_new; // so the staging folder is to become it
    const StringList *tree;
    const char *stamp;
    char *staging; // NULL in place, and while it is not ours to remove
    int lock;
    bool overwrite, is_complete, is_kept;
    File files[DESTINATION_FILES];
    File *voucher, *written;
    Destination *next_open;
};

// Whether the output is there, and was made from what the stamp says.
bool replace_is_needless(const Destination *destination);

// Refuses unless everything in the way is gpuprep's, and may be overwritten.
bool replace_check(const Destination *destination, Error *error);

// Moves the closed files into place. From its first step on, a failure leaves them staged.
bool replace_output(Destination *destination, Error *error);

// Completes a replacement that was cut short, if there is one.
bool replace_continue(Destination *destination, Error *error);
