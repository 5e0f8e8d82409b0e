// Puts a whole staged output in the place of an earlier one. Several files cannot be moved in one
// step, so a marker among the staged ones tells the next run to finish what a killed one began.
#include "base/util.h"
#include "io/paths.h"
#include "io/staged.h"
#include "io/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char CLEARING[] = ".gpuprep.clearing", MOVING[] = ".gpuprep.moving";

bool replace_is_needless(const Destination *destination) {
    for (const File *file = destination->files; file <= destination->voucher; file++)
        if (file->is_written && !path_exists(file->path))
            return false;
    char stamp[128] = {0};
    return getxattr(destination->voucher->path, OWNER_ATTRIBUTE, stamp, sizeof stamp - 1) > 0 &&
           strcmp(stamp, destination->stamp) == 0;
}

static bool is_ours(const Destination *destination, const File *file) {
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!status.st_size)
        return true; // nothing to lose
    if (!file->mark)
        return getxattr(file->path, OWNER_ATTRIBUTE, NULL, 0) >= 0;
    return path_starts_with_mark(destination->voucher->path, file->mark);
}

bool replace_check(const Destination *destination, Error *error) {
    for (const File *file = destination->files; file <= destination->voucher; file++) {
        if (!file->path || !path_exists(file->path))
            continue;
        if (!is_ours(destination, file))
            return REFUSE(error,
                          "%s exists and is not marked as gpuprep's output, so it is never "
                          "replaced; remove it or choose another name",
                          file->path);
        if (!destination->overwrite)
            return REFUSE(error, "%s exists; add --overwrite to replace it", file->path);
    }
    return !destination->tree || !path_exists(destination->folder) ||
           tree_check_replaceable(destination->tree, destination->folder, error);
}

// The voucher is away while the others change.
static bool clear_old_files(Destination *destination, Error *error) {
    for (File *file = destination->voucher; file >= destination->files; file--) {
        if (file->path && (file == destination->voucher || !path_exists(file->staged_path)) &&
            unlink(file->path) != 0 && errno != ENOENT)
            return writer_fail(&file->writer, error);
        if (file == destination->voucher && destination->folder)
            tree_remove_outdated(destination->folder, destination->staging);
    }
    return renameat(destination->lock, CLEARING, destination->lock, MOVING) == 0 ||
           writer_fail(&destination->voucher->writer, error);
}

static bool move_new_files(Destination *destination, Error *error) {
    if (destination->folder && !tree_move_listed(destination->staging, destination->folder, error))
        return false;
    for (File *file = destination->files; file <= destination->voucher; file++)
        if (file->path && path_exists(file->staged_path) &&
            rename(file->staged_path, file->path) != 0)
            return writer_fail(&file->writer, error);
    unlinkat(destination->lock, JOURNAL_NAME, 0);
    unlinkat(destination->lock, MOVING, 0);
    destination->is_kept = false;
    return true;
}

static bool has_marker(const Destination *destination, const char *name) {
    return faccessat(destination->lock, name, F_OK, 0) == 0;
}

bool replace_continue(Destination *destination, Error *error) {
    return (!has_marker(destination, CLEARING) || clear_old_files(destination, error)) &&
           (!has_marker(destination, MOVING) || move_new_files(destination, error));
}

// Holding the old files open puts off freeing their blocks, which keeps the change short.
bool replace_output(Destination *destination, Error *error) {
    File *voucher = destination->voucher;
    if (voucher == destination->files)
        return rename(voucher->staged_path, voucher->path) == 0 ||
               writer_fail(&voucher->writer, error);
    int marker = openat(destination->lock, CLEARING, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (marker < 0)
        return writer_fail(&voucher->writer, error);
    close(marker);
    destination->is_kept = true;
    int old_files[MAX_PARTS];
    for (size_t i = 0; i < MAX_PARTS; i++) {
        const char *path = destination->files[i].path;
        old_files[i] = path ? open(path, O_PATH | O_CLOEXEC) : -1;
    }
    bool replaced = replace_continue(destination, error);
    for (size_t i = 0; i < MAX_PARTS; i++)
        if (old_files[i] >= 0)
            close(old_files[i]);
    return replaced;
}
