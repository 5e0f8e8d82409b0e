#include "pipeline/json_file.h"

#include "base/util.h"
#include "io/text_file.h"

#include <string.h>

#define LONGEST_FILE MIB

static void describe_syntax_error(const char *text, const char *stop, Error *error) {
    size_t line = 1, column = 1;
    for (const char *at = text; at < stop; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xC0) != 0x80);
    }
    error_set_usage(
        error, "line %zu, column %zu: not valid JSON; %s", line, column,
        text[strspn(text, " \t\r\n")]
            ? "look for a trailing comma, a comment, or a missing bracket or double quote"
            : "the file is empty");
}

cJSON *json_parse_object(const char *text, Error *error) {
    const char *stop = text;
    cJSON *root = cJSON_ParseWithOpts(text, &stop, true);
    if (cJSON_IsObject(root))
        return root;
    if (root)
        error_set_usage(error, "expected an object, between { and }");
    else
        describe_syntax_error(text, stop, error);
    cJSON_Delete(root);
    return NULL;
}

cJSON *json_load_object(const char *path, Error *error) {
    Text text = {0};
    cJSON *root = NULL;
    if (text_file_read(path, LONGEST_FILE, &text, error) &&
        !(root = json_parse_object(text.bytes, error)))
        error_locate(error, "%s", path);
    text_free(&text);
    return root;
}
