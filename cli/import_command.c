#include "cli/commands.h"
#include "cli/console.h"
#include "importers/import.h"

static bool take_path(void *context, const Flag *flag, const char *text, Error *error) {
    (void)flag;
    const char **path = context;
    if (*path)
        return REFUSE(error, "import takes one config");
    *path = text;
    return true;
}

static int run(int argc, char **argv) {
    const char *path = NULL;
    Error error;
    Text spec = {0}, note = {0};
    bool done = flags_parse(&IMPORT_COMMAND, argc, argv, &path, take_path, &error) &&
                (path || REFUSE(&error, "import needs a config")) &&
                import_config(path, &spec, &note, &error) && command_print(spec.bytes, &error);
    if (done && note.length)
        console_say("note: %s", note.bytes);
    text_free(&spec);
    text_free(&note);
    return done ? EXIT_DONE : command_fail(&error);
}

const Command IMPORT_COMMAND = {"import", "CONFIG",
                                "Prints the spec for a Hugging Face or timm config.\n"
                                "That is a preprocessor_config.json of ViT, CLIP, SigLIP, DINOv2 "
                                "or ConvNeXt, or timm's config.json.",
                                .run = run};
