#include "io/tree.h"

#include "base/util.h"
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void tree_add(Tree *tree, const char *name, const char *extension) {
    tree->starts = array_grow(tree->starts, tree->count, &tree->capacity, sizeof *tree->starts);
    tree->starts[tree->count++] = tree->names.length;
    text_add(&tree->names, name);
    text_add_bytes(&tree->names, extension, strlen(extension) + 1);
}

void tree_free(Tree *tree) {
    text_free(&tree->names);
    free(tree->starts);
}

// Empty if there is no list. Whoever wrote it, no name may lead out of the folder.
static Tree read_list(const char *folder) {
    Tree tree = {0};
    char *path = path_join(folder, TREE_LIST_NAME), *name = NULL;
    FILE *file = fopen(path, "rbe");
    for (size_t capacity = 0; file && getdelim(&name, &capacity, '\0', file) > 0;)
        if (*name && strncmp(name, "../", 3) != 0 && !strstr(name, "/../"))
            tree_add(&tree, name, "");
    if (file)
        fclose(file);
    free(name);
    free(path);
    return tree;
}

bool tree_check_replaceable(const Tree *tree, const char *folder, Error *error) {
    Tree listed = read_list(folder);
    const char **sorted = allocate_zeroed(listed.count, sizeof *sorted);
    for (size_t i = 0; i < listed.count; i++)
        sorted[i] = tree_name(&listed, i);
    qsort(sorted, listed.count, sizeof *sorted, compare_strings);
    bool replaceable = true;
    for (size_t i = 0; replaceable && i < tree->count; i++) {
        const char *name = tree_name(tree, i);
        if (bsearch(&name, sorted, listed.count, sizeof *sorted, compare_strings))
            continue;
        char *path = path_join(folder, name);
        replaceable =
            !path_exists(path) ||
            REFUSE(error, "%s exists and is not gpuprep's output, so it is never replaced", path);
        free(path);
    }
    free(sorted);
    tree_free(&listed);
    return replaceable;
}

void tree_remove_listed(const char *folder) {
    Tree listed = read_list(folder);
    for (size_t i = 0; i < listed.count; i++) {
        char *path = path_join(folder, tree_name(&listed, i));
        char *name = path + strlen(path) - strlen(tree_name(&listed, i)), *slash;
        for (bool gone = unlink(path) == 0; gone && (slash = strrchr(name, '/'));
             gone = rmdir(path) == 0)
            *slash = '\0';
        free(path);
    }
    tree_free(&listed);
}

bool tree_move_listed(const char *from, const char *to, Error *error) {
    Tree listed = read_list(from);
    bool moved = true;
    for (size_t i = 0; moved && i < listed.count; i++) {
        char *source = path_join(from, tree_name(&listed, i)),
             *target = path_join(to, tree_name(&listed, i));
        if (rename(source, target) != 0) {
            path_create_parents(AT_FDCWD, target);
            moved = rename(source, target) == 0 ||
                    FAIL(error, "cannot write %s: %s", target, strerror(errno));
        }
        free(source);
        free(target);
    }
    tree_free(&listed);
    return moved;
}
