#include "base/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void *checked(void *allocation) {
    if (!allocation) {
        fputs("gpuprep: out of memory\n", stderr);
        quick_exit(1);
    }
    return allocation;
}

void *allocate_zeroed(size_t count, size_t size) {
    return checked(calloc(MAX(count, 1), size));
}

size_t *allocate_sequence(size_t count) {
    size_t *numbers = allocate_zeroed(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = i;
    return numbers;
}

char *format_string(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = MAX(16, count + count / 2 + 1);
    return checked(reallocarray(items, *capacity, item_size));
}

bool ends_with_any_case(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(text + length - suffix_length, suffix) == 0;
}

bool ends_with_one_of(const char *text, const char *const *suffixes) {
    while (*suffixes && !ends_with_any_case(text, *suffixes))
        suffixes++;
    return *suffixes;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

struct timespec deadline_after(double seconds) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t nanoseconds = now.tv_nsec + (int64_t)(seconds * 1e9);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}
