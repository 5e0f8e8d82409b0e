// Everything that is said on standard error: messages, and a progress bar on a terminal.
#pragma once

#include "base/text.h"

// One line after "gpuprep: ". Control characters in it, which may come from file names, are shown
// as escapes.
void console_say(const char *format, ...) PRINTF_LIKE(1);

void console_show_progress(size_t done, size_t total);
