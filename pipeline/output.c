#include "pipeline/output.h"

#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACE_MARK ",\"epoch\":"

bool output_open(Output *output, Session *session, const SinkFormat *format,
                 const OutputOptions *options, Error *error) {
    const Job *job = &session->job;
    const Order *order = &job->order;
    output->session = session;
    if (!destination_is_in_place(options->path)) {
        output->fingerprint = fingerprint_take(job, format, options->skip_existing);
        output->stamp = fingerprint_stamp(output->fingerprint);
    }
    TensorType result = spec_result_type(job->spec, (Size){0});
    SinkOptions sink = {.path = options->path,
                        .stamp = output->stamp,
                        .overwrite = options->overwrite,
                        .resume = options->resume,
                        .skip_existing = options->skip_existing,
                        .most_rows = order->end - order->first,
                        .epochs = order->options.epochs,
                        .buffer_limit = session->consumer_bytes,
                        .scratch = job->pools[POOL_SCRATCH],
                        .listing = job->listing,
                        .spec_json = job->spec->json,
                        .seed = job->key.seed,
                        .first_epoch = job->key.epoch,
                        .view = job->key.view,
                        .dtype = result.dtype,
                        .layout = result.layout};
    if (!(output->sink = sink_open(format, &sink, error)))
        return false;
    session->summary->was_complete = destination_is_complete(output->sink->destination);
    return !options->trace || session->summary->was_complete ||
           (output->trace = destination_open_file(options->trace, TRACE_MARK, error)) ||
           FAIL_AT(error, "--trace");
}

static void keep_work(Output *output, bool keeps) {
    output->holds_work = keeps;
    destination_keep(output->sink->destination, keeps);
    if (output->trace)
        destination_keep(output->trace, keeps);
}

static bool write_checkpoint(Output *output, CheckpointKind kind, size_t next_sample,
                             Error *error) {
    bool syncs = kind == CHECKPOINT_SYNCED;
    Checkpoint checkpoint = {output->fingerprint, next_sample, output->session->summary->tally,
                             .progress = output->sink->progress};
    return destination_measure(output->sink->destination, syncs, &checkpoint.output, error) &&
           (!output->trace ||
            destination_measure(output->trace, syncs, &checkpoint.trace, error)) &&
           journal_write(output->journal, kind, &checkpoint, error);
}

static bool resume(Output *output, const Checkpoint *checkpoint, Error *error) {
    Session *session = output->session;
    Sink *sink = output->sink;
    Order *order = &session->job.order;
    if (!sink_resume(sink, checkpoint->progress, &checkpoint->output, session->is_bad, error) ||
        (output->trace && !destination_start(output->trace, &checkpoint->trace, error)))
        return false;
    output->holds_work = true;
    order->first = checkpoint->next_sample;
    session->summary->tally = checkpoint->tally;
    session->summary->resumed = checkpoint->tally.images;
    for (size_t number = order->first; sink->format->remove_apart && number < order->end;
         number++) {
        Sample sample = order_sample(order, number);
        if (!sample.is_filler)
            sink->format->remove_apart(sink, sample.index);
    }
    return true;
}

// Under --skip-existing, an interrupted run is continued if it can be, and never refused.
static bool find_checkpoint(Output *output, Checkpoint *checkpoint, bool *found, Error *error) {
    const SinkOptions *options = &output->sink->options;
    const char *staging = destination_staging(output->sink->destination);
    *found = false;
    if (!(options->resume || options->skip_existing) || !journal_read(staging, checkpoint))
        return true;
    const char *difference = fingerprint_difference(checkpoint->fingerprint, output->fingerprint);
    if (difference)
        return !options->resume ||
               REFUSE(error,
                      "cannot resume %s: %s changed since it was interrupted; leave out --resume "
                      "to start again",
                      options->path, difference);
    *found = destination_holds(output->sink->destination, &checkpoint->output) &&
             (!output->trace || destination_holds(output->trace, &checkpoint->trace));
    if (!*found)
        session_warn(output->session, "part of the interrupted output is gone, so it starts again");
    return true;
}

bool output_start(Output *output, Error *error) {
    Checkpoint checkpoint;
    bool found;
    if (!find_checkpoint(output, &checkpoint, &found, error))
        return false;
    bool started = found ? resume(output, &checkpoint, error)
                         : sink_begin(output->sink, error) &&
                               (!output->trace || destination_start(output->trace, NULL, error));
    const char *staging = destination_staging(output->sink->destination);
    return started &&
           (!staging ||
            ((output->journal = journal_open(staging, output->sink->options.path, error)) &&
             write_checkpoint(output, CHECKPOINT_QUICK, output->session->job.order.first, error)));
}

bool output_end_turn(Output *output, Sample sample, Error *error) {
    Sink *sink = output->sink;
    if (sink->format->end_batch && !sample.ends_batch)
        return true;
    if (sink->format->end_batch && !sink->format->end_batch(sink, sample, error))
        return false;
    CheckpointKind due = output->journal ? journal_due(output->journal) : CHECKPOINT_NONE;
    if (!due)
        return true;
    if (!write_checkpoint(output, due, sample.number + 1, error))
        return false;
    keep_work(output, true);
    return true;
}

// The trace goes first, since a complete output ends all resuming.
bool output_publish(Output *output, Error *error) {
    Sink *sink = output->sink;
    size_t example;
    bool lacks_shape = !sink->progress.rows && !sink->format->takes_any_size;
    if (lacks_shape &&
        !session_find_example(output->session, &example, &sink->progress.type, error))
        return false;
    bool published = sink_finish(sink, error) &&
                     (!output->trace || destination_publish(output->trace, error)) &&
                     destination_publish(sink->destination, error);
    output->holds_work &= !published;
    if (!published)
        error->passing = true; // all rows are there, whatever is in the way
    return published;
}

void output_close(Output *output, Error *failure) {
    if (failure && output->holds_work && !failure->passing)
        keep_work(output, false);
    if (failure && output->holds_work) {
        size_t used = strlen(failure->text);
        snprintf(failure->text + used, sizeof failure->text - used, "; " KEPT_WORK,
                 destination_staging(output->sink->destination));
    }
    journal_close(output->journal);
    destination_close(output->trace);
    sink_close(output->sink);
    free(output->stamp);
}
