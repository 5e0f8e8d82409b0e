#include "cli/image_commands.h"
#include "pipeline/serve.h"

#include <unistd.h>

static const Flag FLAGS[] = {
    {"paths", "FILE", "An input: paths that each end with a NUL.", .kind = FLAG_INPUT},
    {"first-index", "N", "The index that decides the first image's draws (default: 0).",
     FLAG_NUMBER, .offset = offsetof(ImageSettings, options.key.index), 0, INT64_MAX},
    {0},
};

static int run(int argc, char **argv) {
    ImageSettings settings = {.spec_is_operand = true};
    Error error;
    if (image_command_start(&SERVE_COMMAND, argc, argv, &settings, &error))
        serve_loader(&settings.spec, settings.options, STDIN_FILENO, &settings.summary, &error);
    return image_command_finish(&settings, false, NULL, &error);
}

const Command SERVE_COMMAND = {"serve",
                               "SPEC INPUT... [OPTION...]",
                               "Feeds Python's gpuprep.Loader, which starts it by itself.",
                               {FLAGS, ORDER_FLAGS, DRAW_FLAGS, IMAGE_FLAGS},
                               .run = run};
