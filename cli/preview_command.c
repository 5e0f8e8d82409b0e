#include "base/util.h"
#include "cli/image_commands.h"
#include "pipeline/preview.h"

#include <stdlib.h>

typedef struct {
    ImageSettings common;
    PreviewOptions preview;
} Settings;

static const Flag FLAGS[] = {
    {"output", "FILE", "The PNG; it replaces an earlier sheet (default: preview.png).", FLAG_PATH,
     'o', .offset = offsetof(Settings, preview.path)},
    {"images", "N", "How many, spread evenly over the inputs (default: 8).", FLAG_NUMBER,
     .offset = offsetof(Settings, preview.images), 1, 200},
    {"draws", "N", "How many epochs to show of each (default: 5).", FLAG_NUMBER,
     .offset = offsetof(Settings, preview.draws), 1, 32},
    {0},
};

static int run(int argc, char **argv) {
    Settings settings = {.common.spec_is_operand = true, .preview = {"preview.png", 8, 5}};
    ImageSettings *common = &settings.common;
    Error error;
    bool done = image_command_start(&PREVIEW_COMMAND, argc, argv, common, &error) &&
                preview_write(&common->spec, &common->options, settings.preview, CONSOLE_OBSERVER,
                              &common->summary, &error);
    char *outcome =
        format_string("out of %zu, shown in %s", common->summary.listed, settings.preview.path);
    int code = image_command_finish(common, done, outcome, &error);
    free(outcome);
    return code;
}

const Command PREVIEW_COMMAND = {
    "preview",
    "SPEC INPUT... [OPTION...]",
    "Draws a sheet of originals beside what the spec makes of them.\nNormalization is undone.",
    {FLAGS, DRAW_FLAGS, IMAGE_FLAGS},
    .run = run};
