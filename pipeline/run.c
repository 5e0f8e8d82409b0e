#include "pipeline/run.h"

#include "base/machine.h"
#include "base/util.h"
#include "io/sink.h"
#include "pipeline/report.h"
#include "pipeline/scheduler.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_BATCH_SIZE = 256 };

// How --memory is shared out, in sixteenths. One more is kept for everything small.
enum { SINK_SHARE = 2 };
static const size_t POOL_SHARES[] = {
    [POOL_STAGING] = 3, [POOL_FILES] = 2, [POOL_SCRATCH] = 5, [POOL_RESULTS] = 3};

typedef struct {
    const RunOptions *options;
    RunObserver observer;
    RunSummary *summary;
    size_t memory;
    Listing listing;
    Job job;
    Sink *sink;
    Destination *trace, *report;
    Accelerator *accelerator;
    Text text;
} Run;

static bool write_trace(Run *run, size_t index, const Row *row, Error *error) {
    text_printf(&run->text, "{\"index\":%zu,\"epoch\":%" PRIu64 ",\"path\":", index,
                run->job.key.epoch);
    text_add_json_string(&run->text, listing_path(&run->listing, index));
    text_printf(&run->text, ",\"ops\":%s}\n", row->note.bytes);
    return writer_drain(destination_writer(run->trace, 0), &run->text, error);
}

static bool take_bad_row(Run *run, size_t index, const char *reason, Error *error) {
    const char *path = listing_path(&run->listing, index);
    if (run->options->on_error == ON_ERROR_STOP)
        return FAIL(error, "%s: %s", path, reason);
    run->summary->bad++;
    if (run->observer.on_bad_image)
        run->observer.on_bad_image(path, reason);
    return sink_skip(run->sink, index, reason, error);
}

static bool take_row(void *context, size_t index, const Row *row, Error *error) {
    Run *run = context;
    RunSummary *summary = run->summary;
    if (row->state == ROW_BAD)
        return take_bad_row(run, index, row->note.bytes, error);
    summary->images++;
    summary->type = row->type;
    summary->turned += row->turned;
    summary->flattened += row->flattened;
    summary->narrowed += row->narrowed;
    summary->processed_on_device += row->processed_on_device;
    summary->decoded_on_device += row->decoded_on_device;
    double began = seconds_now();
    bool written = sink_write(run->sink, index, row->type, row->values, error) &&
                   (!run->trace || write_trace(run, index, row, error));
    summary->host_seconds[STAGE_WRITE] += seconds_now() - began;
    return written;
}

static void tick(void *context) {
    const Run *run = context;
    if (run->observer.on_progress)
        run->observer.on_progress(run->summary->images + run->summary->bad, run->listing.count);
}

static bool list_images(Run *run, Error *error) {
    Listing *listing = &run->listing;
    if (!listing_build(listing, run->options->inputs, run->options->input_count, error))
        return false;
    run->summary->listed = listing->count;
    run->summary->other_files = listing->other_files;
    run->summary->classes = listing->class_count;
    if (!listing->count)
        return FAIL(error, "no images found in the inputs (%zu other files)", listing->other_files);
    if (listing->labelled && listing->unlabelled && run->observer.on_warning) {
        char *warning =
            format_string("label -1 goes to %zu of the images, which have no class folder or "
                          "label; the first is %s",
                          listing->unlabelled, listing_path(listing, listing->first_unlabelled));
        run->observer.on_warning(warning);
        free(warning);
    }
    return true;
}

// An earlier trace or report is replaced without --overwrite; any other file never is.
static bool open_outputs(Run *run, Error *error) {
    const RunOptions *options = run->options;
    const Spec *spec = run->job.spec;
    SinkOptions sink = {.path = options->output,
                        .format = options->format,
                        .overwrite = options->overwrite,
                        .batch_size =
                            options->batch_size ? options->batch_size : DEFAULT_BATCH_SIZE,
                        .buffer_limit = run->memory / 16 * SINK_SHARE,
                        .listing = &run->listing,
                        .spec_json = spec->json,
                        .key = options->key,
                        .type = {spec->dtype, spec->layout, spec->channels, {0}}};
    if (!(run->sink = sink_open(&sink, error)))
        return false;
    run->summary->format = run->sink->format->name;
    if (options->trace &&
        !(run->trace = destination_open_file(options->trace, ",\"epoch\":", true, error)))
        return FAIL_AT(error, "--trace");
    if (options->report &&
        !(run->report = destination_open_file(options->report, REPORT_MARK, true, error)))
        return FAIL_AT(error, "--report");
    return true;
}

static void describe_devices(Run *run) {
    RunSummary *summary = run->summary;
    ClEngine *engine = accelerator_started_engine(run->accelerator);
    bool used =
        engine && (summary->processed_on_device || run->options->device.kind != DEVICE_AUTO);
    if (used)
        snprintf(summary->device, sizeof summary->device, "%s",
                 cl_engine_context(engine)->device.name);
    else
        snprintf(summary->device, sizeof summary->device, "cpu");
    if (engine)
        summary->engine = cl_engine_stats(engine);
    const char *excuse = accelerator_excuse(run->accelerator);
    if (!excuse && !used && run->options->device.kind == DEVICE_AUTO)
        excuse = "the job was done before any GPU was ready";
    if (excuse)
        snprintf(summary->device_note, sizeof summary->device_note, "%s%s",
                 used ? "" : "no GPU was used: ", excuse);
}

static bool process(Run *run, Error *error) {
    RunSummary *summary = run->summary;
    if (!accelerator_await_named(run->accelerator, error))
        return false;
    for (int i = 0; i < POOL_COUNT; i++)
        run->job.pools[i] = pool_create(run->memory / 16 * POOL_SHARES[i]);
    double began = seconds_now();
    bool done = scheduler_run(&run->job, run->accelerator, (RowConsumer){take_row, tick, run},
                              summary->host_seconds, error);
    summary->processing_seconds = seconds_now() - began;
    describe_devices(run);
    for (int i = 0; i < POOL_COUNT; i++) {
        PoolStats stats = pool_stats(run->job.pools[i]);
        summary->host_pools.peak_bytes += stats.peak_bytes;
        summary->host_pools.allocated += stats.allocated;
        summary->host_pools.reused += stats.reused;
    }
    return done &&
           (summary->images || FAIL(error, "no good image among the %zu listed", summary->listed));
}

static bool write_report(Run *run, Error *error) {
    report_describe(run->summary, &run->text);
    return writer_drain(destination_writer(run->report, 0), &run->text, error) &&
           destination_publish(run->report, error);
}

static void close_run(Run *run) {
    destination_close(run->report);
    destination_close(run->trace);
    sink_close(run->sink);
    for (int i = 0; i < POOL_COUNT; i++)
        pool_destroy(run->job.pools[i]);
    run->summary->must_exit_abruptly = !accelerator_stop(run->accelerator);
    listing_free(&run->listing);
    text_free(&run->text);
}

bool run_pipeline(const Spec *spec, const RunOptions *options, RunObserver observer,
                  RunSummary *summary, Error *error) {
    double began = seconds_now();
    int ranks = MAX(machine_variable("LOCAL_WORLD_SIZE", 1), 1);
    int threads = options->threads ? (int)options->threads : MAX(machine_cores() / ranks, 1);
    *summary = (RunSummary){.threads = threads};
    Run run = {options, observer, summary,
               .memory = options->memory ? options->memory : MIN(machine_memory() / 4, 4 * GIB)};
    run.job = (Job){.spec = spec,
                    .listing = &run.listing,
                    .loops = cpu_loops_choose(error),
                    .key = options->key,
                    .max_pixels = options->max_pixels ? options->max_pixels : DEFAULT_MAX_PIXELS,
                    .traced = options->trace,
                    .threads = threads};
    ClEngineOptions engine = {options->device_memory, options->report != NULL};
    run.accelerator = accelerator_start(options->device, engine); // while the inputs are listed
    bool done = run.job.loops && list_images(&run, error) && open_outputs(&run, error) &&
                process(&run, error) && sink_finish(run.sink, error) &&
                (!run.trace || destination_publish(run.trace, error));
    summary->seconds = seconds_now() - began;
    done = done && (!run.report || write_report(&run, error));
    close_run(&run);
    return done;
}
