// Small helpers that every module uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> // MIN, MAX
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__(*(array))))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define PAGE (4 * KIB)

static inline size_t divide_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit;
}

static inline size_t round_up(size_t value, size_t unit) {
    return divide_up(value, unit) * unit;
}

// Bookkeeping allocations end the program when they fail. Image memory comes from a Pool instead.
void *checked(void *allocation) __attribute__((returns_nonnull));
void *allocate_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
size_t *allocate_sequence(size_t count) __attribute__((returns_nonnull)); // 0, 1, 2...
char *format_string(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Returns `items`, moved if need be, with room for the element at index `count`.
void *array_grow(void *items, size_t count, size_t *capacity, size_t item_size);

bool ends_with_any_case(const char *text, const char *suffix);
bool ends_with_one_of(const char *text, const char *const *suffixes); // the list ends with NULL

// On a clock that never jumps.
double seconds_now(void);

// For timed waits.
struct timespec deadline_after(double seconds);
