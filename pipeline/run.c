#include "pipeline/run.h"

#include "base/util.h"
#include "io/sink.h"
#include "pipeline/report.h"

#include <inttypes.h>

enum { DEFAULT_BATCH_SIZE = 256 };

typedef struct {
    Session session;
    Sink *sink;
    Destination *trace, *report;
    Text text;
} Run;

static bool write_trace(Run *run, size_t index, const Row *row, Error *error) {
    text_printf(&run->text, "{\"index\":%zu,\"epoch\":%" PRIu64 ",\"path\":", index,
                run->session.job.key.epoch);
    text_add_json_string(&run->text, listing_path(&run->session.listing, index));
    text_printf(&run->text, ",\"ops\":%s}\n", row->note.bytes);
    return writer_drain(destination_writer(run->trace, 0), &run->text, error);
}

static bool take_good(void *context, size_t index, const Row *row, Error *error) {
    Run *run = context;
    return sink_write(run->sink, index, row->type, row->values, error) &&
           (!run->trace || write_trace(run, index, row, error));
}

static bool take_bad(void *context, size_t index, const char *reason, Error *error) {
    return sink_skip(((Run *)context)->sink, index, reason, error);
}

static bool write_on_worker(const void *context, size_t index, TensorType type, const void *values,
                            Error *error) {
    const Sink *sink = context;
    return sink->format->write_apart(sink, index, type, values, error);
}

// An earlier trace or report is replaced without --overwrite; any other file never is.
static bool open_outputs(Run *run, const SinkFormat *format, const OutputOptions *output,
                         Error *error) {
    Session *session = &run->session;
    const Spec *spec = session->job.spec;
    SinkOptions sink = {.path = output->path,
                        .overwrite = output->overwrite,
                        .batch_size = output->batch_size ? output->batch_size : DEFAULT_BATCH_SIZE,
                        .buffer_limit = session->consumer_bytes,
                        .listing = &session->listing,
                        .spec_json = spec->json,
                        .key = session->job.key,
                        .dtype = spec->dtype};
    if (!(run->sink = sink_open(format, &sink, error)))
        return false;
    session->summary->format = format->name;
    session->job.traced = output->trace;
    session->job.finish_row = format->write_apart ? write_on_worker : NULL;
    session->job.finish_context = run->sink;
    if (output->trace &&
        !(run->trace = destination_open_file(output->trace, ",\"epoch\":", true, error)))
        return FAIL_AT(error, "--trace");
    if (output->report &&
        !(run->report = destination_open_file(output->report, REPORT_MARK, true, error)))
        return FAIL_AT(error, "--report");
    return true;
}

static bool publish(Run *run, Error *error) {
    if (!sink_finish(run->sink, error) || (run->trace && !destination_publish(run->trace, error)))
        return false;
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
    if (!format)
        return false;
    if (format->holds_pictures && spec->rescales)
        return REFUSE(error,
                      "%s holds 8-bit pictures, so remove normalize and standardize from the spec, "
                      "or use --format files",
                      format->name);
    if (format->holds_pictures)
        spec->result = RESULT_PICTURE;
    Run run = {0};
    bool done = session_open(&run.session, spec, options, observer, summary, error) &&
                open_outputs(&run, format, output, error) &&
                session_process(&run.session, (RowHandler){take_good, take_bad, &run}, error) &&
                publish(&run, error);
    destination_close(run.report);
    destination_close(run.trace);
    sink_close(run.sink);
    session_close(&run.session);
    text_free(&run.text);
    return done;
}
