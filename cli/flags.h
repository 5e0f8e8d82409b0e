// Command-line flags as tables, which drive both parsing and help.
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

typedef enum {
    FLAG_SWITCH, // bool
    FLAG_TEXT,   // const char *
    FLAG_NUMBER, // uint64_t
    FLAG_BYTES,  // uint64_t, written like 512M
    FLAG_CHOICE, // int
    FLAG_INPUT,  // goes to `take_operand`, in its place among the operands
} FlagKind;

typedef struct {
    const char *name, *argument, *help;
    FlagKind kind;
    char letter;
    size_t offset; // of its field in the command's settings
    uint64_t min, max;
    const char *const *choices;
} Flag;

typedef struct {
    const char *name, *operands, *summary;
    const Flag *flags[4];              // tables, each ending with an entry that has no name
    int (*run)(int argc, char **argv); // argv[0] is the command's name; returns the exit code
} Command;

// `flag` is NULL for a plain operand.
typedef bool (*OperandHandler)(void *settings, const Flag *flag, const char *text, Error *error);

// With no handler, operands are refused. Handles --help by printing it and exiting.
bool flags_parse(const Command *command, int argc, char **argv, void *settings,
                 OperandHandler take_operand, Error *error);

void flags_print_help(const Command *command, FILE *stream);
