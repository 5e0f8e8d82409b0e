#include "io/paths.h"

#include "base/names.h"
#include "base/util.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *path_join(const char *folder, const char *name) {
    return format_string("%s%s%s", folder, ends_with_any_case(folder, "/") ? "" : "/", name);
}

const char *path_last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder_prefix(const char *path) {
    return checked(strndup(path, (size_t)(path_last_part(path) - path)));
}

const char *path_confined(const char *path) {
    for (;;) {
        const char *upwards = strstr(path, "/../");
        if (!upwards && *path != '/' && strncmp(path, "./", 2) != 0 && strncmp(path, "../", 3) != 0)
            return path;
        path = upwards ? upwards + 4 : strchr(path, '/') + 1;
    }
}

char *path_beside(const char *path, const char *before, const char *after) {
    int end = (int)strlen(path);
    while (end && path[end - 1] == '/')
        end--;
    int start = end;
    while (start && path[start - 1] != '/')
        start--;
    return format_string("%.*s%s%.*s%s", start, path, before, end - start, path + start, after);
}

char *path_with_suffix(const char *path, const char *suffix) {
    char *trimmed = path_beside(path, "", "");
    const char *name = path_last_part(trimmed), *dot = strrchr(name, '.');
    const char *extension = dot && dot > name ? dot : strchr(name, '\0');
    char *result =
        format_string("%.*s%s%s", (int)(extension - trimmed), trimmed, suffix, extension);
    free(trimmed);
    return result;
}

int path_descriptor(const char *path) {
    if (strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
        return (int)strtol(path_last_part(path), NULL, 10);
    return names_find((const char *[]){"/dev/stdin", "/dev/stdout", "/dev/stderr", NULL}, path);
}

bool path_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool path_is_empty_folder(const char *path) {
    DIR *directory = opendir(path);
    if (!directory)
        return false;
    const struct dirent *entry;
    do
        entry = readdir(directory);
    while (entry && (entry->d_name[0] == '.' || strcmp(entry->d_name, "lost+found") == 0));
    bool empty = !entry;
    closedir(directory);
    return empty;
}

bool path_starts_with_mark(const char *path, const char *mark) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    char start[512];
    size_t count = fread(start, 1, sizeof start, file);
    fclose(file);
    return memmem(start, count, mark, strlen(mark));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind;
    if (place->level)
        remove(path);
    return 0;
}

void path_empty_folder(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void path_create_parents(int at, const char *path) {
    char *copy = checked(strdup(path));
    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdirat(at, copy, 0777);
        *slash = '/';
    }
    free(copy);
}
