#include "pipeline/serve.h"

#include "base/util.h"
#include "io/link.h"
#include "io/sink.h"

#include <cjson/cJSON.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_POLL_MILLISECONDS = 10 };

// The lists are JSON values, each after a comma.
typedef struct {
    size_t rows;
    Text index, labels, bad;
    Text repeats;     // rows
    Text places;      // in the slot, of the rows behind the first hole
    Text copies;      // places that the trainer fills from the one before, which is in GPU memory
    Text host_places; // that are in host memory although the trainer has shared a GPU's
} Batch;

typedef struct {
    Session session;
    SinkProgress example;
    RingShape shape;
    bool shares_gpu;
    char *uuid;
    bool told_of_start, told_of_excuse;
    bool must_seek;
    uint64_t sought_epoch, sought_batch;
    size_t end_batch; // as the scheduler knows it
    Batch batch;
} Server;

// An observer's functions have no context.
static Link trainer;

static void say_text(const char *kind, const char *text) {
    text_printf(&trainer.outgoing, "{\"kind\":\"%s\",\"text\":", kind);
    text_add_json_string(&trainer.outgoing, text);
    text_add(&trainer.outgoing, "}\n");
}

static void say_warning(const char *text) {
    say_text("warning", text);
}

static void say_list(const char *key, Text *values) {
    text_printf(&trainer.outgoing, ",\"%s\":", key);
    text_add_json_list(&trainer.outgoing, values);
    values->length = 0;
}

static void say_hello(const Server *server) {
    const Listing *listing = &server->session.listing;
    const Order *order = &server->session.job.order;
    Text *line = &trainer.outgoing;
    char *shape = tensor_describe_rows(server->shape.type, order->batch_rows);
    text_printf(line,
                "{\"kind\":\"hello\",\"images\":%zu,\"batches\":%zu,\"world_size\":%" PRIu64
                ",\"listing\":\"%016" PRIx64 "\",\"example\":%zu,\"labelled\":%s,",
                listing->count, order->batches, order->options.shard.count,
                listing_fingerprint(listing), server->example.first_index,
                listing->labelled ? "true" : "false");
    text_printf(line,
                "\"dtype\":\"%s\",\"shape\":[%s],\"slot_bytes\":%zu,\"slots\":%zu,\"classes\":",
                DTYPE_NAMES[server->shape.type.dtype], shape, server->shape.slot_bytes,
                server->shape.slot_count);
    string_list_describe(&listing->classes, line);
    text_add(line, "}\n");
    free(shape);
}

static void say_listing(const Listing *listing) {
    Text *line = &trainer.outgoing;
    text_add(line, "{\"kind\":\"listing\",\"paths\":");
    string_list_describe(&listing->paths, line);
    text_add(line, ",\"labels\":[");
    for (size_t i = 0; listing->labelled && i < listing->count; i++)
        text_printf(line, "%s%" PRId64, i ? "," : "", listing->images[i].label);
    text_add(line, "]}\n");
}

// Once when the start is decided, and again if the GPU fails later.
static void tell_of_device(Server *server) {
    Accelerator *accelerator = server->session.accelerator;
    if (!accelerator || accelerator_is_starting(accelerator))
        return;
    const char *excuse = accelerator_excuse(accelerator);
    if (!server->told_of_start || (excuse && !server->told_of_excuse))
        say_text("device", excuse ? excuse : "");
    server->told_of_start = true;
    server->told_of_excuse = excuse;
}

static uint64_t read_number(const cJSON *item) {
    return cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble <= 0x1p53
               ? (uint64_t)item->valuedouble
               : 0;
}

static uint64_t number_at(const cJSON *request, const char *key) {
    return read_number(cJSON_GetObjectItem(request, key));
}

static bool open_ring(Server *server, const cJSON *request, Error *error) {
    Session *session = &server->session;
    RingMemory memory = {trainer.descriptors[0], trainer.descriptors[1],
                         number_at(request, "device_bytes")};
    const char *uuid = cJSON_GetStringValue(cJSON_GetObjectItem(request, "uuid"));
    server->shape.slot_count = MAX(MIN(number_at(request, "slots"), server->shape.slot_count), 1);
    server->shares_gpu = memory.device >= 0;
    DeviceChoice device = session->options->device;
    device.uuid = server->uuid = uuid ? checked(strdup(uuid)) : NULL;
    session_choose_device(session, device);
    accelerator_wake(session->accelerator);
    session->job.ring = ring_open(server->shape, memory, error);
    return session->job.ring;
}

// Anything but the loader's own requests is a bug there, or a mix of versions.
static bool obey(Server *server, const cJSON *request, Error *error) {
    const char *kind = cJSON_GetStringValue(cJSON_GetObjectItem(request, "kind"));
    Ring *ring = server->session.job.ring;
    bool understood = kind;
    if (kind && strcmp(kind, "listing") == 0) {
        say_listing(&server->session.listing);
    } else if (kind && strcmp(kind, "ring") == 0 && !ring) {
        return open_ring(server, request, error);
    } else if (kind && strcmp(kind, "free") == 0 && ring) {
        ClEngine *engine = accelerator_engine(server->session.accelerator);
        if (engine)
            cl_engine_hold(engine, (double)number_at(request, "hold_ms") / 1000);
        const cJSON *slot;
        cJSON_ArrayForEach(slot, cJSON_GetObjectItem(request, "slots")) {
            understood = understood && ring_free_slot(ring, read_number(slot));
        }
    } else if (kind && strcmp(kind, "seek") == 0 && ring) {
        server->must_seek = true;
        server->sought_epoch = number_at(request, "epoch");
        server->sought_batch = number_at(request, "batch");
        understood = server->sought_batch < server->session.job.order.batches;
    } else {
        understood = false;
    }
    return understood || REFUSE(error, "the loader sent a request that is not understood");
}

// A request to seek is carried out before any that follows it is read.
static bool converse(Server *server, bool waits, Error *error) {
    Accelerator *accelerator = server->session.accelerator;
    tell_of_device(server);
    link_exchange(&trainer, !waits || link_has_line(&trainer)       ? 0
                            : accelerator && !server->told_of_start ? DEVICE_POLL_MILLISECONDS
                                                                    : -1);
    bool obeyed = true;
    for (const char *line; obeyed && !server->must_seek && (line = link_take_line(&trainer));) {
        cJSON *request = cJSON_Parse(line);
        obeyed = obey(server, request, error);
        cJSON_Delete(request);
    }
    return obeyed;
}

static bool tick(void *context, bool idle, size_t *end, Error *error) {
    Server *server = context;
    const Job *job = &server->session.job;
    bool waits = idle && ring_end(job->ring) == server->end_batch;
    if (!converse(server, waits, error) || server->must_seek)
        return false;
    server->end_batch = ring_end(job->ring);
    *end = order_batch_start(&job->order, server->end_batch);
    return true;
}

// Rows close up over a bad file's place, unless some may be in GPU memory, where the trainer does
// it faster.
static bool take_good(void *context, const Row *row, Error *error) {
    Server *server = context;
    Batch *batch = &server->batch;
    const Listing *listing = &server->session.listing;
    const Ring *ring = server->session.job.ring;
    Sample sample = row->sample;
    if (!sink_check_size("loader", listing, server->example, sample.index, row->type, error))
        return false;
    size_t place = server->shares_gpu ? sample.place : batch->rows;
    uint8_t *values = ring_place(ring, sample.batch_number, place, row->type);
    bool is_on_gpu = server->shares_gpu && row->processed_on_device && ring_is_mirrored(ring);
    if (values != row->values && is_on_gpu)
        text_printf(&batch->copies, ",%zu", place);
    else if (values != row->values)
        memcpy(values, row->values, tensor_bytes(row->type));
    text_printf(&batch->index, ",%zu", sample.index);
    if (listing->labelled)
        text_printf(&batch->labels, ",%" PRId64, listing->images[sample.index].label);
    if (sample.repeats)
        text_printf(&batch->repeats, ",%zu", batch->rows);
    if (server->shares_gpu && !is_on_gpu)
        text_printf(&batch->host_places, ",%zu", place);
    if (place != batch->rows) // and then for every later row
        text_printf(&batch->places, ",%zu", place);
    batch->rows++;
    return true;
}

static bool take_bad(void *context, const Row *row, bool is_first_time, Error *error) {
    (void)is_first_time, (void)error; // the trainer may have dropped the batch of the first time
    Server *server = context;
    text_add(&server->batch.bad, ",");
    sink_describe_bad(&server->session.listing, row->sample.index, row->note.bytes,
                      &server->batch.bad);
    return true;
}

static bool end_turn(void *context, Sample sample, Error *error) {
    Server *server = context;
    Batch *batch = &server->batch;
    if (!sample.ends_batch)
        return true;
    if (!batch->rows)
        return FAIL(error, "no image can be read any more");
    text_printf(&trainer.outgoing, "{\"kind\":\"batch\",\"slot\":%zu",
                ring_hand_over(server->session.job.ring));
    say_list("index", &batch->index);
    say_list("labels", &batch->labels);
    say_list("repeats", &batch->repeats);
    say_list("last_places", &batch->places);
    say_list("host_places", &batch->host_places);
    say_list("copies", &batch->copies);
    say_list("bad", &batch->bad);
    text_add(&trainer.outgoing, "}\n");
    batch->rows = 0;
    return true;
}

static void batch_free(Batch *batch) {
    Text *lists[] = {&batch->index,  &batch->labels,      &batch->bad,   &batch->repeats,
                     &batch->places, &batch->host_places, &batch->copies};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        text_free(lists[i]);
    *batch = (Batch){0};
}

// Goes on, epoch after epoch, until the next seek or a failure. The trainer may never get as far as
// the failure, so that does not end the conversation.
static void feed(Server *server) {
    Job *job = &server->session.job;
    OrderOptions options = job->order.options;
    options.start_batch = server->end_batch = server->sought_batch;
    job->order = order_make(options, job->key.seed, server->sought_epoch, job->listing->count);
    ring_restart(job->ring, server->sought_batch);
    server->must_seek = false;
    text_add(&trainer.outgoing, "{\"kind\":\"sought\"}\n");
    Error error;
    RowHandler handler = {server, take_good, take_bad, .end_turn = end_turn, tick, true};
    session_process(&server->session, handler, &error);
    batch_free(&server->batch);
    if (!server->must_seek)
        say_text("error", error.text);
}

static bool greet(Server *server, Error *error) {
    Session *session = &server->session;
    const Order *order = &session->job.order;
    if (!session_find_example(session, &server->example.first_index, &server->example.type, error))
        return false;
    size_t rows = MAX(order->batch_rows, 1);
    server->shape = ring_plan(server->example.type, rows, order->batches, session->ring_bytes);
    say_hello(server);
    return true;
}

void serve_loader(const Spec *spec, RunOptions options, int socket, RunSummary *summary,
                  Error *error) {
    if (!link_open(&trainer, socket, error))
        return;
    options.defers_device = true; // until the trainer says which is its own
    options.order.epochs = ENDLESS;
    Server server = {0};
    bool goes_on = session_open(&server.session, spec, &options,
                                (RunObserver){.on_warning = say_warning}, summary, error) &&
                   greet(&server, error);
    while (goes_on && converse(&server, true, error))
        while (server.must_seek)
            feed(&server);
    ring_close(server.session.job.ring);
    session_close(&server.session);
    link_close(&trainer);
    free(server.uuid);
}
