#include "base/names.h"

#include "base/util.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_COMPARED = 48 };

int names_find(const char *const *names, const char *word) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], word) == 0)
            return i;
    return -1;
}

void names_describe(const char *const *names, Text *text) {
    for (int i = 0; names[i]; i++)
        text_printf(text, "%s%s", !i ? "" : names[i + 1] ? ", " : " or ", names[i]);
}

// Insertions, deletions, replacements and swaps of neighbours, ignoring letter case.
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    return cost[rows][columns];
}

const char *names_nearest(const char *const *names, const char *word) {
    const char *nearest = NULL;
    size_t least = strlen(word) / 2 + 1;
    for (; *names; names++) {
        size_t distance = edit_distance(word, *names);
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

int names_choose(const char *const *names, const char *word, const char *noun, Error *error) {
    int position = names_find(names, word);
    if (position >= 0)
        return position;
    Text message = {0};
    text_printf(&message, "unknown %s \"%.100s\"", noun, word);
    const char *nearest = names_nearest(names, word);
    if (nearest)
        text_printf(&message, " (did you mean \"%s\"?)", nearest);
    text_add(&message, "; expected ");
    names_describe(names, &message);
    error_set_usage(error, "%s", message.bytes);
    text_free(&message);
    return -1;
}
