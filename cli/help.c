#include "cli/help.h"

#include "base/names.h"
#include "base/util.h"

#include <stdlib.h>
#include <string.h>

enum { FORM_WIDTH = 22 };

const char *const EXIT_MEANINGS[] = {
    [EXIT_DONE] = "done",
    [EXIT_FAILED] = "failed",
    [EXIT_USAGE] = "bad usage or spec",
    [EXIT_BAD_IMAGES] = "done but some images were bad",
};

char *help_describe_flag(const Flag *flag, const char *gap) {
    Text text = {0};
    text_add(&text, flag->help);
    if (flag->choices) {
        text_printf(&text, "%s%s is ", gap, flag->argument);
        names_describe(flag->choices, &text);
        text_add(&text, ".");
    }
    return text.bytes;
}

void help_print_overview(FILE *stream) {
    fputs("gpuprep " PURPOSE ".\n\nusage: gpuprep COMMAND [--help]\n\n", stream);
    for (const Command *const *command = COMMANDS; *command; command++)
        fprintf(stream, "  %-9s %.*s\n", (*command)->name, FIRST_LINE((*command)->summary));
    fputs("\n", stream);
    for (const Flag *flag = PROGRAM_FLAGS; flag->name; flag++)
        fprintf(stream, "  --%-7s %s\n", flag->name, flag->help);
    fputs("\nexample: gpuprep run pipeline.json images/ -o out\n\nexit codes:", stream);
    for (int code = 0; code < EXIT_CODE_COUNT; code++)
        fprintf(stream, "%s %d %s", code ? "," : "", code, EXIT_MEANINGS[code]);
    fputs("\n", stream);
}

static void print_flag(const Flag *flag) {
    char letter[] = {'-', flag->letter, ',', ' ', '\0'};
    char *form = format_string("%s--%s %s", flag->letter ? letter : "", flag->name,
                               flag->argument ? flag->argument : "");
    char *gap = format_string("\n  %-*s ", FORM_WIDTH, ""), *help = help_describe_flag(flag, gap);
    printf("  %-*s %s\n", FORM_WIDTH, form, help);
    free(help);
    free(gap);
    free(form);
}

void help_print_command(const Command *command) {
    printf("usage: gpuprep %s %s\n\n%s\n", command->name, command->operands, command->summary);
    FlagList list = flags_list(command);
    for (const Flag *flag = list.flags; flag->name; flag++) {
        if (flag == list.flags)
            putchar('\n');
        print_flag(flag);
    }
}
