#include "pipeline/session.h"

#include "base/machine.h"
#include "base/util.h"
#include "pipeline/forecast.h"
#include "pipeline/scheduler.h"

#include <stdio.h>
#include <stdlib.h>

// How --memory is shared out, in sixteenths. One more is kept for everything small.
enum { CONSUMER_SHARE = 2 };
static const size_t POOL_SHARES[] = {
    [POOL_STAGING] = 3, [POOL_FILES] = 2, [POOL_SCRATCH] = 5, [POOL_RESULTS] = 3};

typedef struct {
    Session *session;
    RowHandler handler;
    size_t done;
} Delivery;

static bool take_bad_row(Delivery *delivery, size_t index, const char *reason, Error *error) {
    Session *session = delivery->session;
    const char *path = listing_path(&session->listing, index);
    if (session->options->on_error == ON_ERROR_STOP)
        return FAIL(error, "%s: %s", path, reason);
    session->summary->bad++;
    if (session->observer.on_bad_image)
        session->observer.on_bad_image(path, reason);
    return !delivery->handler.take_bad ||
           delivery->handler.take_bad(delivery->handler.context, index, reason, error);
}

static bool take_row(void *context, size_t index, const Row *row, Error *error) {
    Delivery *delivery = context;
    RunSummary *summary = delivery->session->summary;
    delivery->done++;
    if (row->state == ROW_BAD)
        return take_bad_row(delivery, index, row->note.bytes, error);
    summary->sizes_differ |= summary->images++ && !size_equals(summary->type.size, row->type.size);
    summary->type = row->type;
    summary->turned += row->turned;
    summary->flattened += row->flattened;
    summary->narrowed += row->narrowed;
    summary->processed_on_device += row->processed_on_device;
    summary->decoded_on_device += row->decoded_on_device;
    double began = seconds_now();
    bool taken = delivery->handler.take_good(delivery->handler.context, index, row, error);
    summary->host_seconds[STAGE_WRITE] += seconds_now() - began;
    return taken;
}

static void tick(void *context) {
    const Delivery *delivery = context;
    if (delivery->session->observer.on_progress)
        delivery->session->observer.on_progress(delivery->done,
                                                delivery->session->job.sample_count);
}

static bool list_images(Session *session, Error *error) {
    Listing *listing = &session->listing;
    if (!listing_build(listing, session->options->inputs, session->options->input_count, error))
        return false;
    session->job.sample_count = session->summary->listed = listing->count;
    session->summary->other_files = listing->other_files;
    session->summary->classes = listing->class_count;
    if (!listing->count)
        return FAIL(error, "no images found in the inputs (%zu other files)", listing->other_files);
    if (listing->labelled && listing->unlabelled && session->observer.on_warning) {
        char *warning =
            format_string("label -1 goes to %zu of the images, which have no class folder or "
                          "label; the first is %s",
                          listing->unlabelled, listing_path(listing, listing->first_unlabelled));
        session->observer.on_warning(warning);
        free(warning);
    }
    return true;
}

bool session_open(Session *session, const Spec *spec, const RunOptions *options,
                  RunObserver observer, RunSummary *summary, Error *error) {
    int ranks = MAX(machine_variable("LOCAL_WORLD_SIZE", 1), 1);
    int threads = options->threads ? (int)options->threads : MAX(machine_cores() / ranks, 1);
    size_t sixteenth =
        (options->memory ? options->memory : MIN(machine_memory() / 4, 4 * GIB)) / 16;
    *summary = (RunSummary){.threads = threads};
    *session = (Session){options, observer, summary, seconds_now(),
                         .consumer_bytes = sixteenth * CONSUMER_SHARE};
    session->job =
        (Job){.spec = spec,
              .listing = &session->listing,
              .loops = cpu_loops_choose(error),
              .key = options->key,
              .max_pixels = options->max_pixels ? options->max_pixels : DEFAULT_MAX_PIXELS,
              .threads = threads};
    if (!session->job.loops || !spec_forecast(spec, session->job.max_pixels, &(Forecast){0}, error))
        return false;
    for (int i = 0; i < POOL_COUNT; i++)
        session->job.pools[i] = pool_create(sixteenth * POOL_SHARES[i]);
    // It starts while the inputs are listed.
    session->accelerator = accelerator_start(
        options->device, (ClEngineOptions){options->device_memory, options->times_device});
    return list_images(session, error);
}

static void describe_resources(Session *session) {
    RunSummary *summary = session->summary;
    ClEngine *engine = accelerator_started_engine(session->accelerator);
    bool is_auto = session->options->device.kind == DEVICE_AUTO,
         used = engine && (summary->processed_on_device || !is_auto);
    snprintf(summary->device, sizeof summary->device, "%s",
             used ? cl_engine_context(engine)->device.name : "cpu");
    if (engine)
        summary->engine = cl_engine_stats(engine);
    const char *excuse = accelerator_excuse(session->accelerator);
    if (!excuse && !used && is_auto)
        excuse = "the job was done before any GPU was ready";
    snprintf(summary->device_note, sizeof summary->device_note, "%s%s",
             excuse && !used ? "no GPU was used: " : "", excuse ? excuse : "");
    summary->host_pools = (PoolStats){0};
    for (int i = 0; i < POOL_COUNT; i++) {
        PoolStats stats = pool_stats(session->job.pools[i]);
        summary->host_pools.peak_bytes += stats.peak_bytes;
        summary->host_pools.allocated += stats.allocated;
        summary->host_pools.reused += stats.reused;
    }
}

bool session_process(Session *session, RowHandler handler, Error *error) {
    RunSummary *summary = session->summary;
    if (!accelerator_await_named(session->accelerator, error))
        return false;
    double began = seconds_now();
    Delivery delivery = {session, handler, 0};
    bool done =
        scheduler_run(&session->job, session->accelerator, (RowConsumer){take_row, tick, &delivery},
                      summary->host_seconds, error);
    summary->processing_seconds += seconds_now() - began;
    summary->seconds = seconds_now() - session->began;
    describe_resources(session);
    return done && (summary->images || FAIL(error, "no good image among the %zu that were tried",
                                            session->job.sample_count));
}

void session_close(Session *session) {
    for (int i = 0; i < POOL_COUNT; i++)
        pool_destroy(session->job.pools[i]);
    session->summary->must_exit_abruptly =
        session->accelerator && !accelerator_stop(session->accelerator);
    listing_free(&session->listing);
}
