#pragma once

#include "cli/flags.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_BAD_IMAGES = 3 };

extern const Command RUN_COMMAND, PREVIEW_COMMAND, STATS_COMMAND, EXPLAIN_COMMAND, IMPORT_COMMAND,
    DEVICES_COMMAND, OPS_COMMAND, SERVE_COMMAND;

// To standard output, flushed.
bool command_print(const char *text, Error *error);

// Prints the error and returns its exit code.
int command_fail(const Error *error);
