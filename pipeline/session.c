#include "pipeline/session.h"

#include "base/machine.h"
#include "base/util.h"
#include "pipeline/delivery.h"
#include "pipeline/forecast.h"
#include "pipeline/stand_in.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// What decompressing an xz or zstd tar may take.
#define UNPACKER_BYTES (128 * MIB)

// How --memory is shared out, in sixteenths. One more is kept for everything small. Compressed tars
// take theirs from the files' share.
enum { CONSUMER_SHARE = 2 };
static const size_t POOL_SHARES[] = {[POOL_STAGING] = 3,
                                     [POOL_FILES] = 2,
                                     [POOL_SCRATCH] = 5,
                                     [POOL_RESULTS] = 3,
                                     [POOL_UNPACKED] = 1};

void session_warn(const Session *session, const char *format, ...) {
    char message[sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (session->observer.on_warning)
        session->observer.on_warning(message);
}

static bool list_images(Session *session, Error *error) {
    const RunOptions *options = session->options;
    Listing *listing = &session->listing;
    size_t threads = MIN((size_t)session->job.threads, session->job.memory / UNPACKER_BYTES);
    if (!listing_build(listing, options->inputs, options->input_count, options->classes_file,
                       threads, error))
        return false;
    session->summary->listed = listing->count;
    session->summary->other_files = listing->other_files;
    session->summary->classes = listing->classes.count;
    session->is_bad = allocate_zeroed(listing->count, sizeof(bool));
    if (!listing->count)
        return FAIL(
            error, "no images found in the inputs (%zu other files)%s", listing->other_files,
            listing->other_files ? "; an archive is read only if it is itself an input" : "");
    if (listing->streamed && options->order.shuffle)
        return REFUSE(error,
                      "%s is compressed, so it can only be read in order; decompress it to a "
                      "plain .tar to shuffle it",
                      listing_file(listing, listing->first_streamed));
    if (listing->labelled && listing->unlabelled)
        session_warn(session,
                     "label -1 goes to %zu of the images, which have no class folder or label; the "
                     "first is %s",
                     listing->unlabelled, listing_path(listing, listing->first_unlabelled));
    return true;
}

static void share_memory(Session *session) {
    Job *job = &session->job;
    size_t sixteenth = job->memory / 16;
    for (int pool = 0; pool < POOL_COUNT; pool++) {
        size_t lent =
            pool == POOL_FILES && session->listing.streamed ? POOL_SHARES[POOL_UNPACKED] : 0;
        job->pools[pool] = pool_create(sixteenth * (POOL_SHARES[pool] - lent));
        pool_count_in(job->pools[pool], &session->pooled);
    }
    session->consumer_bytes = sixteenth * CONSUMER_SHARE;
    session->ring_bytes = sixteenth * (CONSUMER_SHARE + POOL_SHARES[POOL_RESULTS]);
}

void session_choose_device(Session *session, DeviceChoice device) {
    const RunOptions *options = session->options;
    session->accelerator = accelerator_create(
        device, (ClEngineOptions){options->device_memory, options->times_device});
}

bool session_open(Session *session, const Spec *spec, const RunOptions *options,
                  RunObserver observer, RunSummary *summary, Error *error) {
    int ranks = MAX(machine_variable("LOCAL_WORLD_SIZE", 1), 1);
    int threads = options->threads ? (int)options->threads : MAX(machine_cores() / ranks, 1);
    *summary = (RunSummary){.threads = threads, .device = "cpu"};
    *session = (Session){options, observer, summary, .began = seconds_now()};
    Job *job = &session->job;
    *job = (Job){.spec = spec,
                 .listing = &session->listing,
                 .loops = cpu_loops_choose(error),
                 .key = options->key,
                 .max_pixels = options->max_pixels ? options->max_pixels : DEFAULT_MAX_PIXELS,
                 .threads = threads,
                 .memory = options->memory ? options->memory : MIN(machine_memory() / 4, 4 * GIB)};
    if (!job->loops || !spec_forecast(spec, job->max_pixels, &(Forecast){0}, error))
        return false;
    if (!options->defers_device) // it may start while the inputs are listed
        session_choose_device(session, options->device);
    if (!list_images(session, error))
        return false;
    if (session->accelerator)
        accelerator_note_listed(session->accelerator);
    share_memory(session);
    job->order = order_make(options->order, job->key.seed, job->key.epoch, session->listing.count);
    summary->left_over = job->order.left_over * job->order.options.epochs;
    return true;
}

bool session_find_example(Session *session, size_t *index, TensorType *type, Error *error) {
    StandIns *stand_ins = stand_ins_create(&session->job);
    const Row *row = stand_ins_first_listed(stand_ins, session->job.order.first_epoch, error);
    if (row) {
        *index = row->sample.index;
        *type = row->type;
    }
    stand_ins_destroy(stand_ins);
    return row;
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
        excuse = accelerator_is_dormant(session->accelerator)
                     ? "starting one would not have made this job faster"
                     : "the job was done before any GPU was ready";
    snprintf(summary->device_note, sizeof summary->device_note, "%s%s",
             excuse && !used ? "no GPU was used: " : "", excuse ? excuse : "");
    summary->host_pools = (PoolStats){.peak_bytes = session->pooled.peak_bytes};
    for (int i = 0; i < POOL_COUNT; i++) {
        PoolStats stats = pool_stats(session->job.pools[i]);
        summary->host_pools.allocated += stats.allocated;
        summary->host_pools.reused += stats.reused;
    }
}

bool session_process(Session *session, RowHandler handler, Error *error) {
    RunSummary *summary = session->summary;
    if (!accelerator_await_named(session->accelerator, error))
        return false;
    double began = seconds_now();
    bool done = deliver_rows(session, handler, error);
    summary->processing_seconds += seconds_now() - began;
    summary->seconds = seconds_now() - session->began;
    describe_resources(session);
    return done;
}

void session_close(Session *session) {
    for (int i = 0; i < POOL_COUNT; i++)
        pool_destroy(session->job.pools[i]);
    session->summary->must_exit_abruptly =
        session->accelerator && !accelerator_stop(session->accelerator);
    listing_free(&session->listing);
    free(session->is_bad);
}
