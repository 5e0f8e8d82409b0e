// What --help prints, and the parts of it that the manual page and completion repeat.
#pragma once

#include "cli/commands.h"

#include <stdio.h>

#define PURPOSE "turns images into training tensors, with Pillow's exact pixels"

// By exit code.
extern const char *const EXIT_MEANINGS[EXIT_CODE_COUNT];

// The first line of a command's summary, for "%.*s".
#define FIRST_LINE(summary) (int)strcspn(summary, "\n"), summary

// Its help and then, after `gap`, any choices, as in "P is report, skip or stop." Free it.
char *help_describe_flag(const Flag *flag, const char *gap);

void help_print_overview(FILE *stream);
void help_print_command(const Command *command);
