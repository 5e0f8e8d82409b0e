#include "base/text.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

void text_add_bytes(Text *text, const void *bytes, size_t count) {
    text->bytes = array_grow(text->bytes, text->length + count, &text->capacity, 1);
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
}

void text_add(Text *text, const char *string) {
    text_add_bytes(text, string, strlen(string));
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
    char *piece = NULL;
    int length = vasprintf(&piece, format, arguments);
    text_add_bytes(text, checked(length < 0 ? NULL : piece), (size_t)length);
    free(piece);
}

void text_printf(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_free(Text *text) {
    free(text->bytes);
    *text = (Text){0};
}

// The length of the UTF-8 character at `string`, or 0 if there is none.
static size_t read_character(const char *string, wchar_t *character) {
    *character = (unsigned char)*string;
    if (*character < 0x80)
        return 1;
    size_t length = mbrtowc(character, string, strnlen(string, 4), &(mbstate_t){0});
    return length <= 4 && *character <= 0x10FFFF ? length : 0;
}

void text_add_json_string(Text *text, const char *string) {
    text_add(text, "\"");
    const char *unwritten = string;
    while (*string) {
        wchar_t character;
        size_t length = read_character(string, &character);
        bool quoting = character == '"' || character == '\\';
        // Python's splitlines() would break a line of JSON at the last three.
        bool control =
            character < ' ' || character == 0x85 || character == 0x2028 || character == 0x2029;
        if (length && !quoting && !control) {
            string += length;
            continue;
        }
        text_add_bytes(text, unwritten, (size_t)(string - unwritten));
        if (!length)
            text_printf(text, "\\udc%02x", (unsigned char)*string);
        else if (control)
            text_printf(text, "\\u%04x", (unsigned)character);
        else
            text_add_bytes(text, (char[]){'\\', *string}, 2);
        unwritten = string += MAX(length, 1);
    }
    text_add(text, unwritten);
    text_add(text, "\"");
}

void text_add_json_list(Text *text, const Text *values) {
    text_add(text, "[");
    if (values->length)
        text_add_bytes(text, values->bytes + 1, values->length - 1);
    text_add(text, "]");
}

void text_add_printable(Text *text, const char *string) {
    text_add(text, "");
    while (*string) {
        wchar_t character;
        size_t length = read_character(string, &character);
        if (!length || character < ' ' || (character >= 0x7F && character < 0xA0)) {
            text_printf(text, "\\x%02x", (unsigned char)*string++);
        } else {
            text_add_bytes(text, string, length);
            string += length;
        }
    }
}

void text_add_number(Text *text, double value) {
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    text_add(text, digits);
}

void text_add_numbers(Text *text, const double *values, int count, const char *separator) {
    text_add(text, "[");
    for (int i = 0; i < count; i++) {
        text_add(text, i ? separator : "");
        text_add_number(text, values[i]);
    }
    text_add(text, "]");
}

void text_add_count(Text *text, size_t count) {
    size_t unit = 1;
    while (count / unit >= 1000)
        unit *= 1000;
    text_printf(text, "%zu", count / unit);
    while (unit /= 1000)
        text_printf(text, ",%03zu", count / unit % 1000);
}

void text_add_size(Text *text, size_t bytes) {
    static const char *const UNITS[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(UNITS); unit++)
        amount /= 1024;
    text_printf(text, "%.*f %s", unit && amount < 100 ? 1 : 0, amount, UNITS[unit]);
}
