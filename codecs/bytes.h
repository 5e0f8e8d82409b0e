// Borrowed bytes of a file, and the integers stored in them.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data;
    size_t length;
} Bytes;

// `count` must not exceed the length.
static inline Bytes bytes_after(Bytes bytes, size_t count) {
    return (Bytes){bytes.data + count, bytes.length - count};
}

// If `bytes` starts with `prefix`, moves past it.
static inline bool bytes_skip(Bytes *bytes, const char *prefix, size_t length) {
    if (bytes->length < length || memcmp(bytes->data, prefix, length) != 0)
        return false;
    *bytes = bytes_after(*bytes, length);
    return true;
}

#define SKIP_LITERAL(bytes, literal) bytes_skip(bytes, literal, sizeof(literal) - 1)

// Whether `bytes` starts with `pattern`, in which '?' stands for any byte.
static inline bool bytes_match(Bytes bytes, const char *pattern, size_t length) {
    if (bytes.length < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (pattern[i] != '?' && (uint8_t)pattern[i] != bytes.data[i])
            return false;
    return true;
}

#define MATCH_LITERAL(bytes, literal) bytes_match(bytes, literal, sizeof(literal) - 1)

static inline uint32_t read_integer(const uint8_t *data, int width, bool big_endian) {
    uint32_t value = 0;
    for (int i = 0; i < width; i++)
        value = value << 8 | data[big_endian ? i : width - 1 - i];
    return value;
}

static inline uint32_t read_big_endian(const uint8_t *data, int width) {
    return read_integer(data, width, true);
}

static inline uint32_t read_little_endian(const uint8_t *data, int width) {
    return read_integer(data, width, false);
}
