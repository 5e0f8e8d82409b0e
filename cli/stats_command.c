#include "base/util.h"
#include "cli/image_commands.h"
#include "pipeline/stats.h"

#include <stdlib.h>

static const Flag FLAGS[] = {
    {"spec", "SPEC", "Measure the pictures after this spec's pixel ops.", FLAG_PATH,
     .offset = offsetof(ImageSettings, spec_path)},
    {0},
};

static int run(int argc, char **argv) {
    ImageSettings settings = {0};
    Error error;
    Text json = {0};
    bool done = image_command_start(&STATS_COMMAND, argc, argv, &settings, &error) &&
                stats_describe(&settings.spec, &settings.options, CONSOLE_OBSERVER,
                               &settings.summary, &json, &error) &&
                command_print(json.bytes, &error);
    text_free(&json);
    char *outcome = format_string("measured in %.2f s", settings.summary.seconds);
    int code = image_command_finish(&settings, done, outcome, &error);
    free(outcome);
    return code;
}

const Command STATS_COMMAND = {
    "stats",
    "INPUT... [OPTION...]",
    "Prints a dataset's mean, deviation, sizes, formats and classes as JSON.",
    {FLAGS, DRAW_FLAGS, IMAGE_FLAGS},
    .run = run};
