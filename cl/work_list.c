#include "cl/work_list.h"

#include "base/util.h"

void work_list_lay_out(WorkList *work, const ClBatch *batches) {
    size_t tiles = 0, images = 0;
    for (const ClBatch *batch = batches; batch; batch = batch->next) {
        tiles += batch->tile_count;
        images += batch->image_count;
    }
    work->statuses_at = tiles * sizeof(Work);
    work->arena_bytes = work->list_bytes = work->statuses_at + images * sizeof(JpegStatus);
    BatchPlace *place = work->places;
    for (const ClBatch *batch = batches; batch; batch = batch->next, place++) {
        place->base = round_up(work->arena_bytes + batch->scratch_bytes, ARENA_UNIT);
        place->results = round_up(place->base + batch->staged_bytes, ARENA_UNIT);
        work->arena_bytes = place->results + batch->result_bytes;
    }
}

enum { KERNELS_IN_LEVEL = KERNEL_STORE - KERNEL_COUNT_LEVELS };

// The decoding kernels, then each level of steps, then the store.
static Pass *pass_of(WorkList *work, const ClJob *job) {
    return work->passes + (job->kernel == KERNEL_STORE
                               ? work->pass_count - 1
                               : job->kernel + job->level * KERNELS_IN_LEVEL);
}

// Leaves each pass empty, at its place in the list.
static void place_passes(WorkList *work, const ClBatch *batches) {
    size_t last_level = 0;
    for (const ClBatch *batch = batches; batch; batch = batch->next)
        for (size_t i = 0; i < batch->job_count; i++)
            last_level = MAX(last_level, batch->jobs[i].level);
    work->pass_count = KERNEL_COUNT + last_level * KERNELS_IN_LEVEL;
    work->passes = array_grow(work->passes, work->pass_count, &work->pass_capacity, sizeof(Pass));
    memset(work->passes, 0, work->pass_count * sizeof(Pass));
    work->has_split_scan = false;
    for (const ClBatch *batch = batches; batch; batch = batch->next)
        for (const ClJob *job = batch->jobs; job < batch->jobs + batch->job_count; job++) {
            pass_of(work, job)->kernel = job->kernel;
            pass_of(work, job)->count += job->tiles;
            work->has_split_scan |= job->kernel == KERNEL_JPEG_SYNC && job->tiles > 1;
        }
    uint32_t next = 0;
    for (Pass *pass = work->passes; pass < work->passes + work->pass_count; pass++) {
        pass->first = next;
        next += pass->count;
        pass->count = 0;
    }
}

void work_list_write(WorkList *work, const ClBatch *batches, uint8_t *list) {
    place_passes(work, batches);
    size_t statuses_at = work->statuses_at;
    memset(list + statuses_at, 0, work->list_bytes - statuses_at);
    const BatchPlace *place = work->places;
    for (const ClBatch *batch = batches; batch; batch = batch->next, place++) {
        for (const ClJob *job = batch->jobs; job < batch->jobs + batch->job_count; job++) {
            Pass *pass = pass_of(work, job);
            size_t target = job->kernel > KERNEL_JPEG_COLOUR
                                ? place->results / ARENA_UNIT
                                : statuses_at + job->image * sizeof(JpegStatus);
            Work *entries = (Work *)list + pass->first + pass->count;
            for (uint32_t tile = 0; tile < job->tiles; tile++)
                entries[tile] =
                    (Work){(uint32_t)(place->base / ARENA_UNIT), job->task, tile, (uint32_t)target};
            pass->count += job->tiles;
        }
        statuses_at += batch->image_count * sizeof(JpegStatus);
    }
}

void work_list_read_statuses(const WorkList *work, ClBatch *batches, const uint8_t *list) {
    const JpegStatus *status = (const JpegStatus *)(list + work->statuses_at);
    for (ClBatch *batch = batches; batch; batch = batch->next)
        for (size_t i = 0; i < batch->image_count; i++, status++)
            batch->results[i].irregular = status->broken_scan || status->out_of_range;
}
