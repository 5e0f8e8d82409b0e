#include "cl/engine.h"

#include "base/util.h"
#include "cl/work_list.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

// Rows are delivered in order, so a larger launch would hold up those behind it and then release a
// flood.
#define LARGEST_LAUNCH (512 * MIB)

typedef struct {
    ClEngine *engine;
    Lane *lane;
    pthread_t thread;
    bool running;
} Driver;

struct ClEngine {
    ClContext *context;
    Pool *arenas;
    size_t launch_limit; // in device bytes
    size_t lane_count;
    Driver drivers[MAX_LANES];
    pthread_mutex_t lock;
    pthread_cond_t submitted;
    ClBatch *waiting, **waiting_end;
    size_t launches;
    struct timespec held_until;
    bool is_held, stopping;
    atomic_bool cancelled;
};

// NULL once the engine stops.
static ClBatch *gather_launch(ClEngine *engine) {
    pthread_mutex_lock(&engine->lock);
    while (!engine->stopping) {
        if (!engine->waiting)
            pthread_cond_wait(&engine->submitted, &engine->lock);
        else if (!engine->is_held)
            break;
        else if (pthread_cond_timedwait(&engine->submitted, &engine->lock, &engine->held_until))
            engine->is_held = false;
    }
    ClBatch *first = engine->waiting, *last = first;
    if (first) {
        size_t bytes = cl_batch_device_bytes(first);
        for (size_t count = 1; last->next && count < MAX_BATCHES_IN_LAUNCH; count++) {
            if ((bytes += cl_batch_device_bytes(last->next)) > engine->launch_limit)
                break;
            last = last->next;
        }
        engine->waiting = last->next;
        last->next = NULL;
        if (!engine->waiting)
            engine->waiting_end = &engine->waiting;
        else
            pthread_cond_signal(&engine->submitted);
        engine->launches++;
    }
    pthread_mutex_unlock(&engine->lock);
    return first;
}

static void *drive_lane(void *argument) {
    Driver *driver = argument;
    for (ClBatch *batch; (batch = gather_launch(driver->engine));) {
        Error error;
        bool done = driver->engine->cancelled ? FAIL(&error, "cancelled")
                                              : lane_run(driver->lane, batch, &error);
        for (ClBatch *next; batch; batch = next) {
            next = batch->next; // the owner may reuse the batch at once
            batch->on_done(batch->owner, done ? NULL : &error);
        }
    }
    return NULL;
}

static bool start_lanes(ClEngine *engine, bool timed, Error *error) {
    for (Driver *driver = engine->drivers; driver < engine->drivers + engine->lane_count;
         driver++) {
        driver->engine = engine;
        driver->lane = lane_create(engine->context, engine->arenas, timed, error);
        if (!driver->lane)
            return false;
        driver->running = pthread_create(&driver->thread, NULL, drive_lane, driver) == 0;
        if (!driver->running)
            return FAIL(error, "cannot start a thread");
    }
    return true;
}

ClEngine *cl_engine_start(const ClDevice *device, ClEngineOptions options, Error *error) {
    size_t memory = options.device_memory ? MIN(options.device_memory, device->memory)
                                          : MIN(device->memory / 8, 8 * GIB);
    ClEngine *engine = allocate_zeroed(1, sizeof *engine);
    engine->arenas = pool_create(memory);
    // A CPU device has no copies to hide, and PoCL 3 aborts when two queues run one kernel.
    engine->lane_count = device->is_gpu ? MAX_LANES : 1;
    // Half of the largest buffer, because the pool rounds sizes up.
    engine->launch_limit =
        MIN(MIN(memory / engine->lane_count, device->largest_buffer / 2), LARGEST_LAUNCH);
    engine->waiting_end = &engine->waiting;
    pthread_mutex_init(&engine->lock, NULL);
    pthread_cond_init(&engine->submitted, NULL);
    engine->context = cl_context_open(device, error);
    if (engine->context && start_lanes(engine, options.timed, error))
        return engine;
    error_locate(error, "%s", device->name);
    cl_engine_stop(engine);
    return NULL;
}

void cl_engine_stop(ClEngine *engine) {
    if (!engine)
        return;
    pthread_mutex_lock(&engine->lock);
    engine->stopping = true;
    pthread_cond_broadcast(&engine->submitted);
    pthread_mutex_unlock(&engine->lock);
    for (Driver *driver = engine->drivers; driver < engine->drivers + engine->lane_count;
         driver++) {
        if (driver->running)
            pthread_join(driver->thread, NULL);
        lane_destroy(driver->lane);
    }
    pool_destroy(engine->arenas);
    cl_context_close(engine->context);
    pthread_cond_destroy(&engine->submitted);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

ClContext *cl_engine_context(ClEngine *engine) {
    return engine->context;
}

size_t cl_engine_batch_limit(const ClEngine *engine) {
    return engine->launch_limit;
}

bool cl_engine_can_hold(const ClEngine *engine, const ClImage *image) {
    return image->device_bytes <= engine->context->device.largest_buffer / 2 &&
           image->staging_bytes <= 2 * GIB; // a task's offset has 32 bits
}

void cl_engine_submit(ClEngine *engine, ClBatch *batch) {
    batch->next = NULL;
    pthread_mutex_lock(&engine->lock);
    *engine->waiting_end = batch;
    engine->waiting_end = &batch->next;
    pthread_cond_signal(&engine->submitted);
    pthread_mutex_unlock(&engine->lock);
}

void cl_engine_hold(ClEngine *engine, double seconds) {
    pthread_mutex_lock(&engine->lock);
    engine->held_until = deadline_after(seconds);
    engine->is_held = seconds > 0;
    pthread_cond_signal(&engine->submitted);
    pthread_mutex_unlock(&engine->lock);
}

void cl_engine_set_cancelled(ClEngine *engine, bool cancelled) {
    engine->cancelled = cancelled;
}

ClEngineStats cl_engine_stats(ClEngine *engine) {
    ClEngineStats stats = {.launches = engine->launches, .arenas = pool_stats(engine->arenas)};
    for (size_t i = 0; i < engine->lane_count; i++)
        lane_add_seconds(engine->drivers[i].lane, stats.seconds);
    return stats;
}
