#include "base/string_list.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

static void start_string(StringList *list) {
    list->starts = array_grow(list->starts, list->count, &list->capacity, sizeof *list->starts);
    list->starts[list->count++] = list->bytes.length;
}

void string_list_add_part(StringList *list, const char *string, size_t length) {
    start_string(list);
    text_add_bytes(&list->bytes, string, length);
    text_add_bytes(&list->bytes, "", 1);
}

void string_list_add(StringList *list, const char *string) {
    string_list_add_part(list, string, strlen(string));
}

void string_list_add_joined(StringList *list, const char *first, const char *second) {
    start_string(list);
    text_add(&list->bytes, first);
    text_add_bytes(&list->bytes, second, strlen(second) + 1);
}

void string_list_free(StringList *list) {
    text_free(&list->bytes);
    free(list->starts);
    free(list->sorted);
    *list = (StringList){0};
}

void string_list_describe(const StringList *list, Text *text) {
    text_add(text, "[");
    for (size_t i = 0; i < list->count; i++) {
        text_add(text, i ? "," : "");
        text_add_json_string(text, string_list_at(list, i));
    }
    text_add(text, "]");
}

static int compare_positions(const void *a, const void *b, void *list) {
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    int order = strcmp(string_list_at(list, left), string_list_at(list, right));
    return order ? order : COMPARE(left, right);
}

void string_list_sort(StringList *list) {
    free(list->sorted);
    list->sorted = allocate_sequence(list->count);
    qsort_r(list->sorted, list->count, sizeof *list->sorted, compare_positions, list);
}

size_t string_list_find(const StringList *list, const char *string) {
    size_t low = 0, high = list->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(string_list_ranked(list, middle), string) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low && strcmp(string_list_ranked(list, low - 1), string) == 0;
    return found ? list->sorted[low - 1] : NOT_FOUND;
}

size_t string_list_find_twin(const StringList *list) {
    for (size_t rank = 1; rank < list->count; rank++)
        if (strcmp(string_list_ranked(list, rank - 1), string_list_ranked(list, rank)) == 0)
            return rank;
    return NOT_FOUND;
}
