#include "pipeline/run.h"

#include "base/util.h"
#include "pipeline/report.h"

#include <inttypes.h>

typedef struct {
    Session session;
    Output output;
    Destination *report;
    Text text;
} Run;

static bool write_trace(Run *run, const Row *row, Error *error) {
    text_printf(&run->text, "{\"index\":%zu,\"epoch\":%" PRIu64 ",\"path\":", row->sample.index,
                row->sample.epoch);
    text_add_json_string(&run->text, listing_path(&run->session.listing, row->sample.index));
    text_printf(&run->text, ",\"ops\":%s}\n", row->note.bytes);
    return writer_drain(destination_writer(run->output.trace, 0), &run->text, error);
}

static bool take_good(void *context, const Row *row, Error *error) {
    Run *run = context;
    Piece values = {row->values, tensor_bytes(row->type), row->holder};
    return sink_write(run->output.sink, &(SinkRow){row->sample, row->type, values}, error) &&
           (!run->output.trace || write_trace(run, row, error));
}

static bool take_bad(void *context, const Row *row, bool is_first_time, Error *error) {
    Run *run = context;
    run->session.summary->tally.bad_before += sink_knew_bad(run->output.sink, row->sample.index);
    return sink_skip(run->output.sink, row->sample.index, row->note.bytes, is_first_time, error);
}

static bool take_done_before(void *context, Sample sample, Error *error) {
    return sink_write(((Run *)context)->output.sink, &(SinkRow){.sample = sample}, error);
}

static bool end_turn(void *context, Sample sample, Error *error) {
    return output_end_turn(&((Run *)context)->output, sample, error);
}

static bool write_on_worker(const void *context, size_t index, TensorType type, const void *values,
                            Error *error) {
    const Sink *sink = context;
    return sink->format->write_apart(sink, index, type, values, error);
}

static bool check_options(const Spec *spec, const RunOptions *options, const OutputOptions *output,
                          const SinkFormat *format, Error *error) {
    if (format->holds_pictures && spec->rescales)
        return REFUSE(error,
                      "%s holds 8-bit pictures, so remove normalize and standardize from the spec, "
                      "or use --format files",
                      format->name);
    if (output->resume && destination_is_in_place(output->path))
        return REFUSE(error, "--resume needs a file output; a stream goes on with --start-batch");
    if (!output->skip_existing)
        return true;
    if (!format->write_apart)
        return REFUSE(error, "--skip-existing needs --format files or png; see --resume");
    if (output->overwrite)
        return REFUSE(error, "--skip-existing keeps what --overwrite replaces; choose one");
    return options->order.shard.count <= 1 ||
           REFUSE(error, "--skip-existing cannot go with --shard: new files move old ones to other "
                         "shards");
}

static bool check_order(const Order *order, Error *error) {
    if (!order->batches)
        return FAIL(error, "--drop-last leaves nothing: %zu images do not fill a batch of %" PRIu64,
                    order->left_over, order->options.batch_size);
    return order->options.start_batch <= order->batches ||
           REFUSE(error, "--start-batch %" PRIu64 " is past the end: an epoch has %zu batches",
                  order->options.start_batch, order->batches);
}

static bool write_output(Run *run, Error *error) {
    Job *job = &run->session.job;
    const Sink *sink = run->output.sink;
    job->finish_row = sink->format->write_apart ? write_on_worker : NULL;
    job->finish_context = sink;
    job->done_before = sink->done_before;
    job->burst_rows = sink->format->end_batch ? job->order.batch_rows : 0;
    RowHandler handler = {run,      take_good,
                          take_bad, take_done_before,
                          end_turn, .fills_batches = sink->format->end_batch};
    return output_start(&run->output, error) && session_process(&run->session, handler, error) &&
           output_publish(&run->output, error);
}

// An earlier trace or report is replaced without --overwrite; any other file never is.
static bool open_report(Run *run, const char *path, Error *error) {
    return !path ||
           ((run->report = destination_open_file(path, REPORT_MARK, error)) &&
            destination_start(run->report, NULL, error)) ||
           FAIL_AT(error, "--report");
}

static bool write_report(Run *run, Error *error) {
    run->session.summary->seconds = seconds_now() - run->session.began;
    if (!run->report)
        return true;
    report_describe(run->session.summary, &run->text);
    return writer_drain(destination_writer(run->report, 0), &run->text, error) &&
           destination_publish(run->report, error);
}

bool run_pipeline(Spec *spec, const RunOptions *options, const OutputOptions *output,
                  RunObserver observer, RunSummary *summary, Error *error) {
    const SinkFormat *format = sink_choose_format(output->format, output->path, error);
    if (!format || !check_options(spec, options, output, format, error))
        return false;
    if (format->holds_pictures)
        spec->result = RESULT_PICTURE;
    Run run = {0};
    bool done = session_open(&run.session, spec, options, observer, summary, error);
    summary->format = format->name;
    run.session.job.traced = output->trace;
    done = done && check_order(&run.session.job.order, error) &&
           output_open(&run.output, &run.session, format, output, error) &&
           open_report(&run, output->report, error) &&
           (summary->was_complete || write_output(&run, error)) && write_report(&run, error);
    destination_close(run.report);
    output_close(&run.output, done ? NULL : error);
    session_close(&run.session);
    text_free(&run.text);
    return done;
}
