#include "pipeline/delivery.h"

#include "base/util.h"
#include "pipeline/scheduler.h"
#include "pipeline/stand_in.h"

typedef struct {
    Session *session;
    RowHandler handler;
    StandIns *stand_ins;
    size_t done;
    bool batch_has_row;
    Row last; // good one, if rows are computed in a ring
} Delivery;

static void count_row(RunSummary *summary, const Row *row) {
    Tally *tally = &summary->tally;
    tally->sizes_differ |= tally->images && !size_equals(tally->type.size, row->type.size);
    tally->type = row->type;
    if (row->sample.repeats) {
        tally->repeats++;
        return;
    }
    tally->images++;
    tally->turned += row->turned;
    tally->flattened += row->flattened;
    tally->narrowed += row->narrowed;
    summary->processed_on_device += row->processed_on_device;
    summary->decoded_on_device += row->decoded_on_device;
}

static bool take_good(Delivery *delivery, const Row *row, Error *error) {
    count_row(delivery->session->summary, row);
    stand_ins_note_good(delivery->stand_ins, row->sample);
    delivery->batch_has_row = true;
    if (delivery->session->job.ring)
        delivery->last = *row;
    return delivery->handler.take_good(delivery->handler.context, row, error);
}

static bool take_bad(Delivery *delivery, const Row *row, Error *error) {
    Session *session = delivery->session;
    const char *path = listing_path(&session->listing, row->sample.index);
    if (session->options->on_error == ON_ERROR_STOP)
        return FAIL(error, "%s: %s", path, row->note.bytes);
    bool is_first_time = !session->is_bad[row->sample.index];
    session->is_bad[row->sample.index] = true;
    session->summary->tally.bad += is_first_time;
    if (is_first_time && session->observer.on_bad_image)
        session->observer.on_bad_image(path, row->note.bytes);
    return !delivery->handler.take_bad ||
           delivery->handler.take_bad(delivery->handler.context, row, is_first_time, error);
}

// With no good image anywhere the run goes on, to name each, and fails at its end.
static bool fill_gap(Delivery *delivery, Sample gap, Error *error) {
    if (!delivery->handler.fills_batches || !(delivery->session->job.order.options.drop_last ||
                                              (gap.ends_batch && !delivery->batch_has_row)))
        return true;
    if (delivery->batch_has_row && delivery->session->job.ring) { // whose values are still there
        Row copy = delivery->last;
        copy.sample = stand_in_sample(gap, copy.sample.index);
        return take_good(delivery, &copy, error);
    }
    const Row *stand_in = stand_ins_fill(delivery->stand_ins, gap, error);
    return !stand_in || take_good(delivery, stand_in, error);
}

static bool take_by_state(Delivery *delivery, const Row *row, Error *error) {
    if (row->state == ROW_GOOD)
        return take_good(delivery, row, error);
    if (row->state == ROW_BAD)
        return take_bad(delivery, row, error) && fill_gap(delivery, row->sample, error);
    if (row->sample.is_filler)
        return fill_gap(delivery, row->sample, error);
    delivery->session->summary->tally.done_before++;
    return delivery->handler.take_done_before(delivery->handler.context, row->sample, error);
}

static bool take_row(void *context, const Row *row, Error *error) {
    Delivery *delivery = context;
    const RowHandler *handler = &delivery->handler;
    double began = seconds_now();
    bool taken = take_by_state(delivery, row, error) &&
                 (!handler->end_turn || handler->end_turn(handler->context, row->sample, error));
    delivery->session->summary->host_seconds[STAGE_WRITE] += seconds_now() - began;
    delivery->done++;
    delivery->batch_has_row &= !row->sample.ends_batch;
    return taken;
}

static bool tick(void *context, bool idle, size_t *end, Error *error) {
    const Delivery *delivery = context;
    const Order *order = &delivery->session->job.order;
    if (delivery->session->observer.on_progress)
        delivery->session->observer.on_progress(delivery->done, order->end - order->first);
    *end = order->end;
    return !delivery->handler.tick ||
           delivery->handler.tick(delivery->handler.context, idle, end, error);
}

bool deliver_rows(Session *session, RowHandler handler, Error *error) {
    Delivery delivery = {session, handler, .stand_ins = stand_ins_create(&session->job)};
    bool done =
        scheduler_run(&session->job, session->accelerator, (RowConsumer){take_row, tick, &delivery},
                      session->summary->host_seconds, error);
    stand_ins_destroy(delivery.stand_ins);
    const Tally *tally = &session->summary->tally;
    return done && (!tally->bad || tally->images || tally->repeats || tally->done_before ||
                    FAIL(error, NO_GOOD_IMAGE, tally->bad));
}
