#include "io/tree.h"

#include "base/util.h"
#include "io/paths.h"
#include "io/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

StringList tree_read_list(const char *folder) {
    StringList tree = {0};
    char *path = path_join(folder, TREE_LIST_NAME), *name = NULL;
    FILE *file = fopen(path, "rbe");
    for (size_t capacity = 0; file && getdelim(&name, &capacity, '\0', file) > 0;)
        if (*name && path_confined(name) == name)
            string_list_add(&tree, name);
    if (file)
        fclose(file);
    free(name);
    free(path);
    string_list_sort(&tree);
    return tree;
}

bool tree_check_replaceable(const StringList *tree, const char *folder, Error *error) {
    StringList listed = tree_read_list(folder);
    bool replaceable = true;
    for (size_t i = 0; replaceable && i < tree->count; i++) {
        const char *name = string_list_at(tree, i);
        if (string_list_find(&listed, name) != NOT_FOUND)
            continue;
        char *path = path_join(folder, name);
        replaceable =
            !path_exists(path) ||
            REFUSE(error, "%s exists and is not gpuprep's output, so it is never replaced", path);
        free(path);
    }
    string_list_free(&listed);
    return replaceable;
}

static void remove_with_empty_folders(const char *folder, const char *name) {
    char *path = path_join(folder, name);
    char *inside = path + strlen(path) - strlen(name), *slash;
    for (bool gone = unlink(path) == 0; gone && (slash = strrchr(inside, '/'));
         gone = rmdir(path) == 0)
        *slash = '\0';
    free(path);
}

void tree_remove_outdated(const char *folder, const char *successor) {
    StringList old = tree_read_list(folder), kept = tree_read_list(successor);
    for (size_t i = 0; i < old.count; i++)
        if (string_list_find(&kept, string_list_at(&old, i)) == NOT_FOUND)
            remove_with_empty_folders(folder, string_list_at(&old, i));
    string_list_free(&old);
    string_list_free(&kept);
}

bool tree_move_listed(const char *from, const char *to, Error *error) {
    StringList listed = tree_read_list(from);
    bool moved = true;
    for (size_t i = 0; moved && i < listed.count; i++) {
        char *source = path_join(from, string_list_at(&listed, i)),
             *target = path_join(to, string_list_at(&listed, i));
        if (rename(source, target) != 0 && path_exists(source)) {
            path_create_parents(AT_FDCWD, target);
            moved = rename(source, target) == 0 || writer_fail(&(Writer){.name = target}, error);
        }
        free(source);
        free(target);
    }
    string_list_free(&listed);
    return moved;
}
