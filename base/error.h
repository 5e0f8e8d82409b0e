// Failures travel upwards as text that is fit to show to the user.
#pragma once

#include <stdbool.h>

typedef struct {
    bool usage;   // the command line or the spec is at fault, rather than the run
    bool passing; // the same run may succeed later, as after a full disk
    char text[2048];
} Error;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

void error_set(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_set_usage(Error *error, const char *format, ...) PRINTF_LIKE(2);

// Puts "PLACE: " before the message.
void error_locate(Error *error, const char *format, ...) PRINTF_LIKE(2);

// For `return FAIL(error, ...)`. Macros, so that compilers and analysers see the `false`.
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define REFUSE(error, ...) (error_set_usage(error, __VA_ARGS__), false)
#define FAIL_AT(error, ...) (error_locate(error, __VA_ARGS__), false)
