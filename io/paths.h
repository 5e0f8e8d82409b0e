// Paths and simple questions about them. Free the strings that are not const.
#pragma once

#include <stdbool.h>

char *path_join(const char *folder, const char *name);

// What follows the last slash, and what precedes that.
const char *path_last_part(const char *path);
char *path_folder_prefix(const char *path);

// The end of `path` that cannot lead out of a folder: what follows its last ".." and its root.
const char *path_confined(const char *path);

// ("a/b/", ".", ".x") gives "a/.b.x".
char *path_beside(const char *path, const char *before, const char *after);

// ("a/b.npy", "-1") gives "a/b-1.npy".
char *path_with_suffix(const char *path, const char *suffix);

// The descriptor that a name such as /dev/stdout or /dev/fd/63 stands for, or -1.
int path_descriptor(const char *path);

bool path_exists(const char *path); // a dangling link does
bool path_is_folder(const char *path);
bool path_is_special(const char *path);      // such as a FIFO or a device
bool path_is_empty_folder(const char *path); // but for hidden files and lost+found
bool path_starts_with_mark(const char *path, const char *mark); // within its first 512 bytes

// Failure shows when the path itself is created.
void path_create_parents(int at, const char *path); // as for mkdirat

// Removes all that is inside it, without following links.
void path_empty_folder(const char *path);
