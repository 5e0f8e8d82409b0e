#include "base/names.h"
#include "base/util.h"
#include "cli/commands.h"
#include "cli/console.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <string.h>

#define VERSION "0.1.0"

static const Command *const COMMANDS[] = {&RUN_COMMAND,     &PREVIEW_COMMAND, &STATS_COMMAND,
                                          &EXPLAIN_COMMAND, &IMPORT_COMMAND,  &OPS_COMMAND,
                                          &DEVICES_COMMAND, &SERVE_COMMAND};

bool command_print(const char *text, Error *error) {
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, "cannot write standard output: %s", strerror(errno));
}

int command_fail(const Error *error) {
    console_say("error: %s", error->text);
    return error->usage ? EXIT_USAGE : EXIT_FAILED;
}

static void print_overview(FILE *stream) {
    fputs("gpuprep turns images into training tensors, with Pillow's exact pixels.\n\n"
          "usage: gpuprep COMMAND [--help]\n\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-9s %.*s\n", COMMANDS[i]->name,
                (int)strcspn(COMMANDS[i]->summary, "\n"), COMMANDS[i]->summary);
    fputs("\nexample: gpuprep run pipeline.json images/ -o out\n", stream);
}

static int dispatch(int argc, char **argv) {
    bool wants_help = names_find((const char *[]){"help", "--help", "-h", NULL}, argv[0]) >= 0;
    if (wants_help && argc == 1) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("gpuprep " VERSION);
        return EXIT_DONE;
    }
    const char *names[COUNT_OF(COMMANDS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        names[i] = COMMANDS[i]->name;
    Error error;
    int position = names_choose(names, argv[wants_help], "command", &error);
    if (position < 0)
        return command_fail(&error);
    if (!wants_help)
        return COMMANDS[position]->run(argc, argv);
    flags_print_help(COMMANDS[position], stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); // nothing depends on the user's locale
    // Otherwise glibc keeps large freed buffers, which --memory has stopped counting.
    mallopt(M_MMAP_THRESHOLD, (int)MIB);
    mallopt(M_TRIM_THRESHOLD, 2 * (int)MIB);
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    int code = dispatch(argc - 1, argv + 1);
    Error error;
    return code != EXIT_DONE || command_print("", &error) ? code : command_fail(&error);
}
