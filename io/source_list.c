// The lists that users write. --list has a path on each line, optionally with a tab and a label,
// and --classes has a name.
#include "io/paths.h"
#include "io/source.h"
#include "io/text_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Lister *lister;
    char *folder; // with its slash, or empty
} ListReader;

// Drops trailing blanks, and the quotes that spreadsheets and Windows put round a field.
static char *clean_field(char *field) {
    char *end = strchr(field, '\0');
    while (end > field && isblank((unsigned char)end[-1]))
        *--end = '\0';
    if (end - field < 2 || *field != '"' || end[-1] != '"')
        return field;
    char *to = field;
    for (char *from = field + 1; from < end - 1; from += 1 + (from[0] == '"' && from[1] == '"'))
        *to++ = *from;
    *to = '\0';
    return field;
}

// Such as "cats/a.jpg 3" or "cats/a.jpg,3".
static bool looks_labelled(const char *line) {
    const char *digits = strchr(line, '\0');
    while (digits > line && isdigit((unsigned char)digits[-1]))
        digits--;
    return *digits && digits > line && strchr(" ,;", digits[-1]);
}

static bool add_line(void *context, char *line, size_t number, Error *error) {
    ListReader *reader = context;
    Listing *listing = reader->lister->listing;
    char *rest = line, *path = clean_field(strsep(&rest, "\t")),
         *text = rest ? clean_field(rest) : "";
    int64_t label = NO_LABEL;
    if (!*path)
        return !*text || REFUSE(error, "line %zu: expected a path before the tab", number);
    if (*text && !label_parse(text, &label))
        return REFUSE(error, "line %zu: expected an integer label after the tab, found \"%.60s\"",
                      number, text);
    listing->labelled |= *text != '\0';
    const char *folder = *path == '/' ? "" : reader->folder;
    ListedImage image = {*path == '/' ? NO_ROOT : (uint32_t)strlen(folder), NO_MEMBER, label};
    if (!lister_add_named(reader->lister, folder, path, image, error))
        return false;
    return rest || !looks_labelled(path) ||
           path_exists(listing_file(listing, listing->count - 1)) ||
           REFUSE(error,
                  "line %zu: there is no file \"%.200s\"; if it ends with a label, put a tab "
                  "before that",
                  number, path);
}

bool list_file_read(Lister *lister, const char *path, Error *error) {
    // A list that comes through a pipe has no folder of its own.
    ListReader reader = {lister, path_folder_prefix(path_descriptor(path) >= 0 ? "" : path)};
    bool read = text_file_each_line(path, SIZE_MAX, add_line, &reader, error);
    free(reader.folder);
    return read;
}

static bool add_class(void *classes, char *line, size_t number, Error *error) {
    (void)number, (void)error;
    const char *name = clean_field(line);
    if (*name)
        string_list_add(classes, name);
    return true;
}

bool classes_file_read(StringList *classes, const char *path, Error *error) {
    if (!text_file_each_line(path, SIZE_MAX, add_class, classes, error))
        return false;
    if (!classes->count)
        return REFUSE(error, "%s names no class", path);
    string_list_sort(classes);
    size_t twin = string_list_find_twin(classes);
    return twin == NOT_FOUND || REFUSE(error, "%s names the class \"%s\" twice", path,
                                       string_list_ranked(classes, twin));
}
