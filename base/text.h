// A growing string, and safe ways to put a user's bytes into it.
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

// Zero-initialise to start. `bytes` is NUL-terminated once anything has been added.
typedef struct {
    char *bytes;
    size_t length, capacity;
} Text;

void text_add(Text *text, const char *string);
void text_add_bytes(Text *text, const void *bytes, size_t count);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(Text *text, const char *format, va_list arguments);
void text_free(Text *text);

// The two below expect a UTF-8 LC_CTYPE.

// Quoted and escaped. A byte that is not UTF-8 becomes \udcXX, as in Python's os.fsdecode.
void text_add_json_string(Text *text, const char *string);

// `values` holds JSON values, with a comma before each.
void text_add_json_list(Text *text, const Text *values);

// For terminals: control characters and bytes that are not UTF-8 become \xXX.
void text_add_printable(Text *text, const char *string);

// The shortest decimal that reads back as the same double.
void text_add_number(Text *text, double value);

// As a JSON list.
void text_add_numbers(Text *text, const double *values, int count, const char *separator);

// With commas between the thousands.
void text_add_count(Text *text, size_t count);

// Such as "1.5 GiB".
void text_add_size(Text *text, size_t bytes);
