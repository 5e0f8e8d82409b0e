#include "pipeline/json_file.h"

#include "base/util.h"
#include "io/text_file.h"

#include <string.h>

#define LONGEST_FILE MIB

static bool refuse_syntax(const char *text, const char *stop, Error *error) {
    size_t line = 1, column = 1;
    for (; text < stop; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + ((*text & 0xC0) != 0x80);
    }
    if (!stop[strspn(stop, " \t\r\n")])
        return REFUSE(error, "line %zu, column %zu: the JSON ends too early", line, column);
    return REFUSE(error,
                  "line %zu, column %zu: not valid JSON, which needs straight double quotes and "
                  "allows no comments or trailing commas",
                  line, column);
}

cJSON *json_parse_object(const char *text, Error *error) {
    const char *stop = text;
    cJSON *root = cJSON_ParseWithOpts(text, &stop, true);
    if (cJSON_IsObject(root))
        return root;
    if (root)
        error_set_usage(error, "expected an object, between { and }");
    else
        refuse_syntax(text, stop, error);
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
