#include "io/text_file.h"

#include "base/util.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_LINE MIB

typedef struct {
    LineHandler handle;
    void *context;
    size_t line_number;
} Reader;

size_t byte_order_mark_length(const char *text) {
    static const char MARK[] = "\xEF\xBB\xBF";
    return strncmp(text, MARK, strlen(MARK)) == 0 ? strlen(MARK) : 0;
}

// Handles the complete lines in `text`, and returns where the rest starts; NULL on failure.
static char *handle_lines(Reader *reader, char *text, bool at_end, Error *error) {
    for (;;) {
        char *end = text + strcspn(text, "\r\n");
        bool complete = *end == '\n' || (*end == '\r' && end[1]) || (at_end && *text);
        if (!complete)
            return text;
        char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
        *end = '\0';
        if (!reader->line_number)
            text += byte_order_mark_length(text);
        if (!reader->handle(reader->context, text, ++reader->line_number, error))
            return NULL;
        text = next;
    }
}

static bool read_lines(Reader *reader, FILE *file, char *buffer, size_t max_bytes, Error *error) {
    for (size_t kept = 0, total = 0; !feof(file);) {
        size_t count = fread(buffer + kept, 1, LONGEST_LINE + 1 - kept, file);
        if (ferror(file))
            return REFUSE(error, "%s", strerror(errno));
        if (memchr(buffer + kept, 0, count))
            return REFUSE(error, "not UTF-8 text (it is UTF-16 or binary); save it as UTF-8");
        if ((total += count) > max_bytes)
            return REFUSE(error, "longer than the limit of %zu bytes", max_bytes);
        buffer[kept + count] = '\0';
        char *rest = handle_lines(reader, buffer, feof(file), error);
        if (!rest)
            return false;
        kept = strlen(rest);
        if (kept > LONGEST_LINE)
            return REFUSE(error, "line %zu is longer than 1 MiB", reader->line_number + 1);
        memmove(buffer, rest, kept);
    }
    return true;
}

bool text_file_each_line(const char *path, size_t max_bytes, LineHandler handle, void *context,
                         Error *error) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return REFUSE(error, "%s: %s", path, strerror(errno));
    char *buffer = checked(malloc(LONGEST_LINE + 2));
    Reader reader = {handle, context, 0};
    bool read = read_lines(&reader, file, buffer, max_bytes, error) || FAIL_AT(error, "%s", path);
    free(buffer);
    if (file != stdin)
        fclose(file);
    return read;
}

static bool append_line(void *text, char *line, size_t number, Error *error) {
    (void)error;
    text_add(text, number > 1 ? "\n" : "");
    text_add(text, line);
    return true;
}

bool text_file_read(const char *path, size_t max_bytes, Text *text, Error *error) {
    text_add(text, "");
    return text_file_each_line(path, max_bytes, append_line, text, error);
}
