#include "cl/step_tasks.h"

#include "cl/staging.h"

size_t steps_staging_bytes(const Plan *plan, size_t *tiles) {
    size_t bytes = 0;
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        *tiles += tile_count(step->region);
        bytes += staging_aligned(sizeof(StepTask)) +
                 staging_aligned(step_table_bytes(step) + step->data.length);
        if (step->measure.kind) {
            *tiles += tile_count(step->measured) + 1;
            bytes += staging_aligned(sizeof(MeasureTask)) + sizeof(Histogram) + sizeof(LevelTable);
        }
    }
    if (plan->erasure_count)
        bytes += staging_aligned(plan->erasure_count * sizeof(Erasure)) +
                 table_of_gaussian_quantiles().length;
    return bytes;
}

static Offset stage_data(ClBatch *batch, StepData data) {
    for (size_t i = 0; data.constant && i < batch->shared_count; i++)
        if (batch->shared[i].bytes == data.bytes)
            return batch->shared[i].offset;
    Offset offset = data.length ? staging_copy(batch, data.bytes, data.length) : 0;
    if (data.constant && batch->shared_count < MAX_SHARED_DATA)
        batch->shared[batch->shared_count++] = (StagedData){data.bytes, offset};
    return offset;
}

// Returns where the device will put the table that it makes.
static Offset stage_measure(ClBatch *batch, const Step *step, size_t level, DevicePicture in) {
    MeasureTask task = {in, step->measured, .histogram = staging_reserve(batch, sizeof(Histogram)),
                        .op = step->measure};
    memset(staging_at(batch, task.histogram), 0, sizeof(Histogram));
    task.table = step->measure.kind == MEASURE_COUNTS ? (Offset)batch->result_bytes
                                                      : staging_reserve(batch, sizeof(LevelTable));
    Offset staged = staging_copy(batch, &task, sizeof task);
    staging_add_job(batch, KERNEL_COUNT_LEVELS, level, staged, tile_count(step->measured));
    staging_add_job(batch, KERNEL_MAKE_TABLE, level, staged, 1);
    return task.table;
}

static Offset stage_table(ClBatch *batch, const Step *step) {
    if (step_table_bytes(step)) {
        Offset table = staging_reserve(batch, step_table_bytes(step));
        step_fill_table(step, staging_at(batch, table));
        return table;
    }
    if (step->kind != STEP_STORE || !step->data.length)
        return stage_data(batch, step->data);
    if (batch->value_table < 0 ||
        memcmp(staging_at(batch, batch->value_table), step->data.bytes, sizeof(ValueTable)) != 0)
        batch->value_table = stage_data(batch, step->data);
    return batch->value_table;
}

static StoreOp describe_store(ClBatch *batch, const Plan *plan, const Step *step) {
    StoreOp op = {step->remap,
                  tensor_strides(plan->tensor),
                  (uint32_t)plan->tensor.channels,
                  plan->tensor.dtype,
                  (uint32_t)dtype_bytes(plan->tensor.dtype),
                  .erasure_count = (uint32_t)plan->erasure_count};
    if (plan->erasure_count) {
        op.erasures = staging_copy(batch, plan->erasures, plan->erasure_count * sizeof(Erasure));
        op.quantiles = stage_data(batch, table_of_gaussian_quantiles());
    }
    return op;
}

static Kernel describe_step(ClBatch *batch, const Plan *plan, const Step *step, StepTask *task) {
    switch (step->kind) {
    case STEP_STORE:
        task->op.store = describe_store(batch, plan, step);
        task->out.pixels = (Offset)batch->result_bytes;
        return KERNEL_STORE;
    case STEP_RESAMPLE:
        task->op.resample = (ResampleOp){{step->resample.window.x, step->resample.window.y},
                                         step->weights.outputs,
                                         step->weights.stride,
                                         step->weights.taps,
                                         step->resample.vertical};
        return KERNEL_RESAMPLE;
    case STEP_REMAP:
        task->kind = TASK_REMAP;
        task->op.remap = step->remap;
        break;
    case STEP_POINT:
        task->kind = TASK_POINT;
        task->op.point = step->point;
        break;
    case STEP_WARP:
        task->kind = TASK_WARP;
        task->op.warp = step->warp.op;
        break;
    case STEP_CONVOLVE:
        task->kind = TASK_CONVOLVE;
        task->op.convolve = step->convolve;
        break;
    }
    return KERNEL_RUN_STEP;
}

void steps_stage(ClBatch *batch, const ClImage *image, DevicePicture picture,
                 uint8_t *destination) {
    const Plan *plan = image->plan;
    for (size_t i = 0; i < plan->step_count; i++) {
        const Step *step = &plan->steps[i];
        StepTask task = {.in = picture,
                         .out =
                             staging_picture(staging_area(batch, image, (i + 1) % 2), step->region),
                         .table = step->measure.kind ? stage_measure(batch, step, i, picture)
                                                     : stage_table(batch, step)};
        if (step->measure.kind == MEASURE_COUNTS)
            break;
        Kernel kernel = describe_step(batch, plan, step, &task);
        staging_add_job(batch, kernel, i, staging_copy(batch, &task, sizeof task),
                        tile_count(step->region));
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
