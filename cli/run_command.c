#include "cli/console.h"
#include "cli/image_commands.h"
#include "pipeline/run.h"

#include <string.h>

typedef struct {
    ImageSettings common;
    OutputOptions output;
} Settings;

#define OUTPUT(field) .offset = offsetof(Settings, output.field)

static const Flag FLAGS[] = {
    {"output", "PATH", "Where to write; - is standard output (default: out).", FLAG_TEXT, 'o',
     OUTPUT(path)},
    {"format", "F", "npy, stream, raw, files or png (default: from the output).", FLAG_TEXT,
     OUTPUT(format)},
    {"overwrite", NULL, "Replace an earlier gpuprep output, once the new one is whole.",
     FLAG_SWITCH, OUTPUT(overwrite)},
    {"batch-size", "N", "Rows in a stream frame (default: 256).", FLAG_NUMBER, OUTPUT(batch_size),
     1, INT32_MAX},
    {"trace", "FILE", "Write each row's deterministic ops as JSON Lines.", FLAG_TEXT,
     OUTPUT(trace)},
    {"report", "FILE", "Write counts, times and memory use as JSON.", FLAG_TEXT, OUTPUT(report)},
    {0},
};

static void describe_outcome(const RunSummary *summary, const char *path, Text *text) {
    int32_t sides[3];
    tensor_dimensions(summary->type, sides);
    if (summary->sizes_differ)
        text_add(text, "of several sizes,");
    else
        text_printf(text, "%dx%dx%d", sides[0], sides[1], sides[2]);
    text_printf(text, " %s, written to %s (%s) in %.2f s, ", DTYPE_NAMES[summary->type.dtype],
                strcmp(path, "-") == 0 ? "standard output" : path, summary->format,
                summary->seconds);
    text_add_count(text, (size_t)((double)summary->images / summary->seconds + 0.5));
    text_add(text, " img/s");
}

static int run(int argc, char **argv) {
    Settings settings = {.common.spec_is_operand = true, .output.path = "out"};
    ImageSettings *common = &settings.common;
    Error error;
    Text outcome = {0};
    bool done = image_command_start(&RUN_COMMAND, argc, argv, common, &error);
    common->options.times_device = settings.output.report;
    done = done && run_pipeline(&common->spec, &common->options, &settings.output, CONSOLE_OBSERVER,
                                &common->summary, &error);
    if (done)
        describe_outcome(&common->summary, settings.output.path, &outcome);
    int code = image_command_finish(common, done, outcome.bytes, &error);
    text_free(&outcome);
    return code;
}

const Command RUN_COMMAND = {
    "run",
    "SPEC INPUT... [OPTION...]",
    "Writes tensors.\nAn INPUT is an image, a folder or --list FILE. Subfolders are classes.\n"
    "Exit codes: 0 done, 1 failed, 2 bad usage or spec, 3 done but some images were bad.",
    {FLAGS, DRAW_FLAGS, IMAGE_FLAGS},
    run};
