#include "cli/manual.h"

#include "base/util.h"
#include "cli/help.h"

#include <stdlib.h>

typedef struct {
    const char *term, *meaning;
} Entry;

static const char DESCRIPTION[] =
    "gpuprep decodes images, applies the ops of a SPEC, and writes tensors with the pixels that "
    "torchvision gives on Pillow images. It uses an OpenCL GPU if there is one, and gives the "
    "same bytes on the CPU.\n"
    "A SPEC is a JSON file such as the one under EXAMPLES. `gpuprep ops` lists what it may hold.\n"
    "Data goes to standard output, and everything else to standard error.";

static const Entry INPUTS[] = {
    {"An image", "Its content chooses the decoder, not its extension."},
    {"A folder", "Searched recursively. The sorted names of its subfolders are the classes."},
    {"A tar or zip", "Read like the folder that it holds, without unpacking. A tar may be "
                     "compressed. In a WebDataset tar, KEY.cls is the label."},
    {"--list FILE", "Relative paths in it start at its folder. - is standard input."},
    {0},
};

static const Entry ENVIRONMENT[] = {
    {"GPUPREP_DEVICE", "The default for --device."},
    {"GPUPREP_CPU", "The value portable turns off gpuprep's own AVX2 code."},
    {"CUDA_VISIBLE_DEVICES", "The GPUs that may be used."},
    {"LOCAL_RANK, SLURM_LOCALID", "Which of several GPUs to take."},
    {"LOCAL_WORLD_SIZE", "How many processes share the cores."},
    {"RANK, WORLD_SIZE", "The part that --shard auto takes. Without them, Slurm's task decides."},
    {"OCL_ICD_VENDORS", "The only OpenCL drivers to use."},
    {"XDG_CACHE_HOME", "Compiled kernels are kept in its folder gpuprep, which is safe to delete. "
                       "The default is ~/.cache."},
    {0},
};

static const Entry EXAMPLES[] = {
    {"echo '{\"ops\": [{\"op\": \"resize\", \"size\": [224, 224]}]}' > spec.json", "Write a spec."},
    {"gpuprep preview spec.json images/ -o sheet.png", "See what it does."},
    {"gpuprep run spec.json images/ -o out", "Write out/images.npy and out/labels.npy."},
    {"gpuprep run spec.json images/ --shuffle --shard 0/8 -o train.tar",
     "Write the first of eight WebDataset shards."},
    {"gpuprep stats images/", "Find the mean and deviation for normalize."},
    {0},
};

// Roff would turn a plain hyphen or quote into one that no shell accepts.
static void print_escaped(const char *text) {
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                             : *text == '~'  ? "\\(ti"
                             : *text == '\\' ? "\\e"
                             : *text == '\n' ? "\n.PP\n"
                                             : NULL;
        fputs(escape ? escape : (char[]){*text, '\0'}, stdout);
    }
}

static void print_between(const char *before, const char *text, const char *after) {
    fputs(before, stdout);
    print_escaped(text);
    fputs(after, stdout);
}

static void print_section(const char *title, const Entry *entries) {
    printf(".SH %s\n", title);
    for (; entries->term; entries++) {
        print_between(".TP\n\\fB", entries->term, "\\fR\n");
        print_between("", entries->meaning, "\n");
    }
}

static void print_flag(const Flag *flag) {
    puts(".TP");
    if (flag->letter)
        printf("\\fB\\-%c\\fR, ", flag->letter);
    print_between("\\fB\\-\\-", flag->name, "\\fR");
    if (flag->argument)
        print_between(" \\fI", flag->argument, "\\fR");
    char *help = help_describe_flag(flag, " ");
    print_between("\n", help, "\n");
    free(help);
}

static const Command *first_command_with(const Flag *table) {
    for (const Command *const *command = COMMANDS;; command++)
        for (size_t i = 0; i < COUNT_OF((*command)->flags); i++)
            if ((*command)->flags[i] == table)
                return *command;
}

// A table that commands share is described once, and only named after that.
static void print_command(const Command *command) {
    printf(".SS %s\n", command->name);
    print_between("", command->summary, "\n");
    for (size_t i = 0; i < COUNT_OF(command->flags) && command->flags[i]; i++) {
        const Flag *table = command->flags[i];
        const Command *first = first_command_with(table);
        if (first != command)
            printf(".PP\nAs for %s:\n", first->name);
        for (const Flag *flag = table; flag->name; flag++)
            if (first == command)
                print_flag(flag);
            else
                print_between("\\fB\\-\\-", flag->name, flag[1].name ? "\\fR,\n" : "\\fR.\n");
    }
}

void manual_print(void) {
    puts(".TH GPUPREP 1 " VERSION_DATE " \"gpuprep " VERSION "\"\n.nh\n.ad l");
    print_between(".SH NAME\n", "gpuprep - " PURPOSE, "\n.SH SYNOPSIS\n.nf\n");
    for (const Command *const *command = COMMANDS; *command; command++) {
        printf("\\fBgpuprep %s\\fR", (*command)->name);
        print_between(" ", (*command)->operands, "\n");
    }
    print_between(".fi\n.SH DESCRIPTION\n", DESCRIPTION, "\n");
    for (const Flag *flag = PROGRAM_FLAGS; flag->name; flag++)
        print_flag(flag);
    puts(".SH COMMANDS");
    for (const Command *const *command = COMMANDS; *command; command++)
        print_command(*command);
    print_section("INPUTS", INPUTS);
    print_section("ENVIRONMENT", ENVIRONMENT);
    puts(".SH EXIT STATUS");
    for (int code = 0; code < EXIT_CODE_COUNT; code++)
        printf(".TP\n.B %d\n%s\n", code, EXIT_MEANINGS[code]);
    print_section("EXAMPLES", EXAMPLES);
}
