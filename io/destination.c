#include "io/destination.h"

#include "base/util.h"
#include "io/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char OWNER_ATTRIBUTE[] = "user.gpuprep";

typedef struct {
    char *path, *staged_path;
    const char *mark;
    bool written;
    Writer writer;
} File;

struct Destination {
    char *folder;       // the output, if that is a folder
    bool folder_is_new; // so the staging folder is to become it
    const Tree *tree;
    char *staging; // NULL in place, and while it is not ours to remove
    int lock;
    bool overwrite;
    size_t count;
    File files[MAX_DESTINATION_FILES];
    Writer *writers[MAX_DESTINATION_FILES]; // by place in the request
    Destination *next_open;
};

// Held while files are created, moved or removed, so that a signal never finds that half done.
static pthread_mutex_t open_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Destination *open_destinations;

bool destination_is_in_place(const char *path) {
    struct stat status;
    return path_descriptor(path) >= 0 || strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

static bool open_in_place(Destination *destination, const char *path, Error *error) {
    bool is_stdout = strcmp(path, "-") == 0;
    // Opening /dev/stdout anew would write a redirected file from its start.
    int inherited = is_stdout ? STDOUT_FILENO : path_descriptor(path);
    File *file = &destination->files[destination->count++];
    file->path = checked(strdup(is_stdout ? "standard output" : path));
    file->writer = (Writer){
        inherited >= 0 ? dup(inherited) : open(path, O_WRONLY | O_CLOEXEC), file->path, {0}, false};
    file->written = true;
    destination->writers[0] = &file->writer;
    fcntl(file->writer.descriptor, F_SETPIPE_SZ, (int)MIB); // if it is a pipe: fewer wake-ups
    return file->writer.descriptor >= 0 || writer_fail(&file->writer, error);
}

static bool is_ours(const Destination *destination, const File *file) {
    struct stat status;
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!status.st_size)
        return true; // nothing to lose
    if (!file->mark)
        return getxattr(file->path, OWNER_ATTRIBUTE, NULL, 0) >= 0;
    return path_starts_with_mark(destination->files[destination->count - 1].path, file->mark);
}

static bool check_replaceable(const Destination *destination, Error *error) {
    for (const File *file = destination->files; file < destination->files + destination->count;
         file++) {
        if (!path_exists(file->path))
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

static bool check_folder(const Destination *destination, const char *folder, Error *error) {
    if (destination->folder_is_new ||
        path_exists(destination->files[destination->count - 1].path) ||
        path_is_empty_folder(folder))
        return true;
    return REFUSE(error, "%s exists and is not gpuprep's output; choose a new or empty folder",
                  folder);
}

// A staging folder that nobody locks was left by a killed run, and is taken over.
static bool lock_staging(Destination *destination, char *staging, const char *output,
                         Error *error) {
    path_create_parents(AT_FDCWD, staging);
    struct stat locked, named;
    if ((mkdir(staging, 0777) != 0 && errno != EEXIST) ||
        (destination->lock = open(staging, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        error_set(error, "cannot write %s: %s", output, strerror(errno));
    else if ((flock(destination->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
             fstat(destination->lock, &locked) != 0 || stat(staging, &named) != 0 ||
             locked.st_ino != named.st_ino)
        error_set(error, "%s is already being written", output);
    else
        path_empty_folder(destination->staging = staging);
    if (!destination->staging)
        free(staging);
    return destination->staging;
}

static bool create_file(File *file, Error *error) {
    if (!file->written)
        return true;
    file->writer.descriptor =
        open(file->staged_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->writer.descriptor < 0)
        return writer_fail(&file->writer, error);
    if (!file->mark) // where the file system cannot, --overwrite will refuse the file
        fsetxattr(file->writer.descriptor, OWNER_ATTRIBUTE, "1", 1, 0);
    return true;
}

static bool open_staged(Destination *destination, const DestinationRequest *request, Error *error) {
    const char *path = request->path;
    destination->folder = request->is_folder ? checked(strdup(path)) : NULL;
    destination->folder_is_new = request->is_folder && !path_exists(path);
    destination->tree = request->tree;
    if (request->is_folder && !destination->folder_is_new && !path_is_folder(path))
        return REFUSE(error, "%s exists and is not a folder", path);
    // An existing folder may be a mount point, and files cannot be moved into one from beside it.
    char *staging = request->is_folder && !destination->folder_is_new
                        ? path_join(path, ".gpuprep.partial")
                        : path_beside(path, ".", ".partial");
    if (!lock_staging(destination, staging, path, error))
        return false;
    char *folder = request->is_folder ? path_join(path, "") : path_folder_prefix(path);
    for (size_t i = 0; i < request->count; i++) {
        DestinationFile wanted = request->files[i];
        if (!wanted.name)
            continue;
        char *final_path = format_string("%s%s", folder, wanted.name);
        File *file = &destination->files[destination->count++];
        *file = (File){final_path,
                       path_join(destination->staging, wanted.name),
                       wanted.mark,
                       !wanted.absent,
                       {-1, final_path, {0}, false}};
        destination->writers[i] = file->written ? &file->writer : NULL;
    }
    free(folder);
    bool opened = (!request->is_folder || check_folder(destination, path, error)) &&
                  check_replaceable(destination, error);
    for (size_t i = 0; opened && i < destination->count; i++)
        opened = create_file(&destination->files[i], error);
    return opened;
}

Destination *destination_open(const DestinationRequest *request, Error *error) {
    Destination *destination = allocate_zeroed(1, sizeof *destination);
    destination->lock = -1;
    destination->overwrite = request->overwrite;
    bool in_place = destination_is_in_place(request->path);
    // Opening a FIFO waits for its reader, so that must not hold the lock.
    bool opened = in_place && open_in_place(destination, request->path, error);
    pthread_mutex_lock(&open_lock);
    destination->next_open = open_destinations;
    open_destinations = destination;
    opened = in_place ? opened : open_staged(destination, request, error);
    pthread_mutex_unlock(&open_lock);
    if (opened)
        return destination;
    destination_close(destination);
    return NULL;
}

Destination *destination_open_file(const char *path, const char *mark, bool overwrite,
                                   Error *error) {
    DestinationRequest request = {.path = path,
                                  .overwrite = overwrite,
                                  .count = 1,
                                  .files = {{.name = path_last_part(path), .mark = mark}}};
    if (!*request.files[0].name || path_is_folder(path)) {
        error_set_usage(error, "%s is a folder, and a file is needed", path);
        return NULL;
    }
    return destination_open(&request, error);
}

Writer *destination_writer(Destination *destination, size_t file) {
    return destination->writers[file];
}

bool destination_create_in_tree(const Destination *destination, const char *name, Writer *writer,
                                Error *error) {
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    writer->name = name;
    // Through the descriptor, so that nothing can appear once the staging folder has been removed.
    if ((writer->descriptor = openat(destination->lock, name, flags, 0666)) < 0 &&
        errno == ENOENT) {
        path_create_parents(destination->lock, name);
        writer->descriptor = openat(destination->lock, name, flags, 0666);
    }
    return writer->descriptor >= 0 || writer_fail(writer, error);
}

// An earlier output is given up only for one that would survive a power cut.
static bool finish_files(Destination *destination, Error *error) {
    bool replaces =
        destination->staging && path_exists(destination->files[destination->count - 1].path);
    for (File *file = destination->files; file < destination->files + destination->count; file++) {
        file->writer.syncs = replaces;
        if (file->written && !writer_close(&file->writer, error))
            return false;
    }
    return !replaces || !destination->tree || syncfs(destination->lock) == 0 ||
           FAIL(error, "cannot write %s: %s", destination->folder, strerror(errno));
}

// The last file vouches for the set, so it is away while the others change. Holding the old files
// open puts off freeing their blocks, which keeps that moment short.
static bool move_files(Destination *destination, Error *error) {
    int old_files[MAX_DESTINATION_FILES];
    size_t count = destination->count;
    for (size_t i = 0; i < count; i++)
        old_files[i] = open(destination->files[i].path, O_PATH | O_CLOEXEC);
    if (count > 1)
        unlink(destination->files[count - 1].path);
    // A list counts only beside a manifest that has vouched for it, which check_replaceable has
    // seen.
    if (destination->folder)
        tree_remove_listed(destination->folder);
    bool moved =
        !destination->tree || tree_move_listed(destination->staging, destination->folder, error);
    for (File *file = destination->files; moved && file < destination->files + count; file++)
        moved = (file->written ? rename(file->staged_path, file->path) == 0
                               : unlink(file->path) == 0 || errno == ENOENT) ||
                writer_fail(&file->writer, error);
    for (size_t i = 0; i < count; i++)
        if (old_files[i] >= 0)
            close(old_files[i]);
    return moved;
}

bool destination_publish(Destination *destination, Error *error) {
    if (!finish_files(destination, error))
        return false;
    if (!destination->staging)
        return true;
    pthread_mutex_lock(&open_lock);
    bool published =
        destination->folder_is_new && rename(destination->staging, destination->folder) == 0;
    if (published) {
        free(destination->staging);
        destination->staging = NULL;
    } else {
        published = check_replaceable(destination, error) && move_files(destination, error);
    }
    pthread_mutex_unlock(&open_lock);
    return published;
}

// Under a signal, workers may still be adding to a tree.
static void remove_staging(const Destination *destination) {
    for (int attempt = 0; destination->staging && attempt < 100; attempt++) {
        path_empty_folder(destination->staging);
        if (rmdir(destination->staging) == 0 || errno != ENOTEMPTY)
            break;
    }
}

void destination_close(Destination *destination) {
    if (!destination)
        return;
    pthread_mutex_lock(&open_lock);
    Destination **link = &open_destinations;
    while (*link != destination)
        link = &(*link)->next_open;
    *link = destination->next_open;
    remove_staging(destination);
    pthread_mutex_unlock(&open_lock);
    for (File *file = destination->files; file < destination->files + destination->count; file++) {
        writer_discard(&file->writer);
        free(file->path);
        free(file->staged_path);
    }
    if (destination->lock >= 0)
        close(destination->lock);
    free(destination->staging);
    free(destination->folder);
    free(destination);
}

void destination_abandon_all(void) {
    pthread_mutex_lock(&open_lock); // for good
    for (Destination *open = open_destinations; open; open = open->next_open)
        remove_staging(open);
}
