// Command-line flags as tables, which drive parsing, help, the manual page and completion.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    FLAG_SWITCH, // bool
    FLAG_TEXT,   // const char *
    FLAG_PATH,   // const char *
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
    const char *const *choices; // under FLAG_TEXT, whoever reads the text checks it
} Flag;

typedef enum { OPERANDS_FILES, OPERANDS_OP_NAMES, OPERANDS_NONE } OperandKind;

typedef struct {
    const char *name, *operands, *summary;
    const Flag *flags[4];              // tables, each ending with an entry that has no name
    int (*run)(int argc, char **argv); // argv[0] is the command's name; returns the exit code
    OperandKind operand_kind;
} Command;

enum { MAX_FLAGS = 48 };

// A command's tables as one.
typedef struct {
    Flag flags[MAX_FLAGS];
} FlagList;

FlagList flags_list(const Command *command);

// `flag` is NULL for a plain operand.
typedef bool (*OperandHandler)(void *settings, const Flag *flag, const char *text, Error *error);

// With no handler, operands are refused. Handles --help by printing it and exiting.
bool flags_parse(const Command *command, int argc, char **argv, void *settings,
                 OperandHandler take_operand, Error *error);
