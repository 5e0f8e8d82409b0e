// --list: one path on each line, optionally with a tab and a label.
#include "io/listing.h"
#include "io/paths.h"
#include "io/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Listing *listing;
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

// pandas writes a column of labels as 3.0 once one is missing.
static bool read_label(const char *text, int64_t *label) {
    char *end;
    errno = 0;
    *label = strtoll(text, &end, 10);
    if (!*end)
        return !errno;
    double number = strtod(text, &end);
    bool whole = !*end && fabs(number) < 0x1p53 && number == floor(number);
    *label = whole ? (int64_t)number : 0;
    return whole;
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
    Listing *listing = reader->listing;
    char *rest = line, *path = clean_field(strsep(&rest, "\t")),
         *text = rest ? clean_field(rest) : "";
    int64_t label = NO_LABEL;
    if (!*path)
        return !*text || REFUSE(error, "line %zu: expected a path before the tab", number);
    if (*text && !read_label(text, &label))
        return REFUSE(error, "line %zu: expected an integer label after the tab, found \"%.60s\"",
                      number, text);
    listing->labelled |= *text != '\0';
    if (*path == '/')
        listing_add(listing, "", path, NO_ROOT, label);
    else
        listing_add(listing, reader->folder, path, (uint32_t)strlen(reader->folder), label);
    return rest || !looks_labelled(path) ||
           path_exists(listing_path(listing, listing->count - 1)) ||
           REFUSE(error,
                  "line %zu: there is no file \"%.200s\"; if it ends with a label, put a tab "
                  "before that",
                  number, path);
}

bool list_file_read(Listing *listing, const char *path, Error *error) {
    // A list that comes through a pipe has no folder of its own.
    ListReader reader = {listing, path_folder_prefix(path_descriptor(path) >= 0 ? "" : path)};
    bool read = text_file_each_line(path, SIZE_MAX, add_line, &reader, error);
    free(reader.folder);
    return read;
}
