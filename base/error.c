#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void format_message(Error *error, bool usage, const char *format, va_list arguments) {
    error->usage = usage;
    error->passing = false;
    vsnprintf(error->text, sizeof error->text, format, arguments);
}

void error_set(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_message(error, false, format, arguments);
    va_end(arguments);
}

void error_set_usage(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_message(error, true, format, arguments);
    va_end(arguments);
}

void error_locate(Error *error, const char *format, ...) {
    Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    format_message(error, cause.usage, format, arguments);
    va_end(arguments);
    error->passing = cause.passing;
    size_t used = strlen(error->text);
    snprintf(error->text + used, sizeof error->text - used, ": %s", cause.text);
}
