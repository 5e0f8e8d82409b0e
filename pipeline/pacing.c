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

size_t pacing_most_chunks(const Job *job) {
    return 2 * (size_t)job->threads + 8 * (size_t)MAX_LANES;
}

void pacing_record(Pacing *pacing, const Chunk *chunk) {
    Weight *recent = &pacing->recent[chunk->engine != NULL], added = chunk->weight;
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

ChunkShape pacing_shape(const Pacing *pacing, const Job *job, const ClEngine *engine,
                        size_t rows_left) {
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
    shape.most_chunks = pool_limit(job->pools[POOL_RESULTS]) / held;
    shape.most_chunks = MAX(MIN(shape.most_chunks, pacing_most_chunks(job)), 1);
    return shape;
}
