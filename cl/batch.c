#include "cl/batch.h"

#include "base/util.h"
#include "cl/jpeg_task.h"

#include <stdlib.h>

enum { ALIGNMENT = 16 };

static size_t aligned(size_t bytes) {
    return round_up(bytes, ALIGNMENT);
}

static size_t source_bytes(Rect region) {
    return plan_pitch(region) * (size_t)region.height * sizeof(Pixel);
}

// The launch's list of work has an entry for each tile, and a status for each image.
static size_t work_list_bytes(size_t tiles, size_t images) {
    return tiles * sizeof(Work) + images * sizeof(JpegStatus);
}

static void measure_source(ClImage *measured, bool may_decode) {
    Rect region = measured->plan->source_region;
    int32_t left = region.x / 4 * 4, right = (region.x + region.width + 3) / 4 * 4;
    Rect widened = {left, region.y, right - left, region.height};
    JpegNeeds needs = {0};
    measured->decode_on_device =
        may_decode && jpeg_task_describe(&measured->jpeg, &measured->image->jpeg, widened, &needs);
    measured->source = measured->decode_on_device ? widened : region;
    plan_measure_areas(measured->plan, measured->decode_on_device ? widened : (Rect){0},
                       measured->area_bytes);
    if (!measured->decode_on_device) {
        measured->staging_bytes = source_bytes(region);
        return;
    }
    // The decoder is done with area 1 before the first step writes there.
    measured->area_bytes[1] = MAX(measured->area_bytes[1], needs.scratch_bytes);
    measured->staging_bytes = aligned(needs.staging_bytes) + aligned(sizeof(JpegTask));
}

void cl_image_measure(ClImage *measured, const Image *image, const Plan *plan, bool may_decode) {
    measured->image = image;
    measured->plan = plan;
    measure_source(measured, may_decode);
    measured->staging_bytes += sizeof(ValueTable) + plan->step_count * aligned(sizeof(StepTask));
    size_t tiles = 0;
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        tiles += tile_count(step->region);
        if (step->kind == STEP_RESAMPLE)
            measured->staging_bytes += aligned(resample_table_bytes(&step->weights));
    }
    size_t bytes = measured->staging_bytes + measured->area_bytes[0] + measured->area_bytes[1];
    size_t decoding_tiles = 16 + bytes / KIB; // far more than there can be
    measured->device_bytes =
        bytes + tensor_bytes(plan->tensor) + ALIGNMENT + work_list_bytes(tiles + decoding_tiles, 1);
}

void cl_batch_reset(ClBatch *batch) {
    batch->staged_bytes = batch->scratch_bytes = batch->result_bytes = 0;
    batch->job_count = batch->tile_count = batch->image_count = 0;
    batch->value_table = -1;
}

void cl_batch_free(ClBatch *batch) {
    free(batch->jobs);
    free(batch->results);
}

size_t cl_batch_device_bytes(const ClBatch *batch) {
    return batch->staged_bytes + batch->scratch_bytes + batch->result_bytes +
           work_list_bytes(batch->tile_count, batch->image_count) + 4 * (size_t)ARENA_UNIT;
}

static Offset reserve(ClBatch *batch, size_t bytes) {
    Offset offset = (Offset)batch->staged_bytes;
    batch->staged_bytes += aligned(bytes);
    return offset;
}

static void *staged_at(const ClBatch *batch, Offset offset) {
    return batch->staging->bytes + offset;
}

static Offset stage(ClBatch *batch, const void *data, size_t bytes) {
    Offset offset = reserve(batch, bytes);
    memcpy(staged_at(batch, offset), data, bytes);
    return offset;
}

static void add_job(ClBatch *batch, Kernel kernel, size_t level, Offset task, size_t tiles) {
    batch->jobs = array_grow(batch->jobs, batch->job_count, &batch->job_capacity, sizeof(ClJob));
    batch->jobs[batch->job_count++] = (ClJob){kernel, (uint32_t)level, (uint32_t)task,
                                              (uint32_t)tiles, (uint32_t)batch->image_count};
    batch->tile_count += tiles;
}

// Where the next image's two areas will lie.
static Offset area_offset(const ClBatch *batch, const ClImage *image, size_t area) {
    return -(Offset)(batch->scratch_bytes + image->area_bytes[0] + area * image->area_bytes[1]);
}

static DevicePicture picture_of(Offset pixels, Rect region) {
    return (DevicePicture){pixels, region, plan_pitch(region)};
}

static void describe_resample(ClBatch *batch, const Step *step, StepTask *task) {
    task->kind = step->resample.vertical ? TASK_DOWN : TASK_ACROSS;
    task->window = (Point){step->resample.window.x, step->resample.window.y};
    task->outputs = step->weights.outputs;
    task->stride = step->weights.stride;
    task->taps = step->weights.taps;
    task->table = reserve(batch, resample_table_bytes(&step->weights));
    resample_fill_table(&step->resample, step->region, &step->weights,
                        staged_at(batch, task->table));
}

static void describe_store(ClBatch *batch, const Plan *plan, StepTask *task) {
    if (batch->value_table < 0 ||
        memcmp(staged_at(batch, batch->value_table), plan->values, sizeof(ValueTable)) != 0)
        batch->value_table = stage(batch, plan->values, sizeof(ValueTable));
    task->table = batch->value_table;
    task->out.pixels = (Offset)batch->result_bytes;
    task->strides = tensor_strides(plan->tensor);
    task->channels = (uint32_t)plan->tensor.channels;
    task->value_bytes = (uint32_t)dtype_bytes(plan->tensor.dtype);
}

static void add_steps(ClBatch *batch, const ClImage *image, DevicePicture picture,
                      uint8_t *destination) {
    const Plan *plan = image->plan;
    for (size_t i = 0; i < plan->step_count; i++) {
        const Step *step = &plan->steps[i];
        StepTask task = {.in = picture,
                         .out = picture_of(area_offset(batch, image, (i + 1) % 2), step->region)};
        switch (step->kind) {
        case STEP_STORE:
            describe_store(batch, plan, &task);
            __attribute__((fallthrough));
        case STEP_REMAP:
            task.kind = TASK_REMAP;
            task.remap = step->remap;
            break;
        case STEP_RESAMPLE:
            describe_resample(batch, step, &task);
            break;
        case STEP_GRAY:
            task.kind = TASK_GRAY;
            break;
        }
        bool stores = step->kind == STEP_STORE;
        add_job(batch, stores ? KERNEL_STORE : KERNEL_RUN_STEP, stores ? 0 : i,
                stage(batch, &task, sizeof task), tile_count(step->region));
        picture = task.out;
    }
    batch->results =
        array_grow(batch->results, batch->image_count, &batch->result_capacity, sizeof(ClResult));
    ClResult *result = &batch->results[batch->image_count++];
    *result = (ClResult){.offset = batch->result_bytes, .bytes = tensor_bytes(plan->tensor)};
    result->destination = destination;
    batch->result_bytes += result->bytes;
    batch->scratch_bytes += image->area_bytes[0] + image->area_bytes[1];
}

bool cl_batch_add_encoded(ClBatch *batch, const ClImage *image, uint8_t *destination) {
    JpegTask jpeg = image->jpeg;
    jpeg.out = picture_of(area_offset(batch, image, 0), image->source);
    if (!jpeg_task_stage(&jpeg, image->image->jpeg.scan, batch->staging->bytes,
                         &batch->staged_bytes, area_offset(batch, image, 1)))
        return false;
    Offset task = stage(batch, &jpeg, sizeof jpeg);
    size_t groups = divide_up(jpeg.slice_count, GROUP_SIZE);
    add_job(batch, KERNEL_JPEG_LOOKUPS, 0, task, HUFFMAN_TABLES);
    add_job(batch, KERNEL_JPEG_SYNC, 0, task, groups);
    add_job(batch, KERNEL_JPEG_INDEX, 0, task, groups);
    add_job(batch, KERNEL_JPEG_DC, 0, task, jpeg.plane_count);
    add_job(batch, KERNEL_JPEG_BLOCKS, 0, task, jpeg_task_block_tiles(&jpeg));
    add_job(batch, KERNEL_JPEG_COLOUR, 0, task, tile_count(image->source));
    add_steps(batch, image, jpeg.out, destination);
    return true;
}

bool cl_batch_add_decoded(ClBatch *batch, const ClImage *image, PixelRules rules, void *scratch,
                          uint8_t *destination, Error *error) {
    Rect region = image->source;
    Picture picture = {staged_at(batch, (Offset)batch->staged_bytes), plan_pitch(region), region};
    DecodeRequest request = {region, rules, scratch, image_copy_rows, &picture};
    if (!image_decode(image->image, &request, error))
        return false;
    add_steps(batch, image, picture_of(reserve(batch, source_bytes(region)), region), destination);
    return true;
}
