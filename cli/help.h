// What --help prints, and the parts of it that the manual page and completion repeat.
#pragma once

#include "base/text.h"
#include "cli/commands.h"

#include <stdio.h>

#define PURPOSE "turns images into training tensors, with Pillow's exact pixels"

// By exit code.
extern const char *const EXIT_MEANINGS[EXIT_CODE_COUNT];

// The first line of a command's summary, for "%.*s".
#define FIRST_LINE(summary) (int)strcspn(summary, "\n"), summary

// Adds a line such as "P is report, skip or stop." for a flag that has choices.
void help_describe_choices(const Flag *flag, Text *text);

void help_print_overview(FILE *stream);
void help_print_command(const Command *command);
