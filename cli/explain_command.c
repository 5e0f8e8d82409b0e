#include "cli/image_commands.h"
#include "pipeline/explain.h"

typedef struct {
    ImageSettings common;
    const char *image_path;
} Settings;

static bool take_operand(void *context, const Flag *flag, const char *text, Error *error) {
    (void)flag;
    Settings *settings = context;
    if (settings->image_path)
        return REFUSE(error, "explain takes a spec and at most one image");
    *(settings->common.spec_path ? &settings->image_path : &settings->common.spec_path) = text;
    return true;
}

static int run(int argc, char **argv) {
    Settings settings = {.common.options.max_pixels = DEFAULT_MAX_PIXELS};
    ImageSettings *common = &settings.common;
    Error error;
    Text text = {0};
    bool done = flags_parse(&EXPLAIN_COMMAND, argc, argv, &settings, take_operand, &error) &&
                (common->spec_path || REFUSE(&error, "explain needs a spec")) &&
                spec_load(&common->spec, common->spec_path, &error) &&
                explain_spec(&common->spec, settings.image_path, common->options.key,
                             common->options.max_pixels, &text, &error) &&
                command_print(text.bytes, &error);
    text_free(&text);
    spec_free(&common->spec);
    return done ? EXIT_DONE : command_fail(&error);
}

const Command EXPLAIN_COMMAND = {"explain",
                                 "SPEC [IMAGE] [OPTION...]",
                                 "Checks a spec, and prints its output shape and fused plan.",
                                 {DRAW_FLAGS},
                                 .run = run};
