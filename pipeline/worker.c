#include "pipeline/worker.h"

#include "base/util.h"
#include "fallback/executor.h"
#include "io/image_file.h"
#include "pipeline/optimize.h"
#include "pipeline/planner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LARGE_FILE (16 * MIB)

// Far less than any OpenCL driver takes for itself.
#define SMALL_STAGING (16 * MIB)

struct Worker {
    const Job *job;
    Planner *planner;
    Block *file, *scratch; // kept from row to row, but not from pass to pass
    double seconds[HOST_STAGE_COUNT], lap_began;

    // The row in hand:
    Chunk *chunk;
    Row *row;
    Image image;
    Plan *plan;
    Error error;
};

typedef enum { GO_ON, IS_BAD, END_PASS } Outcome;

Worker *worker_create(const Job *job) {
    Worker *worker = allocate_zeroed(1, sizeof *worker);
    worker->job = job;
    worker->planner = planner_create(job->spec);
    return worker;
}

void worker_destroy(Worker *worker) {
    planner_destroy(worker->planner);
    free(worker);
}

void worker_add_seconds(const Worker *worker, double seconds[HOST_STAGE_COUNT]) {
    for (int stage = 0; stage < HOST_STAGE_COUNT; stage++)
        seconds[stage] += worker->seconds[stage];
}

static double lap(Worker *worker, HostStage stage) {
    double now = seconds_now(), seconds = now - worker->lap_began;
    worker->seconds[stage] += seconds;
    worker->chunk->effort.busy += seconds;
    worker->lap_began = now;
    return seconds;
}

static bool acquire(Worker *worker, PoolName pool, PoolRequest request, Block **block) {
    Chunk *chunk = worker->chunk;
    if (chunk->company != ALONE &&
        request.size + request.surcharge > pool_limit(worker->job->pools[pool])) {
        chunk->company = WANTS_SOLITUDE;
        return false;
    }
    PoolResult result = pool_acquire(worker->job->pools[pool], request, block, &chunk->error);
    if (result == POOL_FAILED)
        chunk->fault = request.allocator == &HEAP_ALLOCATOR ? FAULT_FATAL : FAULT_DEVICE;
    worker->lap_began = seconds_now(); // waiting belongs to no stage
    return result == POOL_OK;
}

static bool ensure_file_room(Worker *worker, size_t bytes) {
    if (worker->file && worker->file->size >= bytes)
        return true;
    pool_release(&worker->scratch);
    pool_release(&worker->file);
    return acquire(worker, POOL_FILES, (PoolRequest){&HEAP_ALLOCATOR, bytes, 0, POOL_WAIT},
                   &worker->file);
}

static bool ensure_scratch(Worker *worker, size_t bytes) {
    size_t decoder_bytes = round_up(worker->image.decoder_bytes, 256 * KIB);
    if (worker->scratch && worker->scratch->size >= bytes &&
        worker->scratch->surcharge >= decoder_bytes)
        return true;
    pool_release(&worker->scratch);
    return acquire(worker, POOL_SCRATCH,
                   (PoolRequest){&HEAP_ALLOCATOR, bytes, decoder_bytes, POOL_WAIT},
                   &worker->scratch);
}

static const Allocator *allocator_for(Chunk *chunk) {
    return chunk->engine ? &cl_engine_context(chunk->engine)->pinned_memory : &HEAP_ALLOCATOR;
}

static bool check_pixels(Worker *worker) {
    Size size = worker->image.size;
    return rect_area(rect_of(size)) <= worker->job->max_pixels ||
           FAIL(&worker->error, "%dx%d pixels is over --max-pixels (%" PRIu64 ")", size.width,
                size.height, worker->job->max_pixels);
}

// Refuses what it can of a large file without reading it all. Its start need not open as an image.
static bool check_start(Worker *worker, const ImageFile *file) {
    uint8_t start[64 * KIB];
    size_t count = file->length > LARGE_FILE ? image_file_peek(file, start, sizeof start) : 0;
    if (!count)
        return true;
    image_open(&worker->image, start, count, &worker->error);
    return worker->image.codec && check_pixels(worker);
}

static Outcome read_file(Worker *worker, Bytes *bytes) {
    const Listing *listing = worker->job->listing;
    size_t index = worker->row->sample.index;
    ImageFile file;
    if (!image_file_open(&file, listing_file(listing, index), listing_member(listing, index),
                         &worker->error))
        return IS_BAD;
    Outcome outcome = !check_start(worker, &file)                                    ? IS_BAD
                      : !ensure_file_room(worker, file.room)                         ? END_PASS
                      : !image_file_read(&file, worker->file->bytes, &worker->error) ? IS_BAD
                                                                                     : GO_ON;
    image_file_close(&file);
    lap(worker, STAGE_READ);
    if (outcome == GO_ON)
        *bytes = (Bytes){worker->file->bytes, file.length};
    return outcome;
}

static Outcome read_image(Worker *worker) {
    Bytes bytes = worker->row->unpacked;
    Outcome outcome = bytes.data ? GO_ON : read_file(worker, &bytes);
    if (outcome != GO_ON)
        return outcome;
    return image_open(&worker->image, bytes.data, bytes.length, &worker->error) ? GO_ON : IS_BAD;
}

static bool plan_image(Worker *worker) {
    const Job *job = worker->job;
    const Image *image = &worker->image;
    Row *row = worker->row;
    if (!check_pixels(worker))
        return false;
    PixelRules rules = job->spec->rules;
    if (rules.indices && !image->has_indices)
        return FAIL(&worker->error, "mode \"index\" needs a palette or plain grey image");
    int turn = image_turn(image, job->spec->upright);
    row->turned = turn != TURN_NONE;
    row->format = image->codec->name;
    row->source_size = image->size;
    remap_turning(turn, &row->source_size);
    row->flattened = image_is_flattened(image, rules);
    row->narrowed = image->has_16_bits && !rules.indices;

    SampleKey key = job->key;
    key.index += row->sample.index;
    key.epoch = row->sample.epoch;
    row->note.length = 0;
    worker->plan = planner_lower(worker->planner, image->size, turn, key,
                                 job->traced ? &row->note : NULL, &worker->error);
    if (!worker->plan)
        return false;
    plan_fuse(worker->plan);
    return plan_narrow(worker->plan, job->max_pixels, &worker->error);
}

static Outcome place_row(Worker *worker) {
    Chunk *chunk = worker->chunk;
    Row *row = worker->row;
    size_t bytes = tensor_bytes(worker->plan->tensor);
    if (row->values && bytes != tensor_bytes(row->type)) {
        error_set(&worker->error, "the file changed while it was being read");
        return IS_BAD;
    }
    row->type = worker->plan->tensor;
    if (!row->values && worker->job->ring)
        row->values =
            ring_place(worker->job->ring, row->sample.batch_number, row->sample.place, row->type);
    if (row->values)
        return GO_ON;
    if (!chunk->results) {
        size_t rows_left = chunk->company == ALONE ? 1 : (size_t)(chunk->rows + chunk->count - row);
        PoolRequest request = {allocator_for(chunk),
                               MAX(MIN(bytes * rows_left, chunk->results_wanted), bytes), 0,
                               chunk->is_oldest ? POOL_FORCE : POOL_TRY};
        acquire(worker, POOL_RESULTS, request, &chunk->results);
        chunk->results_used = 0;
    }
    if (!chunk->results || chunk->results_used + bytes > chunk->results->size) {
        chunk->results_full = !chunk->fault;
        return END_PASS;
    }
    row->values = chunk->results->bytes + chunk->results_used;
    row->holder = chunk->results;
    chunk->results_used += bytes;
    return GO_ON;
}

static Outcome run_on_cpu(Worker *worker) {
    if (!ensure_scratch(worker, cpu_scratch_bytes(&worker->image, worker->plan)))
        return END_PASS;
    const Job *job = worker->job;
    CpuJob cpu = {job->loops,   &worker->image,         job->spec->rules,
                  worker->plan, worker->scratch->bytes, worker->row->values};
    double transforming = 0;
    bool decoded = cpu_execute(&cpu, &transforming, &worker->error);
    double executing = lap(worker, STAGE_DECODE);
    // Staging decoded pixels costs about half of what transforming them does.
    worker->chunk->effort.spared += worker->image.jpeg.regular ? executing : transforming / 2;
    worker->seconds[STAGE_DECODE] -= transforming;
    worker->seconds[STAGE_TRANSFORM] += transforming;
    worker->row->state = ROW_COMPUTED;
    worker->row->processed_on_device = worker->row->decoded_on_device = false;
    worker->chunk->weight.input += (double)worker->image.length;
    return decoded ? GO_ON : IS_BAD;
}

// Ending the pass instead would read the file again, and hold the chunk up for two more launches.
static bool grow_staging(Worker *worker, size_t more) {
    Chunk *chunk = worker->chunk;
    ClBatch *batch = &chunk->batch;
    Pool *pool = worker->job->pools[POOL_STAGING];
    bool is_last = worker->row + 1 == chunk->rows + chunk->count;
    PoolRequest request = {allocator_for(chunk),
                           more + (is_last ? batch->staged_bytes : batch->staging->size), 0,
                           POOL_TRY};
    Block *larger;
    if (request.size > pool_limit(pool) / 8 ||
        pool_acquire(pool, request, &larger, &(Error){0}) != POOL_OK)
        return false;
    memcpy(larger->bytes, batch->staging->bytes, batch->staged_bytes);
    pool_release(&batch->staging);
    batch->staging = larger;
    return true;
}

// An image that does not fit an empty batch gets larger staging memory in the next pass.
static bool fits_in_batch(Worker *worker, const ClImage *image) {
    Chunk *chunk = worker->chunk;
    const ClBatch *batch = &chunk->batch;
    chunk->staging_wanted = MAX(chunk->staging_wanted, image->staging_bytes);
    return (!batch->image_count || cl_batch_device_bytes(batch) + image->device_bytes <=
                                       cl_engine_batch_limit(chunk->engine)) &&
           (batch->staged_bytes + image->staging_bytes <= batch->staging->size ||
            grow_staging(worker, image->staging_bytes));
}

// The device needs the whole picture staged, where the CPU can take it strip by strip.
static bool suits_device(const Worker *worker, const ClImage *image) {
    const Image *source = &worker->image;
    size_t decoding =
        image->decode_on_device ? 0 : image_scratch_bytes(source) + source->decoder_bytes;
    bool overflows = image->staging_bytes > SMALL_STAGING &&
                     image->staging_bytes + source->length + decoding > worker->job->memory / 2;
    return cl_engine_can_hold(worker->chunk->engine, image) && !overflows;
}

static Outcome stage_for_device(Worker *worker) {
    Chunk *chunk = worker->chunk;
    Row *row = worker->row;
    if (worker->job->ring)
        chunk->batch.mirror = ring_prepare(worker->job->ring, cl_engine_context(chunk->engine),
                                           row->sample.batch_number);
    ClImage image;
    for (;; row->needs_host_decoder = true) {
        cl_image_measure(&image, &worker->image, worker->plan, !row->needs_host_decoder);
        if (!suits_device(worker, &image))
            return run_on_cpu(worker);
        if (!fits_in_batch(worker, &image))
            return END_PASS;
        if (!image.decode_on_device || cl_batch_add_encoded(&chunk->batch, &image, row->values))
            break;
    }
    lap(worker, STAGE_STAGE);
    if (!image.decode_on_device) {
        if (!ensure_scratch(worker, image_scratch_bytes(&worker->image)))
            return END_PASS;
        if (!cl_batch_add_decoded(&chunk->batch, &image, worker->job->spec->rules,
                                  worker->scratch->bytes, row->values, &worker->error))
            return IS_BAD;
        lap(worker, STAGE_DECODE);
    }
    row->state = ROW_STAGED;
    row->processed_on_device = true;
    row->decoded_on_device = image.decode_on_device;
    chunk->weight.input += (double)image.staging_bytes;
    chunk->weight.device += (double)image.device_bytes;
    return GO_ON;
}

static Outcome process_row(Worker *worker) {
    Outcome outcome = read_image(worker);
    if (outcome != GO_ON)
        return outcome;
    if (worker->image.codec_bytes > pool_limit(worker->job->pools[POOL_SCRATCH]) / 2)
        worker->image.codec_bytes = 0;
    worker->image.portable = worker->job->loops == &PORTABLE_LOOPS;
    if (!plan_image(worker))
        return IS_BAD;
    lap(worker, STAGE_PLAN);
    if ((outcome = place_row(worker)) != GO_ON)
        return outcome;
    return worker->chunk->engine ? stage_for_device(worker) : run_on_cpu(worker);
}

static void finish_rows(Worker *worker, Chunk *chunk) {
    const Job *job = worker->job;
    for (size_t i = chunk->delivered; i < chunk->count && chunk->fault != FAULT_FATAL; i++) {
        Row *row = &chunk->rows[i];
        if (row->state != ROW_COMPUTED)
            continue;
        row->state = ROW_GOOD;
        if (job->finish_row && !job->finish_row(job->finish_context, row->sample.index, row->type,
                                                row->values, &chunk->error))
            chunk->fault = FAULT_FATAL;
    }
    lap(worker, STAGE_WRITE);
}

void worker_pass(Worker *worker, Chunk *chunk) {
    worker->chunk = chunk;
    worker->lap_began = seconds_now();
    chunk->weight = (Weight){0};
    chunk->effort = (Effort){0};
    cl_batch_reset(&chunk->batch);
    PoolRequest staging = {allocator_for(chunk), chunk->staging_wanted, 0, POOL_WAIT};
    if (chunk->fault ||
        (chunk->engine && !acquire(worker, POOL_STAGING, staging, &chunk->batch.staging)))
        return;
    size_t end = chunk->company == ALONE ? chunk->delivered + 1 : chunk->count;
    for (size_t i = chunk->delivered; i < end; i++) {
        Row *row = worker->row = &chunk->rows[i];
        if (row->state != ROW_TO_DO)
            continue;
        Outcome outcome = process_row(worker);
        if (outcome == END_PASS)
            break;
        if (outcome == IS_BAD) {
            row->state = ROW_BAD;
            row->note.length = 0;
            text_add(&row->note, worker->error.text);
        } else {
            chunk->weight.rows++;
            chunk->weight.results += (double)tensor_bytes(row->type);
        }
    }
    pool_release(&worker->scratch);
    pool_release(&worker->file);
    if (!chunk->batch.image_count)
        pool_release(&chunk->batch.staging);
    finish_rows(worker, chunk);
}
