#include "pipeline/pacing.h"

#include "base/util.h"

#include <math.h>

// A chunk on the CPU is a few milliseconds of work, so that threads finish together. One for the
// device is a copy large enough to fill the bus.
#define CPU_CHUNK_BYTES (2 * MIB)
#define DEVICE_CHUNK_BYTES (8 * MIB)

// Files vary, so a chunk aims below what its buffers hold.
static const double FILL = 0.7;
static const double FADING = 0.9;

// What it costs to start and stop a GPU, and to stage a row for it. A thread's first row is slower
// by up to the third, for want of warm caches.
static const double DEVICE_START_SECONDS = 0.7, STAGING_SECONDS = 5e-6, COLD_SECONDS = 1e-3;

// A GPU that would relieve the cores for this long is worth it even if the output is the limit.
static const double LONG_SECONDS = 5;

static size_t chunks_for_steady_work(const Job *job) {
    return 2 * (size_t)job->threads + 8 * (size_t)MAX_LANES;
}

size_t pacing_most_chunks(const Job *job) {
    return chunks_for_steady_work(job) + MIN(job->burst_rows, DEFAULT_BATCH_SIZE);
}

void pacing_record(Pacing *pacing, const Chunk *chunk) {
    Weight *recent = &pacing->recent[chunk->engine != NULL], added = chunk->weight;
    pacing->rows += added.rows;
    pacing->effort.busy += chunk->effort.busy;
    pacing->effort.spared += chunk->effort.spared;
    if (added.rows && chunk->company != ALONE)
        *recent = (Weight){recent->rows * FADING + added.rows, recent->input * FADING + added.input,
                           recent->device * FADING + added.device,
                           recent->results * FADING + added.results};
}

// A power of two, as the pool would round it, and small enough for every thread to have two.
static size_t buffer_bytes(const Job *job, PoolName pool, size_t most) {
    size_t share = pool_limit(job->pools[pool]) / (2 * (size_t)job->threads + 2);
    while (most > share && most > 64 * KIB)
        most /= 2;
    return most;
}

size_t pacing_staging_bytes(const Job *job) {
    return buffer_bytes(job, POOL_STAGING, DEVICE_CHUNK_BYTES);
}

size_t pacing_unpacked_bytes(const Job *job) {
    return buffer_bytes(job, POOL_UNPACKED, DEVICE_CHUNK_BYTES);
}

// Pinning a chunk's memory takes about as long as a launch, so the best number of chunks under way
// is the root of their total.
static size_t chunks_worth_pinning(const Pacing *pacing, const Job *job, size_t rows_in_chunk) {
    return MAX((size_t)sqrt((double)pacing->device_rows / (double)rows_in_chunk),
               (size_t)job->threads + MAX_LANES);
}

ChunkShape pacing_shape(Pacing *pacing, const Job *job, const ClEngine *engine, size_t next_sample,
                        size_t rows_left) {
    if (engine && !pacing->device_rows)
        pacing->device_rows = job->order.end - next_sample;
    Weight recent = pacing->recent[engine != NULL];
    size_t most_bytes = engine ? DEVICE_CHUNK_BYTES : CPU_CHUNK_BYTES;
    size_t staging = MIN(pacing_staging_bytes(job), most_bytes);
    ChunkShape shape = {1, MIN(staging, MIB), buffer_bytes(job, POOL_RESULTS, most_bytes), 0};
    size_t held = shape.results_bytes;
    if (recent.rows) {
        double fraction = fmin(FILL * (double)staging / recent.input,
                               (double)shape.results_bytes / recent.results);
        if (engine)
            fraction = fmin(fraction, FILL * (double)cl_engine_batch_limit(engine) / recent.device);
        size_t fair_share = MIN(divide_up(rows_left, 2 * (size_t)job->threads), MAX_CHUNK_ROWS);
        shape.rows = (size_t)fmax(fmin(fraction * recent.rows, (double)fair_share), 1);
        size_t expected = (size_t)(recent.input / recent.rows * (double)shape.rows / FILL);
        shape.staging_bytes =
            MIN(expected, shape.rows == 1 ? pool_limit(job->pools[POOL_STAGING]) : staging);
        held = MAX(held, (size_t)(2 * recent.results / recent.rows));
    }
    size_t useful = chunks_for_steady_work(job);
    if (engine)
        useful = MIN(useful, chunks_worth_pinning(pacing, job, shape.rows));
    useful =
        MIN(useful + (recent.rows ? job->burst_rows / shape.rows : 0), pacing_most_chunks(job));
    shape.most_chunks = MAX(MIN(useful, pool_limit(job->pools[POOL_RESULTS]) / held), 1);
    return shape;
}

// A run goes at the pace of its workers or of its output, whichever is slower.
bool pacing_device_pays(const Pacing *pacing, const Job *job, size_t next_sample, double writing) {
    double threads = job->threads, busy = pacing->effort.busy / threads;
    double spared =
        (pacing->effort.spared - pacing->rows * STAGING_SECONDS) / threads - COLD_SECONDS;
    double gained = fmax(busy, writing) - fmax(busy - spared, writing);
    double times_more = (double)(job->order.end - next_sample) / fmax(pacing->rows, 1);
    return gained * times_more > DEVICE_START_SECONDS || spared * times_more > LONG_SECONDS;
}
