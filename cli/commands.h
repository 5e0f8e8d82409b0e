#pragma once

#include "cli/flags.h"

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_BAD_IMAGES = 3 };

extern const Command RUN_COMMAND, DEVICES_COMMAND, OPS_COMMAND;

// Prints the error and returns its exit code.
int command_fail(const Error *error);
