#pragma once

#include "cli/flags.h"

#define VERSION "0.1.0"
#define VERSION_DATE "2027-01-02"

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE, EXIT_BAD_IMAGES, EXIT_CODE_COUNT };

extern const Command RUN_COMMAND, PREVIEW_COMMAND, STATS_COMMAND, EXPLAIN_COMMAND, IMPORT_COMMAND,
    DEVICES_COMMAND, OPS_COMMAND, SERVE_COMMAND;
extern const Command *const COMMANDS[]; // ends with NULL
extern const Flag PROGRAM_FLAGS[];      // which stand in the place of a command

// To standard output, flushed.
bool command_print(const char *text, Error *error);

// Prints the error and returns its exit code.
int command_fail(const Error *error);
