#include "pipeline/stand_in.h"

#include "base/util.h"
#include "pipeline/worker.h"

#include <stdlib.h>

struct StandIns {
    Job job;
    Worker *worker;
    TarReader reader;
    Chunk chunk; // of one row
    Sample nearest;
    bool has_nearest, are_all_bad;
    Error first_reason;
};

StandIns *stand_ins_create(const Job *job) {
    StandIns *stand_ins = allocate_zeroed(1, sizeof *stand_ins);
    stand_ins->job = *job;
    stand_ins->job.ring = NULL;
    stand_ins->job.finish_row = NULL;
    stand_ins->job.done_before = NULL;
    stand_ins->worker = worker_create(&stand_ins->job);
    stand_ins->chunk.is_oldest = true;
    stand_ins->chunk.company = ALONE;
    return stand_ins;
}

void stand_ins_destroy(StandIns *stand_ins) {
    chunk_free(&stand_ins->chunk);
    tar_reader_close(&stand_ins->reader);
    worker_destroy(stand_ins->worker);
    free(stand_ins);
}

void stand_ins_note_good(StandIns *stand_ins, Sample sample) {
    stand_ins->nearest = sample;
    stand_ins->has_nearest = true;
}

static bool compute(StandIns *stand_ins, Sample sample) {
    Chunk *chunk = &stand_ins->chunk;
    const Row *row = chunk->rows;
    if (sample.is_filler)
        return false;
    if (!chunk->count || row->sample.index != sample.index || row->sample.epoch != sample.epoch) {
        chunk_clear(chunk);
        chunk->fault = FAULT_NONE;
        chunk_add(chunk, &stand_ins->job, sample);
        chunk_reserve_unpacked(chunk, &stand_ins->job);
        if (chunk->unpacked)
            chunk_unpack(chunk, &stand_ins->job, &stand_ins->reader);
        worker_pass(stand_ins->worker, chunk);
    }
    if (row->state == ROW_GOOD)
        stand_ins_note_good(stand_ins, sample);
    return row->state == ROW_GOOD;
}

const Row *stand_ins_first_listed(StandIns *stand_ins, uint64_t epoch, Error *error) {
    const Listing *listing = stand_ins->job.listing;
    const Chunk *chunk = &stand_ins->chunk;
    for (size_t index = 0; index < listing->count && !stand_ins->are_all_bad; index++) {
        if (compute(stand_ins, (Sample){.index = index, .epoch = epoch}))
            return chunk->rows;
        if (!index)
            error_set(&stand_ins->first_reason, NO_GOOD_IMAGE "; %s: %s", listing->count,
                      listing_path(listing, 0),
                      chunk->fault ? chunk->error.text : chunk->rows->note.bytes);
    }
    stand_ins->are_all_bad = true;
    *error = stand_ins->first_reason;
    return NULL;
}

static bool search_epoch(StandIns *stand_ins, Sample gap) {
    const Order *order = &stand_ins->job.order;
    if (stand_ins->has_nearest && stand_ins->nearest.epoch == gap.epoch &&
        compute(stand_ins, stand_ins->nearest))
        return true;
    size_t start = gap.number - gap.number % order->turns;
    for (size_t number = gap.number; number > start; number--)
        if (compute(stand_ins, order_sample(order, number - 1)))
            return true;
    for (size_t number = gap.number + 1; number < start + order->turns; number++)
        if (compute(stand_ins, order_sample(order, number)))
            return true;
    return false;
}

Sample stand_in_sample(Sample gap, size_t index) {
    gap.index = index;
    gap.repeats = true;
    gap.is_filler = false;
    return gap;
}

const Row *stand_ins_fill(StandIns *stand_ins, Sample gap, Error *error) {
    if ((stand_ins->are_all_bad || !search_epoch(stand_ins, gap)) &&
        !stand_ins_first_listed(stand_ins, gap.epoch, error))
        return NULL;
    Row *row = stand_ins->chunk.rows;
    row->sample = stand_in_sample(gap, row->sample.index);
    return row;
}
