// Chunks are claimed in order into a ring and delivered from its head. A chunk keeps only its
// results and unpacked files until delivery, and the oldest chunk can always get memory for those,
// so the run cannot deadlock.
#include "pipeline/scheduler.h"

#include "base/machine.h"
#include "base/util.h"
#include "pipeline/pacing.h"
#include "pipeline/readahead.h"
#include "pipeline/worker.h"

#include <pthread.h>
#include <stdlib.h>

static const double TICK_SECONDS = 0.2;

// A slot is at work through a pass and the launch that follows it.
typedef enum { WANTS_PASS, AT_WORK, DELIVERABLE } SlotState;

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
    Readahead *readahead;
    pthread_mutex_t lock; // guards what follows, and a slot's state
    pthread_cond_t work_available, chunk_settled;
    Slot *slots;
    size_t slot_count, head, tail; // head and tail count chunks, and never wrap
    size_t next_sample, end_sample;
    size_t slots_wanting_pass, slots_at_work;
    bool is_unpacking; // some worker is, and it alone may use `reader`
    TarReader reader;
    bool is_paused; // for the head chunk's solitude
    Pacing pacing;
    double *seconds; // by stage; while the run lasts, only the delivering thread adds to them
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
    if (chunk->fault && !scheduler->stopping &&
        (chunk->fault == FAULT_FATAL || !accelerator_fail(scheduler->accelerator, &chunk->error))) {
        scheduler->failed = scheduler->stopping = true;
        scheduler->error = chunk->error;
        scheduler->error.passing |= chunk->fault == FAULT_DEVICE;
    }
    chunk->fault = FAULT_NONE;
    scheduler->slots_at_work--;
    if (chunk_is_deliverable(chunk))
        slot->state = DELIVERABLE;
    else
        request_pass(scheduler, slot);
    if (scheduler->stopping || scheduler->is_paused || slot == slot_at(scheduler, scheduler->head))
        pthread_cond_signal(&scheduler->chunk_settled);
}

static void on_launch_done(void *owner, const Error *failure) {
    Slot *slot = owner;
    Scheduler *scheduler = slot->scheduler;
    chunk_take_launch(&slot->chunk, scheduler->job, failure);
    pthread_mutex_lock(&scheduler->lock);
    settle(scheduler, slot);
    pthread_mutex_unlock(&scheduler->lock);
}

static Slot *claim_new_chunk(Scheduler *scheduler) {
    const Job *job = scheduler->job;
    size_t rows_left = scheduler->end_sample - scheduler->next_sample;
    ClEngine *engine = accelerator_engine(scheduler->accelerator);
    ChunkShape shape =
        pacing_shape(&scheduler->pacing, job, engine, scheduler->next_sample, rows_left);
    bool gives_room = 2 * scheduler->slots_at_work >= (size_t)job->threads &&
                      accelerator_wants_room(scheduler->accelerator);
    if (!rows_left || gives_room || scheduler->tail - scheduler->head >= shape.most_chunks ||
        scheduler->is_unpacking || scheduler->is_paused)
        return NULL;
    Slot *slot = slot_at(scheduler, scheduler->tail);
    Chunk *chunk = &slot->chunk;
    chunk_clear(chunk);
    for (size_t i = 0; i < shape.rows; i++)
        chunk_add(chunk, job, order_sample(&job->order, scheduler->next_sample + i));
    chunk->is_oldest = scheduler->tail == scheduler->head;
    if (!chunk_reserve_unpacked(chunk, job))
        return NULL;
    chunk->results_wanted = shape.results_bytes;
    chunk->staging_wanted = shape.staging_bytes;
    chunk->engine = engine;
    chunk->batch.on_done = on_launch_done;
    chunk->batch.owner = slot;
    slot->scheduler = scheduler;
    slot->state = AT_WORK;
    scheduler->slots_at_work++;
    scheduler->tail++;
    scheduler->next_sample += chunk->count;
    readahead_advance(scheduler->readahead, scheduler->next_sample);
    if (chunk->unpacked) {
        scheduler->is_unpacking = true;
        pthread_mutex_unlock(&scheduler->lock);
        chunk_unpack(chunk, job, &scheduler->reader);
        pthread_mutex_lock(&scheduler->lock);
        scheduler->is_unpacking = false;
    }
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
    if (scheduler->is_paused && number != scheduler->head)
        return NULL;
    Slot *slot = slot_at(scheduler, number);
    slot->state = AT_WORK;
    scheduler->slots_wanting_pass--;
    scheduler->slots_at_work++;
    if (!accelerator_engine(scheduler->accelerator))
        slot->chunk.engine = NULL;
    return slot;
}

static void *work(void *argument) {
    Thread *thread = argument;
    Scheduler *scheduler = thread->scheduler;
    long blocks_read = 0;
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->stopping) {
        Slot *slot = claim(scheduler);
        if (!slot) {
            pthread_cond_wait(&scheduler->work_available, &scheduler->lock);
            continue;
        }
        Chunk *chunk = &slot->chunk;
        pthread_mutex_unlock(&scheduler->lock);
        worker_pass(thread->worker, chunk);
        if (machine_thread_read_more(&blocks_read))
            readahead_note_miss(scheduler->readahead);
        pthread_mutex_lock(&scheduler->lock);
        pacing_record(&scheduler->pacing, chunk);
        if (chunk->batch.image_count)
            cl_engine_submit(chunk->engine, &chunk->batch);
        else
            settle(scheduler, slot);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return NULL;
}

// NULL if the run has failed, or after a tick's time.
static Slot *await_head(Scheduler *scheduler) {
    struct timespec deadline = deadline_after(TICK_SECONDS);
    Slot *slot = slot_at(scheduler, scheduler->head);
    while (!scheduler->failed) {
        if (scheduler->head < scheduler->tail && slot->state == DELIVERABLE)
            return slot;
        if (pthread_cond_timedwait(&scheduler->chunk_settled, &scheduler->lock, &deadline))
            break;
    }
    return NULL;
}

static bool deliver_chunk(const Job *job, Chunk *chunk, RowConsumer consumer, Error *error) {
    for (; chunk->delivered < chunk->count; chunk->delivered++) {
        const Row *row = &chunk->rows[chunk->delivered];
        if (row->state < ROW_GOOD)
            break;
        if (!consumer.take_row(consumer.context, row, error))
            return false;
    }
    chunk_drop_results(chunk, job);
    if (chunk->delivered == chunk->count)
        pool_release(&chunk->unpacked);
    return true;
}

// Waits until no other chunk is at work, and frees what they hold. Their rows are to do again.
static void clear_the_way(Scheduler *scheduler) {
    const Job *job = scheduler->job;
    scheduler->is_paused = true;
    while (scheduler->slots_at_work)
        pthread_cond_wait(&scheduler->chunk_settled, &scheduler->lock);
    for (size_t number = scheduler->head + 1; number < scheduler->tail; number++) {
        Slot *slot = slot_at(scheduler, number);
        if (!slot->chunk.results)
            continue;
        chunk_drop_results(&slot->chunk, job);
        if (slot->state == DELIVERABLE && !chunk_is_deliverable(&slot->chunk))
            request_pass(scheduler, slot);
    }
    for (int pool = 0; pool < POOL_COUNT; pool++)
        pool_trim(job->pools[pool]);
}

static void advance_head(Scheduler *scheduler, Slot *slot) {
    Chunk *chunk = &slot->chunk;
    bool is_done = chunk->delivered == chunk->count;
    if (chunk->company == ALONE) {
        chunk->staging_wanted = MIN(chunk->staging_wanted, pacing_staging_bytes(scheduler->job));
        scheduler->is_paused = false;
        pthread_cond_broadcast(&scheduler->work_available);
    }
    chunk->company = chunk->company == WANTS_SOLITUDE && !is_done ? ALONE : IN_COMPANY;
    if (chunk->company == ALONE)
        clear_the_way(scheduler);
    if (is_done) {
        scheduler->head++;
        pthread_cond_signal(&scheduler->work_available);
    } else {
        chunk->is_oldest = true;
        request_pass(scheduler, slot);
    }
}

static bool is_idle(const Scheduler *scheduler) {
    return scheduler->head == scheduler->tail && scheduler->next_sample == scheduler->end_sample;
}

// Entered and left with the lock held.
static bool deliver_all(Scheduler *scheduler, RowConsumer consumer, Error *error) {
    while (!is_idle(scheduler) || scheduler->end_sample < scheduler->job->order.end) {
        bool idle = is_idle(scheduler);
        Slot *slot = idle ? NULL : await_head(scheduler);
        if (scheduler->failed) {
            *error = scheduler->error;
            return false;
        }
        pthread_mutex_unlock(&scheduler->lock);
        size_t end;
        bool goes_on = (!slot || deliver_chunk(scheduler->job, &slot->chunk, consumer, error)) &&
                       consumer.tick(consumer.context, idle, &end, error);
        pthread_mutex_lock(&scheduler->lock);
        if (!goes_on)
            return false;
        if (end > scheduler->end_sample)
            pthread_cond_signal(&scheduler->work_available);
        scheduler->end_sample = end;
        if (slot)
            advance_head(scheduler, slot);
        if (accelerator_is_dormant(scheduler->accelerator) &&
            pacing_device_pays(&scheduler->pacing, scheduler->job, scheduler->next_sample,
                               scheduler->seconds[STAGE_WRITE]))
            accelerator_wake(scheduler->accelerator);
    }
    return true;
}

static void free_slots(Scheduler *scheduler) {
    for (size_t i = 0; i < MIN(scheduler->tail + 1, scheduler->slot_count); i++)
        chunk_free(&scheduler->slots[i].chunk);
    free(scheduler->slots);
}

bool scheduler_run(const Job *job, Accelerator *accelerator, RowConsumer consumer,
                   double seconds[HOST_STAGE_COUNT], Error *error) {
    Scheduler scheduler = {.job = job,
                           .accelerator = accelerator,
                           .readahead = readahead_create(job),
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .work_available = PTHREAD_COND_INITIALIZER,
                           .chunk_settled = PTHREAD_COND_INITIALIZER,
                           .slot_count = pacing_most_chunks(job),
                           .seconds = seconds,
                           .next_sample = job->order.first,
                           .end_sample = job->order.first};
    scheduler.slots = allocate_zeroed(scheduler.slot_count, sizeof(Slot));
    size_t wanted = MAX(MIN((size_t)job->threads, job->order.end - job->order.first), 1);
    size_t started = 0;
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
    if (engine)
        cl_engine_set_cancelled(engine, true);
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i].id, NULL);
        worker_add_seconds(threads[i].worker, seconds);
        worker_destroy(threads[i].worker);
    }
    pthread_mutex_lock(&scheduler.lock);
    while (scheduler.slots_at_work)
        pthread_cond_wait(&scheduler.chunk_settled, &scheduler.lock);
    pthread_mutex_unlock(&scheduler.lock);
    if (engine)
        cl_engine_set_cancelled(engine, false);
    readahead_destroy(scheduler.readahead);
    tar_reader_close(&scheduler.reader);
    free_slots(&scheduler);
    free(threads);
    return done;
}
