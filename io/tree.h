// The many files of an output that has one for each image. The output keeps a hidden list of their
// relative names, each ending with a NUL, so that a later run knows which are gpuprep's to replace.
#pragma once

#include "base/string_list.h"

#define TREE_LIST_NAME ".gpuprep.files"

// Sorted, and empty if there is no list. Whoever wrote it, no name leads out of the folder.
StringList tree_read_list(const char *folder);

// Refuses if one of these files exists in `folder` and is not on that folder's list.
bool tree_check_replaceable(const StringList *tree, const char *folder, Error *error);

// Removes the files that `folder` lists and `successor` does not, and the folders that this leaves
// empty.
void tree_remove_outdated(const char *folder, const char *successor);

// Moves those files on the list in `from` that are there.
bool tree_move_listed(const char *from, const char *to, Error *error);
