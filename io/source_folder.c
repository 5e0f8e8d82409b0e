// Folders, in the order of torchvision's ImageFolder: class by class, within a class by the full
// path of each folder, and within a folder by file name.
#include "base/util.h"
#include "io/paths.h"
#include "io/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    StringList folders, images;
    size_t other_files;
} Entries;

struct Folder {
    char *path;
    dev_t device;
    ino_t inode;
    const Folder *parent;
    uint32_t root; // the length of the input's path
    Entries entries;
};

static bool leads_to_folder(DIR *directory, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return fstatat(dirfd(directory), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static bool read_entries(Folder *folder, Error *error) {
    DIR *directory = opendir(folder->path);
    if (!directory)
        return FAIL(error, "cannot list %s: %s", folder->path, strerror(errno));
    Entries *entries = &folder->entries;
    for (struct dirent *entry; (errno = 0, entry = readdir(directory));) {
        if (name_is_hidden(entry->d_name, strlen(entry->d_name)))
            continue;
        if (leads_to_folder(directory, entry))
            string_list_add(&entries->folders, entry->d_name);
        else if (name_is_image(entry->d_name))
            string_list_add(&entries->images, entry->d_name);
        else
            entries->other_files++;
    }
    int problem = errno;
    closedir(directory);
    string_list_sort(&entries->folders);
    string_list_sort(&entries->images);
    return !problem || FAIL(error, "cannot list %s: %s", folder->path, strerror(problem));
}

void folder_free(Folder *folder) {
    if (!folder)
        return;
    string_list_free(&folder->entries.folders);
    string_list_free(&folder->entries.images);
    free(folder->path);
    free(folder);
}

// `parent` is NULL for an input. A link back to an ancestor opens as empty: its images are listed.
static Folder *read_folder(const Folder *parent, const char *name, Error *error) {
    Folder *folder = allocate_zeroed(1, sizeof *folder);
    folder->path = parent ? path_join(parent->path, name) : checked(strdup(name));
    folder->parent = parent;
    folder->root = parent ? parent->root : (uint32_t)strlen(name);
    struct stat status;
    if (stat(folder->path, &status) == 0) {
        folder->device = status.st_dev;
        folder->inode = status.st_ino;
    }
    for (; parent; parent = parent->parent)
        if (parent->device == folder->device && parent->inode == folder->inode)
            return folder;
    if (read_entries(folder, error))
        return folder;
    folder_free(folder);
    return NULL;
}

static void add_images(Lister *lister, const Folder *folder, int64_t label) {
    char *prefix = path_join(folder->path, "");
    for (size_t i = 0; i < folder->entries.images.count; i++)
        lister_add(lister, prefix, string_list_ranked(&folder->entries.images, i),
                   (ListedImage){folder->root, NO_MEMBER, label});
    lister->listing->other_files += folder->entries.other_files;
    free(prefix);
}

static int compare_folders(const void *a, const void *b) {
    return strcmp((*(Folder *const *)a)->path, (*(Folder *const *)b)->path);
}

static bool list_class(Lister *lister, const Folder *input, const char *name, Error *error) {
    int64_t label;
    if (!lister_find_class(lister, input->path, name, &label, error))
        return false;
    size_t count = 0, capacity = 0;
    Folder **tree = array_grow(NULL, 0, &capacity, sizeof(Folder *));
    bool opened = (tree[count] = read_folder(input, name, error));
    count += opened;
    for (size_t i = 0; opened && i < count; i++)
        for (size_t k = 0; opened && k < tree[i]->entries.folders.count; k++) {
            tree = array_grow(tree, count, &capacity, sizeof(Folder *));
            opened = (tree[count] = read_folder(
                          tree[i], string_list_at(&tree[i]->entries.folders, k), error));
            count += opened;
        }
    qsort(tree, count, sizeof(Folder *), compare_folders);
    for (size_t i = 0; i < count; i++) {
        add_images(lister, tree[i], label);
        folder_free(tree[i]);
    }
    free(tree);
    return opened;
}

Folder *folder_open(Lister *lister, const char *path, Error *error) {
    Folder *folder = read_folder(NULL, path, error);
    for (size_t i = 0; folder && i < folder->entries.folders.count; i++)
        string_list_add(&lister->class_folders, string_list_at(&folder->entries.folders, i));
    return folder;
}

bool folder_list(Lister *lister, const Folder *folder, Error *error) {
    add_images(lister, folder, NO_LABEL);
    bool listed = true;
    for (size_t i = 0; listed && i < folder->entries.folders.count; i++)
        listed = list_class(lister, folder, string_list_ranked(&folder->entries.folders, i), error);
    return listed;
}
