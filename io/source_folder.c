// Folders, in the order of torchvision's ImageFolder: class by class, within a class by the full
// path of each folder, and within a folder by file name.
#include "base/util.h"
#include "io/listing.h"
#include "io/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Formats that cannot be decoded are listed too, so that they are named rather than passed over.
static const char *const IMAGE_EXTENSIONS[] = {
    ".jpg",  ".jpeg", ".jpe",  ".jfif", ".mpo", ".png", ".apng", ".webp", ".tif", ".tiff",
    ".heic", ".heif", ".avif", ".bmp",  ".gif", ".tga", ".pbm",  ".pgm",  ".ppm", ".pnm",
};

typedef struct {
    char **items;
    size_t count, capacity;
} Strings;

typedef struct {
    Strings folders, images;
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

static void strings_add(Strings *strings, const char *string) {
    strings->items = array_grow(strings->items, strings->count, &strings->capacity, sizeof(char *));
    strings->items[strings->count++] = checked(strdup(string));
}

static void strings_free(Strings *strings) {
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
}

static void sort_strings(char **strings, size_t count) {
    if (count)
        qsort(strings, count, sizeof *strings, compare_strings);
}

static bool has_image_extension(const char *name) {
    for (size_t i = 0; i < COUNT_OF(IMAGE_EXTENSIONS); i++)
        if (ends_with_any_case(name, IMAGE_EXTENSIONS[i]))
            return true;
    return false;
}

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
        if (entry->d_name[0] == '.' || strcmp(entry->d_name, "__MACOSX") == 0)
            continue;
        if (leads_to_folder(directory, entry))
            strings_add(&entries->folders, entry->d_name);
        else if (has_image_extension(entry->d_name))
            strings_add(&entries->images, entry->d_name);
        else
            entries->other_files++;
    }
    int problem = errno;
    closedir(directory);
    sort_strings(entries->folders.items, entries->folders.count);
    sort_strings(entries->images.items, entries->images.count);
    return !problem || FAIL(error, "cannot list %s: %s", folder->path, strerror(problem));
}

void folder_free(Folder *folder) {
    if (!folder)
        return;
    strings_free(&folder->entries.folders);
    strings_free(&folder->entries.images);
    free(folder->path);
    free(folder);
}

// `parent` is NULL for an input. A link back to an ancestor opens as empty: its images are listed.
static Folder *folder_open(const Folder *parent, const char *name, Error *error) {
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

static void add_images(Listing *listing, const Folder *folder, int64_t label) {
    char *prefix = path_join(folder->path, "");
    for (size_t i = 0; i < folder->entries.images.count; i++)
        listing_add(listing, prefix, folder->entries.images.items[i], folder->root, label);
    listing->other_files += folder->entries.other_files;
    free(prefix);
}

static int compare_folders(const void *a, const void *b) {
    return strcmp((*(Folder *const *)a)->path, (*(Folder *const *)b)->path);
}

static bool list_class(Listing *listing, const Folder *input, const char *name, Error *error) {
    char **known =
        bsearch(&name, listing->classes, listing->class_count, sizeof name, compare_strings);
    size_t count = 0, capacity = 0;
    Folder **tree = array_grow(NULL, 0, &capacity, sizeof(Folder *));
    bool opened = (tree[count] = folder_open(input, name, error));
    count += opened;
    for (size_t i = 0; opened && i < count; i++)
        for (size_t k = 0; opened && k < tree[i]->entries.folders.count; k++) {
            tree = array_grow(tree, count, &capacity, sizeof(Folder *));
            opened = (tree[count] = folder_open(tree[i], tree[i]->entries.folders.items[k], error));
            count += opened;
        }
    qsort(tree, count, sizeof(Folder *), compare_folders);
    for (size_t i = 0; i < count; i++) {
        add_images(listing, tree[i], known - listing->classes);
        folder_free(tree[i]);
    }
    free(tree);
    return opened;
}

Folder *folder_collect_classes(Listing *listing, const char *path, Error *error) {
    Folder *folder = folder_open(NULL, path, error);
    if (!folder)
        return NULL;
    for (size_t i = 0; i < folder->entries.folders.count; i++) {
        listing->classes = array_grow(listing->classes, listing->class_count,
                                      &listing->class_capacity, sizeof(char *));
        listing->classes[listing->class_count++] =
            checked(strdup(folder->entries.folders.items[i]));
    }
    return folder;
}

void folder_settle_classes(Listing *listing) {
    sort_strings(listing->classes, listing->class_count);
    size_t kept = 0;
    for (size_t i = 0; i < listing->class_count; i++) {
        char *name = listing->classes[i];
        if (kept && strcmp(name, listing->classes[kept - 1]) == 0)
            free(name);
        else
            listing->classes[kept++] = name;
    }
    listing->class_count = kept;
}

bool folder_list_images(Listing *listing, const Folder *folder, Error *error) {
    add_images(listing, folder, NO_LABEL);
    bool listed = true;
    for (size_t i = 0; listed && i < folder->entries.folders.count; i++)
        listed = list_class(listing, folder, folder->entries.folders.items[i], error);
    return listed;
}
