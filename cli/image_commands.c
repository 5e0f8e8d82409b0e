#include "cli/image_commands.h"

#include "base/util.h"
#include "cli/console.h"
#include "pipeline/signals.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPTION(field) .offset = offsetof(ImageSettings, options.field)

const Flag ORDER_FLAGS[] = {
    {"batch-size", "N", "Rows in a batch, which is a frame of a stream (default: 256).",
     FLAG_NUMBER, OPTION(order.batch_size), 1, INT32_MAX},
    {"shuffle", NULL, "Take the images in a new order each epoch.", FLAG_SWITCH,
     OPTION(order.shuffle)},
    {"shard", "I/N", "Take part I of N, from 0; auto asks torchrun or Slurm.", FLAG_TEXT,
     .offset = offsetof(ImageSettings, shard)},
    {"drop-last", NULL, "Leave out what does not fill a batch.", FLAG_SWITCH,
     OPTION(order.drop_last)},
    {0},
};

// What decides a plan. Executors index a picture with 31 bits, hence the largest --max-pixels.
const Flag DRAW_FLAGS[] = {
    {"seed", "N", "Decides the random draws (default: 0).", FLAG_NUMBER, OPTION(key.seed), 0,
     UINT64_MAX},
    {"epoch", "N", "The first epoch; each has other draws (default: 0).", FLAG_NUMBER,
     OPTION(key.epoch), 0, INT64_MAX},
    {"view", "N", "Gives other draws for each view of an image (default: 0).", FLAG_NUMBER,
     OPTION(key.view), 0, INT64_MAX},
    {"max-pixels", "N", "Refuse larger pictures (default: 268435456).", FLAG_NUMBER,
     OPTION(max_pixels), 1, 2000000000},
    {0},
};

const Flag IMAGE_FLAGS[] = {
    {"list", "FILE", "An input: on each line a path, and optionally a tab and a label.",
     .kind = FLAG_INPUT},
    {"classes", "FILE", "Class names, one on each line, in the order of their labels.", FLAG_PATH,
     OPTION(classes_file)},
    {"device", "D", "Where to work (default: auto); opencl:N is one of `gpuprep devices`.",
     FLAG_TEXT, .offset = offsetof(ImageSettings, device),
     .choices = WORDS("auto", "cpu", "gpu", "opencl")},
    {"on-error", "P", "What to do about a bad image (default: report).", FLAG_CHOICE,
     OPTION(on_error), .choices = WORDS("report", "skip", "stop")},
    {"threads", "N", "Worker threads (default: this process's share of the cores).", FLAG_NUMBER,
     OPTION(threads), 1, 1024},
    {"memory", "SIZE", "Ceiling on host buffers (default: a quarter, at most 4G).", FLAG_BYTES,
     OPTION(memory)},
    {"device-memory", "SIZE", "Ceiling on device buffers (default: an eighth, at most 8G).",
     FLAG_BYTES, OPTION(device_memory)},
    {0},
};

static bool take_operand(void *context, const Flag *flag, const char *text, Error *error) {
    (void)error;
    ImageSettings *settings = context;
    if (!flag && settings->spec_is_operand && !settings->spec_path)
        settings->spec_path = text;
    else
        settings->inputs[settings->options.input_count++] =
            (Input){text, !flag                             ? INPUT_PATH
                          : strcmp(flag->name, "list") == 0 ? INPUT_LIST
                                                            : INPUT_PATHS};
    return true;
}

static bool load_spec(ImageSettings *settings, Error *error) {
    if (!settings->spec_path)
        return spec_parse(&settings->spec, "{\"ops\": []}", error);
    if (spec_load(&settings->spec, settings->spec_path, error))
        return true;
    Input last = settings->inputs[settings->options.input_count - 1];
    if (settings->spec_is_operand && last.kind == INPUT_PATH &&
        ends_with_any_case(last.path, ".json"))
        error_locate(error, "the spec comes before the images");
    return false;
}

bool image_command_start(const Command *command, int argc, char **argv, ImageSettings *settings,
                         Error *error) {
    signals_watch(console_say);
    settings->options.inputs = settings->inputs = allocate_zeroed((size_t)argc, sizeof(Input));
    if (!flags_parse(command, argc, argv, settings, take_operand, error))
        return false;
    if (!settings->options.input_count || (settings->spec_is_operand && !settings->spec_path))
        return REFUSE(error, "%s needs %simages: gpuprep %s %simages/", command->name,
                      settings->spec_is_operand ? "a spec and " : "", command->name,
                      settings->spec_is_operand ? "pipeline.json " : "");
    if (settings->shard && !shard_parse(settings->shard, &settings->options.order.shard, error))
        return FAIL_AT(error, "--shard");
    const char *device = settings->device ? settings->device : getenv("GPUPREP_DEVICE");
    if (device && *device && !device_choice_parse(device, &settings->options.device, error))
        return FAIL_AT(error, settings->device ? "--device" : "GPUPREP_DEVICE");
    return load_spec(settings, error);
}

static void say_warning(const char *message) {
    console_say("warning: %s", message);
}

static void say_bad_image(const char *path, const char *reason) {
    console_say("bad image %s: %s", path, reason);
}

const RunObserver CONSOLE_OBSERVER = {say_warning, say_bad_image, console_show_progress};

static void say_counts(const RunSummary *summary) {
    const struct {
        size_t count;
        const char *what;
    } counts[] = {
        {summary->classes, summary->classes == 1 ? "class" : "classes"},
        {summary->tally.bad, "bad"},
        {summary->tally.repeats, "repeated to fill batches"},
        {summary->left_over, "left over by --drop-last"},
        {summary->resumed, "written before the interruption"},
        {summary->tally.done_before, "already there"},
        {summary->tally.turned, "turned upright"},
        {summary->tally.flattened, "flattened from transparency"},
        {summary->tally.narrowed, "narrowed from 16 bits"},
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

static void say_summary(const RunSummary *summary, const char *outcome) {
    Text line = {0};
    text_add_count(&line, summary->tally.images);
    console_say("%s image%s, %s", line.bytes, summary->tally.images == 1 ? "" : "s", outcome);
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

int image_command_finish(ImageSettings *settings, bool done, const char *outcome,
                         const Error *error) {
    const RunSummary *summary = &settings->summary;
    if (done && summary->was_complete)
        console_say("%s", outcome);
    else if (done)
        say_summary(summary, outcome);
    int code = !done ? command_fail(error)
               : summary->tally.bad > summary->tally.bad_before &&
                       settings->options.on_error == ON_ERROR_REPORT
                   ? EXIT_BAD_IMAGES
                   : EXIT_DONE;
    if (summary->must_exit_abruptly)
        _exit(code);
    spec_free(&settings->spec);
    free(settings->inputs);
    return code;
}
