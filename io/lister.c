// Builds a listing from the inputs.
#include "base/parallel.h"
#include "base/util.h"
#include "io/paths.h"
#include "io/source.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *const IMAGE_EXTENSIONS[] = {
    ".jpg",  ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".webp", ".tif", ".tiff", ".heic",
    ".heif", ".avif", ".bmp", ".gif",  ".tga", ".pbm", ".pgm",  ".ppm",  ".pnm", NULL,
};

// An input that is opened in the first walk over the inputs and listed in the second.
typedef struct {
    size_t number;
    Folder *folder;
    char *archive_path;
    Contents *archive;
} Container;

typedef struct {
    Lister lister;
    Container *containers;
    size_t container_count, container_capacity, next_container;
    size_t number; // of the input in hand
} Builder;

typedef bool (*Visit)(Builder *builder, Input input, Error *error);

bool name_is_image(const char *name) {
    return ends_with_one_of(name, IMAGE_EXTENSIONS);
}

bool name_is_hidden(const char *name, size_t length) {
    static const char FORKS[] = "__MACOSX";
    return *name == '.' || (length == strlen(FORKS) && memcmp(name, FORKS, length) == 0);
}

bool label_parse(const char *text, int64_t *label) {
    char *end;
    errno = 0;
    *label = strtoll(text, &end, 10);
    if (!*end)
        return *text && !errno;
    double number = strtod(text, &end);
    bool whole = !*end && fabs(number) < 0x1p53 && number == floor(number);
    *label = whole ? (int64_t)number : 0;
    return whole;
}

void lister_add(Lister *lister, const char *prefix, const char *name, ListedImage image) {
    Listing *listing = lister->listing;
    if (image.label == NO_LABEL && !listing->unlabelled++)
        listing->first_unlabelled = listing->count;
    if (image.member != NO_MEMBER && listing->members[image.member].kind == MEMBER_STREAMED &&
        !listing->streamed++)
        listing->first_streamed = listing->count;
    listing->images = array_grow(listing->images, listing->count, &listing->capacity, sizeof image);
    listing->images[listing->count++] = image;
    string_list_add_joined(&listing->paths, prefix, name);
}

bool lister_add_named(Lister *lister, const char *prefix, const char *name, ListedImage image,
                      Error *error) {
    char *path = strchr(name, ':') ? format_string("%s%s", prefix, name) : NULL;
    bool added = !path || contents_find_named(lister, path, &image, error);
    if (added)
        lister_add(lister, prefix, name, image);
    free(path);
    return added;
}

bool lister_find_class(Lister *lister, const char *input, const char *name, int64_t *label,
                       Error *error) {
    Listing *listing = lister->listing;
    size_t position = string_list_find(&listing->classes, name);
    *label = (int64_t)position;
    listing->labelled = true;
    return position != NOT_FOUND ||
           REFUSE(error, "%s has the class folder \"%s\", which is not in %s", input, name,
                  listing->classes_file);
}

static bool walk_paths(Builder *builder, const char *source, Visit visit, Error *error) {
    FILE *file = fopen(source, "rbe");
    if (!file)
        return FAIL(error, "%s: %s", source, strerror(errno));
    char *path = NULL;
    bool walked = true;
    for (size_t capacity = 0; walked && getdelim(&path, &capacity, '\0', file) > 0;
         builder->number++)
        walked = visit(builder, (Input){path, INPUT_PATHS}, error);
    free(path);
    fclose(file);
    return walked;
}

static bool walk(Builder *builder, const Input *inputs, size_t count, Visit visit, Error *error) {
    builder->number = 0;
    for (const Input *input = inputs; input < inputs + count; input++, builder->number++)
        if (!(input->kind == INPUT_PATHS ? walk_paths(builder, input->path, visit, error)
                                         : visit(builder, *input, error)))
            return false;
    return true;
}

// A million of these are listed without asking the file system.
static bool is_taken_for_image(Input input) {
    return input.kind == INPUT_PATHS && name_is_image(input.path);
}

static bool open_container(Builder *builder, Input input, Error *error) {
    if (input.kind == INPUT_LIST || is_taken_for_image(input))
        return true;
    Container container = {.number = builder->number};
    if (path_is_folder(input.path))
        container.folder = folder_open(&builder->lister, input.path, error);
    else if (name_is_archive(input.path) && path_exists(input.path))
        container.archive_path = checked(strdup(input.path));
    else
        return true;
    builder->containers = array_grow(builder->containers, builder->container_count,
                                     &builder->container_capacity, sizeof container);
    builder->containers[builder->container_count++] = container;
    return container.folder || container.archive_path;
}

static bool read_archive(void *containers, size_t number, Error *error) {
    Container *container = (Container *)containers + number;
    return !container->archive_path ||
           (container->archive = contents_read(container->archive_path, error));
}

// A tar has no index, so reading its names takes longer than a GPU needs for its images.
static bool open_archives(Builder *builder, size_t threads, Error *error) {
    if (!parallel_run(builder->container_count, threads, read_archive, builder->containers, error))
        return false;
    for (size_t i = 0; i < builder->container_count; i++)
        if (builder->containers[i].archive)
            contents_open(&builder->lister, builder->containers[i].archive);
    return true;
}

static void close_container(Builder *builder) {
    Container *container = &builder->containers[builder->next_container++];
    folder_free(container->folder);
    contents_free(container->archive);
    free(container->archive_path);
}

static bool list_image(Lister *lister, Input input, Error *error) {
    struct stat status;
    return lister_add_named(lister, "", input.path, (ListedImage){NO_ROOT, NO_MEMBER, NO_LABEL},
                            error) &&
           (is_taken_for_image(input) ||
            stat(listing_file(lister->listing, lister->listing->count - 1), &status) == 0 ||
            REFUSE(error, "%s: %s", input.path, strerror(errno)));
}

static bool list_input(Builder *builder, Input input, Error *error) {
    Lister *lister = &builder->lister;
    if (input.kind == INPUT_LIST)
        return list_file_read(lister, input.path, error);
    if (builder->next_container == builder->container_count ||
        builder->containers[builder->next_container].number != builder->number)
        return list_image(lister, input, error);
    const Container *container = &builder->containers[builder->next_container];
    bool listed = container->folder ? folder_list(lister, container->folder, error)
                                    : contents_list(lister, container->archive, error);
    close_container(builder);
    return listed;
}

static void settle_classes(Lister *lister) {
    StringList *folders = &lister->class_folders, *classes = &lister->listing->classes;
    if (lister->listing->classes_file)
        return;
    string_list_sort(folders);
    for (size_t rank = 0; rank < folders->count; rank++) {
        const char *name = string_list_ranked(folders, rank);
        if (!rank || strcmp(name, string_list_ranked(folders, rank - 1)) != 0)
            string_list_add(classes, name);
    }
    string_list_sort(classes);
    lister->listing->labelled = classes->count;
}

bool listing_build(Listing *listing, const Input *inputs, size_t input_count,
                   const char *classes_file, size_t threads, Error *error) {
    *listing = (Listing){.classes_file = classes_file};
    Builder builder = {.lister.listing = listing};
    bool listed = (!classes_file || classes_file_read(&listing->classes, classes_file, error)) &&
                  walk(&builder, inputs, input_count, open_container, error) &&
                  open_archives(&builder, threads, error);
    settle_classes(&builder.lister);
    listed = listed && walk(&builder, inputs, input_count, list_input, error);
    while (builder.next_container < builder.container_count)
        close_container(&builder);
    free(builder.containers);
    contents_free(builder.lister.named_archives);
    string_list_free(&builder.lister.class_folders);
    return listed;
}
