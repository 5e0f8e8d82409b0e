#include "pipeline/chunk.h"

#include "base/util.h"
#include "io/image_file.h"
#include "pipeline/pacing.h"

void chunk_clear(Chunk *chunk) {
    pool_release(&chunk->unpacked);
    pool_release(&chunk->results);
    chunk->count = chunk->delivered = 0;
}

void chunk_add(Chunk *chunk, const Job *job, Sample sample) {
    Row *row = &chunk->rows[chunk->count++];
    *row = (Row){sample, job_skips(job, sample) ? ROW_ABSENT : ROW_TO_DO, .note = row->note};
}

void chunk_free(Chunk *chunk) {
    chunk_clear(chunk);
    cl_batch_free(&chunk->batch);
    for (size_t row = 0; row < MAX_CHUNK_ROWS; row++)
        text_free(&chunk->rows[row].note);
}

// One over the limit is left for image_file_open to name.
static const Member *streamed_member(const Job *job, const Row *row) {
    const Member *member =
        row->state == ROW_TO_DO ? listing_member(job->listing, row->sample.index) : NULL;
    return member && member->kind == MEMBER_STREAMED && member->bytes <= LONGEST_IMAGE_FILE ? member
                                                                                            : NULL;
}

bool chunk_reserve_unpacked(Chunk *chunk, const Job *job) {
    size_t bytes = 0, enough = pacing_unpacked_bytes(job);
    bool has_members = false;
    for (size_t i = 0; job->listing->streamed && i < chunk->count; i++) {
        const Member *member = streamed_member(job, &chunk->rows[i]);
        if (member && has_members && bytes + member->bytes > enough) {
            chunk->count = i;
        } else if (member) {
            bytes += member->bytes;
            has_members = true;
        }
    }
    if (!has_members)
        return true;
    PoolRequest request = {&HEAP_ALLOCATOR, bytes, 0, chunk->is_oldest ? POOL_FORCE : POOL_TRY};
    PoolResult result =
        pool_acquire(job->pools[POOL_UNPACKED], request, &chunk->unpacked, &chunk->error);
    chunk->fault = result == POOL_FAILED ? FAULT_FATAL : FAULT_NONE;
    return result != POOL_FULL;
}

void chunk_unpack(Chunk *chunk, const Job *job, TarReader *reader) {
    uint8_t *next = chunk->unpacked->bytes;
    for (Row *row = chunk->rows; row < chunk->rows + chunk->count && !chunk->fault; row++) {
        const Member *member = streamed_member(job, row);
        if (!member)
            continue;
        const char *path = listing_file(job->listing, row->sample.index);
        row->unpacked = (Bytes){next, member->bytes};
        if (!tar_read_member(reader, path, member, next, &chunk->error)) {
            error_locate(&chunk->error, "%s", path);
            chunk->fault = FAULT_FATAL;
        }
        next += member->bytes;
    }
}

void chunk_take_launch(Chunk *chunk, const Job *job, const Error *failure) {
    pool_release(&chunk->batch.staging);
    const ClResult *result = chunk->batch.results;
    for (Row *row = chunk->rows + chunk->delivered; row < chunk->rows + chunk->count; row++)
        if (row->state == ROW_STAGED) {
            row->needs_host_decoder = (result++)->irregular;
            row->state = failure || row->needs_host_decoder ? ROW_TO_DO
                         : job->finish_row                  ? ROW_COMPUTED
                                                            : ROW_GOOD;
        }
    if (failure && !chunk->fault) {
        chunk->fault = FAULT_DEVICE;
        chunk->error = *failure;
    }
}

bool chunk_is_deliverable(const Chunk *chunk) {
    const Row *first = chunk->rows + chunk->delivered, *end = chunk->rows + chunk->count;
    const Row *row = first;
    while (row < end && row->state >= ROW_GOOD)
        row++;
    return row == end || (chunk->results_full && !row->values) ||
           chunk->company == WANTS_SOLITUDE || (chunk->company == ALONE && row > first);
}

void chunk_drop_results(Chunk *chunk, const Job *job) {
    for (Row *row = chunk->rows + chunk->delivered; row < chunk->rows + chunk->count; row++) {
        if (row->state == ROW_COMPUTED || (row->state == ROW_GOOD && !job->finish_row))
            row->state = ROW_TO_DO;
        row->values = NULL;
    }
    pool_release(&chunk->results);
    chunk->results_full = false;
}
