// Chunks are claimed in order into a ring and delivered from its head. Memory for results is the
// only thing that a chunk keeps until delivery, and the oldest chunk can always get it, so the run
// cannot deadlock.
#include "pipeline/scheduler.h"

#include "base/util.h"
#include "pipeline/pacing.h"
#include "pipeline/worker.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { TICK_NANOSECONDS = 200 * 1000 * 1000 };

typedef enum { WANTS_PASS, IN_PASS, LAUNCHED, DELIVERABLE } SlotState;

typedef struct Scheduler Scheduler;

typedef struct {
    Scheduler *scheduler;
    SlotState state;
    Chunk chunk;
} Slot;

typedef struct {
    Scheduler *scheduler;
    Worker *worker;
    pthread_t id;
} Thread;

struct Scheduler {
    const Job *job;
    Accelerator *accelerator;
    pthread_mutex_t lock; // guards what follows, and a slot's state
    pthread_cond_t work_available, chunk_settled;
    Slot *slots;
    size_t slot_count, head, tail; // head and tail count chunks, and never wrap
    size_t next_sample, slots_wanting_pass, slots_on_device;
    Pacing pacing;
    bool stopping, failed;
    Error error;
};

static Slot *slot_at(const Scheduler *scheduler, size_t number) {
    return &scheduler->slots[number % scheduler->slot_count];
}

static void request_pass(Scheduler *scheduler, Slot *slot) {
    slot->state = WANTS_PASS;
    scheduler->slots_wanting_pass++;
    pthread_cond_signal(&scheduler->work_available);
}

// After a pass, or the launch that followed it. Locked.
static void settle(Scheduler *scheduler, Slot *slot) {
    Chunk *chunk = &slot->chunk;
    bool fatal =
        chunk->fault == FAULT_FATAL ||
        (chunk->fault == FAULT_DEVICE && !accelerator_fail(scheduler->accelerator, &chunk->error));
    if (fatal && !scheduler->failed) {
        scheduler->failed = scheduler->stopping = true;
        scheduler->error = chunk->error;
    }
    chunk->fault = FAULT_NONE;
    const Row *row = chunk->rows + chunk->delivered, *end = chunk->rows + chunk->count;
    while (row < end && row->state >= ROW_GOOD)
        row++;
    if (row == end || (chunk->results_full && !row->values))
        slot->state = DELIVERABLE;
    else
        request_pass(scheduler, slot);
    if (scheduler->stopping || slot == slot_at(scheduler, scheduler->head))
        pthread_cond_signal(&scheduler->chunk_settled);
}

static void on_launch_done(void *owner, const Error *failure) {
    Slot *slot = owner;
    Scheduler *scheduler = slot->scheduler;
    Chunk *chunk = &slot->chunk;
    pool_release(&chunk->batch.staging);
    const ClResult *result = chunk->batch.results;
    for (Row *row = chunk->rows + chunk->delivered; row < chunk->rows + chunk->count; row++)
        if (row->state == ROW_STAGED) {
            row->needs_host_decoder = (result++)->irregular;
            row->state = failure || row->needs_host_decoder ? ROW_TO_DO
                         : scheduler->job->finish_row       ? ROW_COMPUTED
                                                            : ROW_GOOD;
        }
    if (failure && !chunk->fault) {
        chunk->fault = FAULT_DEVICE;
        chunk->error = *failure;
    }
    pthread_mutex_lock(&scheduler->lock);
    scheduler->slots_on_device--;
    settle(scheduler, slot);
    pthread_mutex_unlock(&scheduler->lock);
}

static Slot *claim_new_chunk(Scheduler *scheduler) {
    size_t rows_left = scheduler->job->sample_count - scheduler->next_sample;
    ClEngine *engine = accelerator_engine(scheduler->accelerator);
    ChunkShape shape = pacing_shape(&scheduler->pacing, scheduler->job, engine, rows_left);
    if (!rows_left || scheduler->tail - scheduler->head >= shape.most_chunks)
        return NULL;
    Slot *slot = slot_at(scheduler, scheduler->tail);
    Chunk *chunk = &slot->chunk;
    chunk->first = scheduler->next_sample;
    chunk->count = shape.rows;
    chunk->delivered = 0;
    chunk->results_wanted = shape.results_bytes;
    chunk->staging_wanted = shape.staging_bytes;
    chunk->is_oldest = scheduler->tail++ == scheduler->head;
    chunk->engine = engine;
    for (Row *row = chunk->rows; row < chunk->rows + chunk->count; row++)
        *row = (Row){.note = row->note};
    slot->scheduler = scheduler;
    chunk->batch.on_done = on_launch_done;
    chunk->batch.owner = slot;
    scheduler->next_sample += shape.rows;
    pthread_cond_signal(&scheduler->work_available); // there may be room for another
    return slot;
}

// Older chunks go first.
static Slot *claim(Scheduler *scheduler) {
    if (!scheduler->slots_wanting_pass)
        return claim_new_chunk(scheduler);
    size_t number = scheduler->head;
    while (slot_at(scheduler, number)->state != WANTS_PASS)
        number++;
    scheduler->slots_wanting_pass--;
    Slot *slot = slot_at(scheduler, number);
    if (!accelerator_engine(scheduler->accelerator))
        slot->chunk.engine = NULL;
    return slot;
}

static void *work(void *argument) {
    Thread *thread = argument;
    Scheduler *scheduler = thread->scheduler;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        Slot *slot = claim(scheduler);
        if (!slot) {
            pthread_cond_wait(&scheduler->work_available, &scheduler->lock);
            continue;
        }
        Chunk *chunk = &slot->chunk;
        slot->state = IN_PASS;
        pthread_mutex_unlock(&scheduler->lock);
        worker_pass(thread->worker, chunk);
        pthread_mutex_lock(&scheduler->lock);
        pacing_record(&scheduler->pacing, chunk);
        if (chunk->batch.image_count) {
            slot->state = LAUNCHED;
            scheduler->slots_on_device++;
            cl_engine_submit(chunk->engine, &chunk->batch);
        } else {
            settle(scheduler, slot);
        }
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

// NULL if the run has failed, or after a tick's time.
static Slot *await_head(Scheduler *scheduler) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += TICK_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    Slot *slot = slot_at(scheduler, scheduler->head);
    while (!scheduler->failed) {
        if (scheduler->head < scheduler->tail && slot->state == DELIVERABLE)
            return slot;
        if (pthread_cond_timedwait(&scheduler->chunk_settled, &scheduler->lock, &deadline))
            break;
    }
    return NULL;
}

static bool deliver_rows(const Job *job, Chunk *chunk, RowConsumer consumer, Error *error) {
    for (; chunk->delivered < chunk->count; chunk->delivered++) {
        const Row *row = &chunk->rows[chunk->delivered];
        if (row->state == ROW_TO_DO)
            break;
        if (!consumer.take_row(consumer.context, job_index(job, chunk->first + chunk->delivered),
                               row, error))
            return false;
    }
    pool_release(&chunk->results);
    chunk->results_full = false;
    return true;
}

// Entered and left with the lock held.
static bool deliver_all(Scheduler *scheduler, RowConsumer consumer, Error *error) {
    while (scheduler->head < scheduler->tail ||
           scheduler->next_sample < scheduler->job->sample_count) {
        Slot *slot = await_head(scheduler);
        if (scheduler->failed) {
            *error = scheduler->error;
            return false;
        }
        pthread_mutex_unlock(&scheduler->lock);
        bool delivered = !slot || deliver_rows(scheduler->job, &slot->chunk, consumer, error);
        consumer.tick(consumer.context);
        pthread_mutex_lock(&scheduler->lock);
        if (!delivered)
            return false;
        if (slot && slot->chunk.delivered < slot->chunk.count) {
            slot->chunk.is_oldest = true;
            request_pass(scheduler, slot);
        } else if (slot) {
            scheduler->head++;
            pthread_cond_signal(&scheduler->work_available);
        }
    }
    return true;
}

static void free_slots(Scheduler *scheduler) {
    for (size_t i = 0; i < MIN(scheduler->tail, scheduler->slot_count); i++) {
        Chunk *chunk = &scheduler->slots[i].chunk;
        pool_release(&chunk->results);
        cl_batch_free(&chunk->batch);
        for (size_t row = 0; row < MAX_CHUNK_ROWS; row++)
            text_free(&chunk->rows[row].note);
    }
    free(scheduler->slots);
}

bool scheduler_run(const Job *job, Accelerator *accelerator, RowConsumer consumer,
                   double seconds[HOST_STAGE_COUNT], Error *error) {
    Scheduler scheduler = {.job = job,
                           .accelerator = accelerator,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .work_available = PTHREAD_COND_INITIALIZER,
                           .chunk_settled = PTHREAD_COND_INITIALIZER,
                           .slot_count = pacing_most_chunks(job)};
    scheduler.slots = allocate_zeroed(scheduler.slot_count, sizeof(Slot));
    size_t wanted = MIN((size_t)job->threads, job->sample_count), started = 0;
    Thread *threads = allocate_zeroed(wanted, sizeof *threads);
    for (; started < wanted; started++) {
        threads[started] = (Thread){.scheduler = &scheduler, .worker = worker_create(job)};
        if (pthread_create(&threads[started].id, NULL, work, &threads[started]) != 0) {
            worker_destroy(threads[started].worker);
            break;
        }
    }

    pthread_mutex_lock(&scheduler.lock);
    bool done =
        started ? deliver_all(&scheduler, consumer, error) : FAIL(error, "cannot start a thread");
    scheduler.stopping = true;
    pthread_cond_broadcast(&scheduler.work_available);
    pthread_mutex_unlock(&scheduler.lock);
    ClEngine *engine = accelerator_engine(accelerator);
    if (engine && !done)
        cl_engine_cancel(engine);
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i].id, NULL);
        worker_add_seconds(threads[i].worker, seconds);
        worker_destroy(threads[i].worker);
    }
    pthread_mutex_lock(&scheduler.lock);
    while (scheduler.slots_on_device)
        pthread_cond_wait(&scheduler.chunk_settled, &scheduler.lock);
    pthread_mutex_unlock(&scheduler.lock);
    free_slots(&scheduler);
    free(threads);
    return done;
}
