// The many files of an output that has one for each image. The output keeps a hidden list of their
// names, so that a later run knows which files are gpuprep's to replace.
#pragma once

#include "base/text.h"

#define TREE_LIST_NAME ".gpuprep.files"

// Relative names. Zero-initialise to start.
typedef struct {
    Text names; // each ends with a NUL, as in the list
    size_t *starts;
    size_t count, capacity;
} Tree;

void tree_add(Tree *tree, const char *name, const char *extension);
void tree_free(Tree *tree);

static inline const char *tree_name(const Tree *tree, size_t index) {
    return tree->names.bytes + tree->starts[index];
}

// Refuses if one of these files exists in `folder` and is not on that folder's list.
bool tree_check_replaceable(const Tree *tree, const char *folder, Error *error);

// Removes the files on the list in `folder`, and the folders that this leaves empty.
void tree_remove_listed(const char *folder);

// Moves the files on the list in `from`.
bool tree_move_listed(const char *from, const char *to, Error *error);
