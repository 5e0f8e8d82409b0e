#include "base/names.h"
#include "base/util.h"
#include "cli/complete.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/manual.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>
#include <string.h>

const Command *const COMMANDS[] = {&RUN_COMMAND,     &PREVIEW_COMMAND, &STATS_COMMAND,
                                   &EXPLAIN_COMMAND, &IMPORT_COMMAND,  &OPS_COMMAND,
                                   &DEVICES_COMMAND, &SERVE_COMMAND,   NULL};

const Flag PROGRAM_FLAGS[] = {
    {"help", .help = "List the commands."},
    {"version", .help = "Print the version."},
    {"manual", .help = "Print the manual page, for `man -l -`."},
    {0},
};

bool command_print(const char *text, Error *error) {
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, "cannot write standard output: %s", strerror(errno));
}

int command_fail(const Error *error) {
    console_say("error: %s", error->text);
    return error->usage ? EXIT_USAGE : EXIT_FAILED;
}

static int dispatch(int argc, char **argv) {
    bool wants_help = names_find((const char *[]){"help", "--help", "-h", NULL}, argv[0]) >= 0;
    if (wants_help && argc == 1) {
        help_print_overview(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("gpuprep " VERSION);
        return EXIT_DONE;
    }
    if (strcmp(argv[0], "--manual") == 0) {
        manual_print();
        return EXIT_DONE;
    }
    if (strcmp(argv[0], "--complete") == 0)
        return complete_print(argc - 1, argv + 1) ? EXIT_DONE : EXIT_FAILED;
    const char *names[COUNT_OF(COMMANDS)] = {0};
    for (size_t i = 0; COMMANDS[i]; i++)
        names[i] = COMMANDS[i]->name;
    Error error;
    int position = names_choose(names, argv[wants_help], "command", &error);
    if (position < 0)
        return command_fail(&error);
    if (!wants_help)
        return COMMANDS[position]->run(argc, argv);
    help_print_command(COMMANDS[position]);
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); // nothing depends on the user's locale
    // Otherwise glibc keeps large freed buffers, which --memory has stopped counting.
    mallopt(M_MMAP_THRESHOLD, (int)MIB);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)MIB);
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    int code = dispatch(argc - 1, argv + 1);
    Error error;
    return code != EXIT_DONE || command_print("", &error) ? code : command_fail(&error);
}
