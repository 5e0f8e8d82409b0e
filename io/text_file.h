// Reads the text files that users write: UTF-8, with or without a byte-order mark, and with any of
// the usual line ends. Failures are usage errors that name the file.
#pragma once

#include "base/text.h"

// `number` counts from 1, and the line has no line end.
typedef bool (*LineHandler)(void *context, char *line, size_t number, Error *error);

// "-" is standard input. A file longer than `max_bytes` is refused.
bool text_file_each_line(const char *path, size_t max_bytes, LineHandler handle, void *context,
                         Error *error);

bool text_file_read(const char *path, size_t max_bytes, Text *text, Error *error);

// 0 if `text` does not start with one.
size_t byte_order_mark_length(const char *text);
