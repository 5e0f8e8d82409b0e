#include "base/util.h"
#include "io/paths.h"
#include "io/staged.h"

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

static const char *const NOTE_NAMES[] = {
    [NOTE_BAD] = ".gpuprep.bad", [NOTE_ROWS] = ".gpuprep.rows"};

// Held while files are created, moved or removed, so that a signal never finds that half done.
static pthread_mutex_t open_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Destination *open_destinations;

bool destination_is_in_place(const char *path) {
    return path_descriptor(path) >= 0 || strcmp(path, "-") == 0 || path_is_special(path);
}

static bool open_in_place(Destination *destination, const char *path, Error *error) {
    bool is_stdout = strcmp(path, "-") == 0;
    // Opening /dev/stdout anew would write a redirected file from its start.
    int inherited = is_stdout ? STDOUT_FILENO : path_descriptor(path);
    File *file = destination->files;
    file->path = checked(strdup(is_stdout ? "standard output" : path));
    file->writer = (Writer){inherited >= 0 ? dup(inherited) : open(path, O_WRONLY | O_CLOEXEC),
                            .name = file->path};
    file->is_written = true;
    destination->written = file;
    fcntl(file->writer.descriptor, F_SETPIPE_SZ, (int)MIB); // if it is a pipe: fewer wake-ups
    return file->writer.descriptor >= 0 || writer_fail(&file->writer, error);
}

// An existing folder may be a mount point, and files cannot be moved into one from beside it.
static char *choose_staging(const Destination *destination, const char *path) {
    char *beside = path_beside(path, ".", ".partial");
    if (!destination->folder || destination->folder_is_new || path_exists(beside))
        return beside;
    free(beside);
    return path_join(path, ".gpuprep.partial");
}

// A staging folder that nobody locks was left by an interrupted run, and is taken over.
static bool lock_staging(Destination *destination, const char *output, Error *error) {
    char *staging = choose_staging(destination, output);
    path_create_parents(AT_FDCWD, staging);
    struct stat locked, named;
    destination->is_kept = mkdir(staging, 0777) != 0;
    if ((destination->is_kept && errno != EEXIST) ||
        (destination->lock = open(staging, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
        error_set(error, "cannot write %s: %s", output, strerror(errno));
    else if ((flock(destination->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
             fstat(destination->lock, &locked) != 0 || stat(staging, &named) != 0 ||
             locked.st_ino != named.st_ino)
        error_set(error, "%s is already being written", output);
    else
        destination->staging = staging;
    if (!destination->staging)
        free(staging);
    return destination->staging;
}

static void name_files(Destination *destination, const DestinationRequest *request) {
    char *folder =
        request->is_folder ? path_join(request->path, "") : path_folder_prefix(request->path);
    for (size_t i = 0; i < DESTINATION_FILES; i++) {
        bool is_part = i < MAX_PARTS;
        DestinationPart part =
            is_part ? request->parts[i]
                    : (DestinationPart){.name = request->stamp ? NOTE_NAMES[i] : NULL};
        if (!part.name)
            continue;
        char *path = is_part ? format_string("%s%s", folder, part.name)
                             : path_join(destination->staging, part.name);
        destination->files[i] = (File){path, path_join(destination->staging, part.name), part.mark,
                                       !part.absent, .writer = {.descriptor = -1, .name = path}};
        File *file = &destination->files[i];
        destination->voucher = is_part ? file : destination->voucher;
        if (file->is_written) {
            file->next_written = destination->written;
            destination->written = file;
        }
    }
    free(folder);
}

static bool check_output(Destination *destination, bool resumes, Error *error) {
    const char *folder = destination->folder, *voucher = destination->voucher->path;
    if (folder && !destination->folder_is_new && !path_exists(voucher) &&
        !path_is_empty_folder(folder))
        return REFUSE(error, "%s exists and is not gpuprep's output; choose a new or empty folder",
                      folder);
    if (resumes && (destination->is_complete = replace_is_needless(destination)))
        destination->is_kept = false;
    if (destination->is_complete || replace_check(destination, error))
        return true;
    if (resumes && !destination->overwrite && path_exists(voucher))
        error_locate(error, "--resume finds an output that is not of this spec, seed and inputs");
    return false;
}

static bool open_staged(Destination *destination, const DestinationRequest *request, Error *error) {
    const char *path = request->path;
    destination->folder = request->is_folder ? checked(strdup(path)) : NULL;
    destination->folder_is_new = request->is_folder && !path_exists(path);
    if (request->is_folder && !destination->folder_is_new && !path_is_folder(path))
        return REFUSE(error, "%s exists and is not a folder", path);
    if (!request->is_folder && (!*path_last_part(path) || path_is_folder(path)))
        return REFUSE(error, "%s is a folder, and a file is needed", path);
    if (!lock_staging(destination, path, error))
        return false;
    name_files(destination, request);
    return (destination->folder_is_new || replace_continue(destination, error)) &&
           check_output(destination, request->resumes, error);
}

Destination *destination_open(const DestinationRequest *request, Error *error) {
    Destination *destination = allocate_zeroed(1, sizeof *destination);
    *destination = (Destination){.tree = request->tree,
                                 .stamp = request->stamp,
                                 .lock = -1,
                                 .overwrite = request->overwrite};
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

Destination *destination_open_file(const char *path, const char *mark, Error *error) {
    DestinationRequest request = {
        .path = path, .overwrite = true, .parts = {{.name = path_last_part(path), .mark = mark}}};
    return destination_open(&request, error);
}

static bool open_writer(File *file, off_t length, Error *error) {
    int descriptor = open(file->staged_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    file->writer.descriptor = descriptor;
    file->writer.reserves = true;
    return (descriptor >= 0 && (!length || ftruncate(descriptor, length) == 0) &&
            lseek(descriptor, length, SEEK_SET) == length) ||
           writer_fail(&file->writer, error);
}

bool destination_start(Destination *destination, const FileLengths *lengths, Error *error) {
    if (!destination->staging)
        return true;
    pthread_mutex_lock(&open_lock);
    destination->is_kept = lengths;
    if (!lengths) {
        unlinkat(destination->lock, JOURNAL_NAME, 0); // before anything that it describes
        path_empty_folder(destination->staging);
    }
    bool started = true;
    for (File *file = destination->written; file; file = file->next_written) {
        off_t length = lengths ? (off_t)lengths->bytes[file - destination->files] : 0;
        if (!length) // truncating to nothing would make ext4 write the file out on closing
            unlink(file->staged_path);
        started = started && open_writer(file, length, error);
    }
    // Where the file system cannot, --overwrite and --resume will not know a raw file.
    if (started && destination->stamp)
        fsetxattr(destination->voucher->writer.descriptor, OWNER_ATTRIBUTE, destination->stamp,
                  strlen(destination->stamp), 0);
    pthread_mutex_unlock(&open_lock);
    return started;
}

Writer *destination_writer(Destination *destination, size_t file) {
    return destination->files[file].is_written ? &destination->files[file].writer : NULL;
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

void destination_remove_from_tree(const Destination *destination, const char *name) {
    unlinkat(destination->lock, name, 0);
}

bool destination_is_complete(const Destination *destination) {
    return destination->is_complete;
}

const char *destination_staging(const Destination *destination) {
    return destination->staging;
}

bool destination_holds(const Destination *destination, const FileLengths *lengths) {
    struct stat status;
    for (File *file = destination->written; file; file = file->next_written) {
        uint64_t wanted = destination->staging ? lengths->bytes[file - destination->files] : 0;
        if (wanted && (stat(file->staged_path, &status) != 0 || (uint64_t)status.st_size < wanted))
            return false;
    }
    return true;
}

static bool sync_tree(Destination *destination, Error *error) {
    return !destination->tree || syncfs(destination->lock) == 0 ||
           writer_fail(&destination->voucher->writer, error);
}

bool destination_measure(Destination *destination, bool syncs, FileLengths *lengths, Error *error) {
    *lengths = (FileLengths){0};
    if (!destination->staging)
        return true;
    for (File *file = destination->written; file; file = file->next_written) {
        Writer *writer = &file->writer;
        if (!writer_flush(writer, error))
            return false;
        if (syncs && fdatasync(writer->descriptor) != 0)
            return writer_fail(writer, error);
        lengths->bytes[file - destination->files] =
            (uint64_t)lseek(writer->descriptor, 0, SEEK_CUR);
    }
    return !syncs || sync_tree(destination, error);
}

void destination_keep(Destination *destination, bool keeps) {
    pthread_mutex_lock(&open_lock);
    destination->is_kept = keeps;
    pthread_mutex_unlock(&open_lock);
}

// An earlier output is given up only for one that would survive a power cut.
static bool finish_files(Destination *destination, Error *error) {
    bool replaces = destination->staging && path_exists(destination->voucher->path);
    for (File *file = destination->written; file; file = file->next_written) {
        file->writer.syncs = replaces && file <= destination->voucher;
        if (!writer_close(&file->writer, error))
            return false;
    }
    return !replaces || sync_tree(destination, error);
}

static bool become_output(Destination *destination) {
    if (!destination->folder_is_new || path_exists(destination->folder))
        return false;
    unlinkat(destination->lock, JOURNAL_NAME, 0);
    for (size_t note = MAX_PARTS; note < DESTINATION_FILES; note++)
        unlinkat(destination->lock, NOTE_NAMES[note], 0);
    if (rename(destination->staging, destination->folder) != 0)
        return false;
    free(destination->staging);
    destination->staging = NULL;
    return true;
}

bool destination_publish(Destination *destination, Error *error) {
    if (!finish_files(destination, error))
        return false;
    if (!destination->staging)
        return true;
    pthread_mutex_lock(&open_lock);
    bool published = become_output(destination) ||
                     (replace_check(destination, error) && replace_output(destination, error));
    destination->is_kept &= !published;
    pthread_mutex_unlock(&open_lock);
    return published;
}

// Under a signal, workers may still be adding to a tree.
static void remove_staging(const Destination *destination) {
    if (!destination->staging || destination->is_kept)
        return;
    unlinkat(destination->lock, JOURNAL_NAME, 0);
    for (int attempt = 0; attempt < 100; attempt++) {
        path_empty_folder(destination->staging);
        if (rmdir(destination->staging) == 0 || errno != ENOTEMPTY)
            break;
    }
}

void destination_close(Destination *destination) {
    if (!destination)
        return;
    for (File *file = destination->written; file; file = file->next_written) {
        writer_discard(&file->writer);
    }
    pthread_mutex_lock(&open_lock);
    Destination **link = &open_destinations;
    while (*link != destination)
        link = &(*link)->next_open;
    *link = destination->next_open;
    remove_staging(destination);
    pthread_mutex_unlock(&open_lock);
    for (size_t i = 0; i < DESTINATION_FILES; i++) {
        free(destination->files[i].path);
        free(destination->files[i].staged_path);
    }
    if (destination->lock >= 0)
        close(destination->lock);
    free(destination->staging);
    free(destination->folder);
    free(destination);
}

const char *destination_abandon_all(void) {
    pthread_mutex_lock(&open_lock); // for good
    const char *kept = NULL;
    for (Destination *open = open_destinations; open; open = open->next_open) {
        remove_staging(open);
        kept = open->is_kept && open->stamp ? open->staging : kept;
    }
    return kept;
}
