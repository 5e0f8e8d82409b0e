#include "cli/image_commands.h"
#include "pipeline/run.h"
#include "pipeline/shard_names.h"

#include <string.h>

typedef struct {
    ImageSettings common;
    OutputOptions output;
} Settings;

#define OUTPUT(field) .offset = offsetof(Settings, output.field)
#define ORDER(field) .offset = offsetof(Settings, common.options.order.field)

static const Flag FLAGS[] = {
    {"output", "PATH", "Where to write; - is standard output (default: out).", FLAG_PATH, 'o',
     OUTPUT(path)},
    {"format", "F", "The kind of output (default: from its path).", FLAG_TEXT, OUTPUT(format),
     .choices = WORDS("npy", "safetensors", "tar", "stream", "raw", "files", "png")},
    {"overwrite", NULL, "Replace an earlier gpuprep output, once the new one is whole.",
     FLAG_SWITCH, OUTPUT(overwrite)},
    {"resume", NULL, "Continue an interrupted output.", FLAG_SWITCH, OUTPUT(resume)},
    {"skip-existing", NULL, "For files and png: convert only what is not there yet.", FLAG_SWITCH,
     OUTPUT(skip_existing)},
    {"epochs", "N", "How many times to go through the inputs (default: 1).", FLAG_NUMBER,
     ORDER(epochs), 1, INT32_MAX},
    {"start-batch", "K", "Start the first epoch at this batch (default: 0).", FLAG_NUMBER,
     ORDER(start_batch), 0, INT32_MAX},
    {"trace", "FILE", "Write each row's deterministic ops as JSON Lines.", FLAG_PATH,
     OUTPUT(trace)},
    {"report", "FILE", "Write counts, times and memory use as JSON.", FLAG_PATH, OUTPUT(report)},
    {0},
};

static void describe_outcome(const RunSummary *summary, const char *path, Text *text) {
    if (summary->was_complete || !summary->tally.images) {
        text_printf(text, summary->was_complete ? "%s is already complete" : "nothing new for %s",
                    path);
        return;
    }
    int32_t sides[3];
    tensor_dimensions(summary->tally.type, sides);
    if (summary->tally.sizes_differ)
        text_add(text, "of several sizes,");
    else
        text_printf(text, "%dx%dx%d", sides[0], sides[1], sides[2]);
    text_printf(text, " %s, written to %s (%s) in %.2f s, ", DTYPE_NAMES[summary->tally.type.dtype],
                strcmp(path, "-") == 0 ? "standard output" : path, summary->format,
                summary->seconds);
    text_add_count(
        text,
        (size_t)((double)(summary->tally.images - summary->resumed) / summary->seconds + 0.5));
    text_add(text, " img/s");
}

static int run(int argc, char **argv) {
    Settings settings = {.common.spec_is_operand = true, .output.path = "out"};
    ImageSettings *common = &settings.common;
    Error error;
    Text outcome = {0};
    bool done = image_command_start(&RUN_COMMAND, argc, argv, common, &error);
    ShardNames names = {0};
    Shard shard = common->options.order.shard;
    if (common->shard)
        names = shard_names_apply(&settings.output, shard,
                                  strcmp(common->shard, "auto") == 0 && shard.count > 1);
    common->options.times_device = settings.output.report;
    done = done && run_pipeline(&common->spec, &common->options, &settings.output, CONSOLE_OBSERVER,
                                &common->summary, &error);
    if (done)
        describe_outcome(&common->summary, settings.output.path, &outcome);
    int code = image_command_finish(common, done, outcome.bytes, &error);
    text_free(&outcome);
    shard_names_free(&names);
    return code;
}

const Command RUN_COMMAND = {
    "run",
    "SPEC INPUT... [OPTION...]",
    "Writes tensors.\nAn INPUT is an image, a folder, a tar, a zip or --list FILE. Subfolders are "
    "classes.",
    {FLAGS, ORDER_FLAGS, DRAW_FLAGS, IMAGE_FLAGS},
    .run = run};
