#include "base/util.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "pipeline/run.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    RunOptions options;
    const char *spec_path, *device;
    Input *inputs; // with room for every argument
} Settings;

#define OPTION(field) .offset = offsetof(Settings, options.field)

static const Flag FLAGS[] = {
    {"output", "PATH", "Where to write; - is standard output (default: out).", FLAG_TEXT, 'o',
     OPTION(output)},
    {"format", "F", "npy, stream or raw (default: inferred from the output).", FLAG_TEXT,
     OPTION(format)},
    {"overwrite", NULL, "Replace an earlier gpuprep output, once the new one is whole.",
     FLAG_SWITCH, OPTION(overwrite)},
    {"list", "FILE", "An input: on each line a path, and optionally a tab and a label.",
     .kind = FLAG_INPUT},
    {"device", "D", "auto (default), cpu, gpu, opencl or opencl:N; also GPUPREP_DEVICE.", FLAG_TEXT,
     .offset = offsetof(Settings, device)},
    {"batch-size", "N", "Rows in a stream frame (default: 256).", FLAG_NUMBER, OPTION(batch_size),
     1, INT32_MAX},
    {"seed", "N", "Decides the random draws (default: 0).", FLAG_NUMBER, OPTION(key.seed), 0,
     UINT64_MAX},
    {"epoch", "N", "Gives other draws for each epoch (default: 0).", FLAG_NUMBER, OPTION(key.epoch),
     0, INT64_MAX},
    {"view", "N", "Gives other draws for each view of an image (default: 0).", FLAG_NUMBER,
     OPTION(key.view), 0, INT64_MAX},
    {"on-error", "P", "For a bad image: report (default), skip or stop.", FLAG_CHOICE,
     OPTION(on_error), .choices = (const char *const[]){"report", "skip", "stop", NULL}},
    {"threads", "N", "Worker threads (default: this process's share of the cores).", FLAG_NUMBER,
     OPTION(threads), 1, 1024},
    {"memory", "SIZE", "Ceiling on host buffers (default: a quarter, at most 4G).", FLAG_BYTES,
     OPTION(memory)},
    {"device-memory", "SIZE", "Ceiling on device buffers (default: an eighth, at most 8G).",
     FLAG_BYTES, OPTION(device_memory)},
    {"max-pixels", "N", "Refuse larger pictures (default: 268435456).", FLAG_NUMBER,
     OPTION(max_pixels), 1, (uint64_t)1 << 40},
    {"trace", "FILE", "Write each row's deterministic ops as JSON Lines.", FLAG_TEXT,
     OPTION(trace)},
    {"report", "FILE", "Write counts, times and memory use as JSON.", FLAG_TEXT, OPTION(report)},
    {0},
};

static bool take_operand(void *context, const Flag *flag, const char *text, Error *error) {
    (void)error;
    Settings *settings = context;
    if (!flag && !settings->spec_path)
        settings->spec_path = text;
    else
        settings->inputs[settings->options.input_count++] = (Input){text, flag != NULL};
    return true;
}

static bool read_settings(Settings *settings, int argc, char **argv, Error *error) {
    if (!flags_parse(&RUN_COMMAND, argc, argv, settings, take_operand, error))
        return false;
    if (!settings->spec_path || !settings->options.input_count)
        return REFUSE(error, "run needs a spec and images: gpuprep run pipeline.json images/");
    const char *device = settings->device ? settings->device : getenv("GPUPREP_DEVICE");
    return !device || !*device || device_choice_parse(device, &settings->options.device, error) ||
           FAIL_AT(error, settings->device ? "--device" : "GPUPREP_DEVICE");
}

static void say_warning(const char *message) {
    console_say("warning: %s", message);
}

static void say_bad_image(const char *path, const char *reason) {
    console_say("bad image %s: %s", path, reason);
}

static void say_counts(const RunSummary *summary) {
    const struct {
        size_t count;
        const char *what;
    } counts[] = {
        {summary->classes, summary->classes == 1 ? "class" : "classes"},
        {summary->bad, "bad"},
        {summary->turned, "turned upright"},
        {summary->flattened, "flattened from transparency"},
        {summary->narrowed, "narrowed from 16 bits"},
        {summary->other_files,
         summary->other_files == 1 ? "other file ignored" : "other files ignored"},
    };
    Text line = {0};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i].count) {
            text_add(&line, line.length ? ", " : "");
            text_add_count(&line, counts[i].count);
            text_printf(&line, " %s", counts[i].what);
        }
    if (line.length)
        console_say("%s", line.bytes);
    text_free(&line);
}

static void say_summary(const RunSummary *summary, const char *output) {
    int32_t sides[3];
    tensor_dimensions(summary->type, sides);
    Text line = {0};
    text_add_count(&line, summary->images);
    text_printf(&line, " image%s, %dx%dx%d %s, written to %s (%s) in %.2f s, ",
                summary->images == 1 ? "" : "s", sides[0], sides[1], sides[2],
                DTYPE_NAMES[summary->type.dtype],
                strcmp(output, "-") == 0 ? "standard output" : output, summary->format,
                summary->seconds);
    text_add_count(&line, (size_t)((double)summary->images / summary->seconds + 0.5));
    console_say("%s img/s", line.bytes);
    say_counts(summary);

    line.length = 0;
    text_printf(&line, "device: %s, %d thread%s", summary->device, summary->threads,
                summary->threads == 1 ? "" : "s");
    if (summary->processed_on_device) {
        text_add(&line, "; ");
        text_add_count(&line, summary->processed_on_device);
        text_add(&line, " processed and ");
        text_add_count(&line, summary->decoded_on_device);
        text_add(&line, " decoded on the device");
    }
    console_say("%s%s%s", line.bytes, summary->device_note[0] ? "; " : "", summary->device_note);
    text_free(&line);
}

static int run(int argc, char **argv) {
    Settings settings = {.inputs = allocate_zeroed((size_t)argc, sizeof(Input))};
    RunOptions *options = &settings.options;
    *options = (RunOptions){.inputs = settings.inputs, .output = "out"};
    RunObserver observer = {say_warning, say_bad_image, console_show_progress};
    RunSummary summary = {0};
    Spec spec = {0};
    Error error;
    signals_watch();
    bool done = read_settings(&settings, argc, argv, &error) &&
                spec_load(&spec, settings.spec_path, &error) &&
                run_pipeline(&spec, options, observer, &summary, &error);
    if (done)
        say_summary(&summary, options->output);
    int code = !done                                                 ? command_fail(&error)
               : summary.bad && options->on_error == ON_ERROR_REPORT ? EXIT_BAD_IMAGES
                                                                     : EXIT_DONE;
    if (summary.must_exit_abruptly)
        _exit(code);
    spec_free(&spec);
    free(settings.inputs);
    return code;
}

const Command RUN_COMMAND = {
    "run", "SPEC INPUT... [OPTION...]",
    "Writes tensors.\nAn INPUT is an image, a folder or --list FILE. Subfolders are classes.\n"
    "Exit codes: 0 done, 1 failed, 2 bad usage or spec, 3 done but some images were bad.",
    FLAGS, run};
