// Many strings in one allocation, which can be walked in sorted order and searched.
#pragma once

#include "base/text.h"

#include <stdint.h>

#define NOT_FOUND SIZE_MAX

// Zero-initialise to start.
typedef struct {
    Text bytes; // each string ends with a NUL
    size_t *starts;
    size_t count, capacity;
    size_t *sorted; // positions, once string_list_sort has run
} StringList;

void string_list_add(StringList *list, const char *string);
void string_list_add_part(StringList *list, const char *string, size_t length);
void string_list_add_joined(StringList *list, const char *first, const char *second);
void string_list_free(StringList *list);

// Adds it as a JSON list.
void string_list_describe(const StringList *list, Text *text);

// The pointer lasts until the next string is added.
static inline const char *string_list_at(const StringList *list, size_t position) {
    return list->bytes.bytes + list->starts[position];
}

// Fills `sorted`, by bytes and then by position. The functions below need it to be current.
void string_list_sort(StringList *list);

static inline const char *string_list_ranked(const StringList *list, size_t rank) {
    return string_list_at(list, list->sorted[rank]);
}

// The last position that holds `string`, or NOT_FOUND.
size_t string_list_find(const StringList *list, const char *string);

// The first rank whose string equals the one ranked before it, or NOT_FOUND.
size_t string_list_find_twin(const StringList *list);
