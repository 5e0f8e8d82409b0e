// --list: one path on each line, optionally with a tab and a label.
#include "io/listing.h"
#include "io/paths.h"
#include "io/text_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Listing *listing;
    char *folder; // with its slash, or empty
} ListReader;

static bool is_blank(const char *text) {
    return !text[strspn(text, " \t")];
}

static bool add_line(void *context, char *line, size_t number, Error *error) {
    ListReader *reader = context;
    if (is_blank(line))
        return true;
    int64_t label = NO_LABEL;
    char *tab = strchr(line, '\t');
    if (tab && !is_blank(tab)) {
        char *end;
        errno = 0;
        label = strtoll(tab + 1, &end, 10);
        if (errno || end == tab + 1 || !is_blank(end))
            return REFUSE(error,
                          "line %zu: expected an integer label after the tab, found \"%.60s\"",
                          number, tab + 1);
        reader->listing->labelled = true;
    }
    if (tab == line)
        return REFUSE(error, "line %zu: expected a path before the tab", number);
    if (tab)
        *tab = '\0';
    if (line[0] == '/')
        listing_add(reader->listing, "", line, NO_ROOT, label);
    else
        listing_add(reader->listing, reader->folder, line, (uint32_t)strlen(reader->folder), label);
    return true;
}

bool list_file_read(Listing *listing, const char *path, Error *error) {
    // A list that comes through a pipe has no folder of its own.
    bool piped = path_descriptor(path) >= 0;
    ListReader reader = {listing, path_folder_prefix(piped ? "" : path)};
    bool read = text_file_each_line(path, SIZE_MAX, add_line, &reader, error);
    free(reader.folder);
    return read;
}
