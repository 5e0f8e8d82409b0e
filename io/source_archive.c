// Tars and zips, listed as the folder that they would unpack to. A WebDataset tar and a compressed
// one keep their own order.
#include "base/util.h"
#include "io/archive.h"
#include "io/paths.h"
#include "io/source.h"
#include "io/text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const ARCHIVE_EXTENSIONS[] = {".tar",    ".tar.gz",  ".tgz", ".tar.bz2",
                                                 ".tar.xz", ".tar.zst", ".zip", NULL};

struct Contents {
    char *path;
    Member *members; // of the images, until the listing takes them
    size_t member_capacity;
    size_t first_member; // their place there
    StringList images, folders;
    StringList twins; // of each image: the entry that it is a hard link to, or nothing
    StringList label_keys, labels;
    size_t other_files;
    size_t wrapper; // the length of the one folder, with its slash, that holds everything
    bool is_streamed;
    Contents *named_before;
};

// Part of a name.
typedef struct {
    const char *start;
    size_t length;
} Span;

bool name_is_archive(const char *name) {
    return ends_with_one_of(name, ARCHIVE_EXTENSIONS);
}

static bool has_hidden_part(const char *name) {
    for (size_t length; *name; name += length + (name[length] == '/'))
        if (name_is_hidden(name, length = strcspn(name, "/")))
            return true;
    return false;
}

// WebDataset groups the files whose names agree up to the first dot of their last part.
static size_t key_length(const char *name) {
    const char *last = path_last_part(name);
    return (size_t)(last - name) + strcspn(last, ".");
}

static void note_folder(Contents *archive, const char *name, bool is_folder) {
    char *folder = is_folder ? path_join(name, "") : path_folder_prefix(name);
    StringList *folders = &archive->folders;
    if (*folder && *name &&
        (!folders->count || strcmp(folder, string_list_at(folders, folders->count - 1)) != 0))
        string_list_add(folders, folder);
    free(folder);
}

static void note_image(Contents *archive, const ArchiveEntry *entry) {
    size_t count = archive->images.count;
    archive->members =
        array_grow(archive->members, count, &archive->member_capacity, sizeof(Member));
    archive->members[count] = entry->member;
    string_list_add(&archive->images, entry->name);
    string_list_add(&archive->twins, entry->twin ? entry->twin : "");
    archive->is_streamed |= entry->member.kind == MEMBER_STREAMED;
}

static bool note_entry(void *context, const ArchiveEntry *entry, Error *error) {
    (void)error;
    Contents *archive = context;
    const char *name = path_confined(entry->name);
    if (has_hidden_part(name))
        return true;
    note_folder(archive, name, entry->is_folder);
    if (entry->label) {
        string_list_add_part(&archive->label_keys, entry->name, key_length(entry->name));
        string_list_add(&archive->labels, entry->label);
    } else if (!entry->is_folder && name_is_image(name)) {
        note_image(archive, entry);
    } else {
        archive->other_files += !entry->is_folder;
    }
    return true;
}

static void follow_hard_links(Contents *archive) {
    for (size_t i = 0; i < archive->images.count; i++) {
        const char *twin = string_list_at(&archive->twins, i);
        size_t target = *twin ? string_list_find(&archive->images, twin) : NOT_FOUND;
        if (target != NOT_FOUND)
            archive->members[i] = archive->members[target];
    }
    string_list_free(&archive->twins);
}

// The name below the wrapper.
static const char *inner_name(const Contents *archive, size_t image) {
    return path_confined(string_list_at(&archive->images, image)) + archive->wrapper;
}

// Packing a dataset's folder, as people mostly do, puts that folder round its classes.
static bool strip_wrapper(Contents *archive, const StringList *classes) {
    const char *wrapper = NULL;
    size_t length = 0;
    for (size_t i = 0; i < archive->images.count; i++) {
        const char *name = inner_name(archive, i), *slash = strchr(name, '/');
        if (!wrapper)
            length = strcspn(wrapper = name, "/") + 1;
        if (!slash || !strchr(slash + 1, '/') || strncmp(name, wrapper, length) != 0)
            return false;
    }
    if (!wrapper)
        return false;
    char *name = checked(strndup(wrapper, length - 1));
    if (string_list_find(classes, name) != NOT_FOUND)
        length = 0;
    free(name);
    archive->wrapper += length;
    return length;
}

Contents *contents_read(const char *path, Error *error) {
    if (path_is_special(path)) {
        error_set_usage(error, "%s: an archive is read twice, so it must be a regular file", path);
        return NULL;
    }
    Contents *archive = allocate_zeroed(1, sizeof *archive);
    archive->path = checked(strdup(path));
    if (!(ends_with_any_case(path, ".zip") ? zip_walk : tar_walk)(path, note_entry, archive,
                                                                  error)) {
        error_locate(error, "%s", path);
        contents_free(archive);
        return NULL;
    }
    string_list_sort(&archive->images);
    string_list_sort(&archive->label_keys);
    follow_hard_links(archive);
    return archive;
}

static void join_listing(Listing *listing, Contents *archive) {
    archive->first_member = listing->member_count;
    for (size_t i = 0; i < archive->images.count; i++) {
        listing->members = array_grow(listing->members, listing->member_count,
                                      &listing->member_capacity, sizeof(Member));
        listing->members[listing->member_count] = archive->members[i];
        listing->members[listing->member_count++].archive = (uint32_t)listing->archives.count;
    }
    free(archive->members);
    archive->members = NULL;
    string_list_add(&listing->archives, archive->path);
    while (strip_wrapper(archive, &listing->classes)) {
    }
}

static void collect_classes(Lister *lister, const Contents *archive) {
    const char *wrapper = archive->wrapper ? inner_name(archive, 0) - archive->wrapper : "";
    for (size_t i = 0; i < archive->folders.count; i++) {
        const char *folder = string_list_at(&archive->folders, i);
        if (strncmp(folder, wrapper, archive->wrapper) == 0 && *(folder += archive->wrapper))
            string_list_add_part(&lister->class_folders, folder, strcspn(folder, "/"));
    }
}

void contents_open(Lister *lister, Contents *archive) {
    join_listing(lister->listing, archive);
    if (!archive->labels.count)
        collect_classes(lister, archive);
}

void contents_free(Contents *archive) {
    for (Contents *next; archive; archive = next) {
        next = archive->named_before;
        string_list_free(&archive->images);
        string_list_free(&archive->folders);
        string_list_free(&archive->twins);
        string_list_free(&archive->label_keys);
        string_list_free(&archive->labels);
        free(archive->members);
        free(archive->path);
        free(archive);
    }
}

// Up to a slash, or empty if there is none.
static Span span_to(const char *name, const char *slash) {
    return (Span){name, slash ? (size_t)(slash - name) : 0};
}

static int compare_spans(Span a, Span b) {
    int order = memcmp(a.start, b.start, MIN(a.length, b.length));
    return order ? order : COMPARE(a.length, b.length);
}

// By class, folder and name, as source_folder.c lists.
static int compare_images(const void *a, const void *b, void *archive) {
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    const char *left = inner_name(archive, first), *right = inner_name(archive, second);
    int order = compare_spans(span_to(left, strchr(left, '/')), span_to(right, strchr(right, '/')));
    if (!order)
        order =
            compare_spans(span_to(left, strrchr(left, '/')), span_to(right, strrchr(right, '/')));
    if (!order)
        order = strcmp(left, right);
    return order ? order : COMPARE(first, second);
}

static bool read_label(Listing *listing, const Contents *archive, const char *key, int64_t *label,
                       Error *error) {
    size_t position = string_list_find(&archive->label_keys, key);
    if (position == NOT_FOUND)
        return true;
    const char *text = string_list_at(&archive->labels, position);
    text += byte_order_mark_length(text);
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    char *trimmed = checked(strndup(text, length));
    bool read = label_parse(trimmed, label) ||
                FAIL(error, "%s:%s.cls: expected an integer label, found \"%s\"", archive->path,
                     key, trimmed);
    free(trimmed);
    return listing->labelled = read;
}

static bool find_label(Lister *lister, const Contents *archive, size_t image, int64_t *label,
                       Error *error) {
    const char *name = string_list_at(&archive->images, image), *inner = inner_name(archive, image);
    bool has_labels = archive->labels.count;
    if (!has_labels && !strchr(inner, '/'))
        return true;
    char *key =
        checked(has_labels ? strndup(name, key_length(name)) : strndup(inner, strcspn(inner, "/")));
    bool found = has_labels ? read_label(lister->listing, archive, key, label, error)
                            : lister_find_class(lister, archive->path, key, label, error);
    free(key);
    return found;
}

static ListedImage describe_image(const Contents *archive, size_t image) {
    size_t skipped = (size_t)(inner_name(archive, image) - string_list_at(&archive->images, image));
    return (ListedImage){(uint32_t)(strlen(archive->path) + 1 + skipped),
                         (uint32_t)(archive->first_member + image), NO_LABEL};
}

bool contents_list(Lister *lister, const Contents *archive, Error *error) {
    size_t count = archive->images.count, *order = allocate_sequence(count);
    if (!archive->is_streamed && !archive->labels.count)
        qsort_r(order, count, sizeof *order, compare_images, (void *)archive);
    char *prefix = format_string("%s:", archive->path);
    bool listed = true;
    for (size_t i = 0; listed && i < count; i++) {
        ListedImage image = describe_image(archive, order[i]);
        listed = find_label(lister, archive, order[i], &image.label, error);
        lister_add(lister, prefix, string_list_at(&archive->images, order[i]), image);
    }
    lister->listing->other_files += archive->other_files;
    free(prefix);
    free(order);
    return listed;
}

// `*found` is NULL if `path` is not an archive.
static bool open_named(Lister *lister, const char *path, Contents **found, Error *error) {
    for (*found = lister->named_archives; *found; *found = (*found)->named_before)
        if (strcmp((*found)->path, path) == 0)
            return true;
    if (!name_is_archive(path) || !path_exists(path) || path_is_folder(path))
        return true;
    if (!(*found = contents_read(path, error)))
        return false;
    join_listing(lister->listing, *found);
    (*found)->named_before = lister->named_archives;
    lister->named_archives = *found;
    return true;
}

bool contents_find_named(Lister *lister, const char *path, ListedImage *image, Error *error) {
    for (const char *colon = path; (colon = strchr(colon, ':')); colon++) {
        char *start = checked(strndup(path, (size_t)(colon - path)));
        Contents *archive;
        bool opened = open_named(lister, start, &archive, error);
        free(start);
        if (!opened)
            return false;
        size_t position = archive ? string_list_find(&archive->images, colon + 1) : NOT_FOUND;
        if (position != NOT_FOUND) {
            int64_t label = image->label;
            *image = describe_image(archive, position);
            image->label = label;
            break;
        }
    }
    return true;
}
