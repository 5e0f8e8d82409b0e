#include "fallback/executor.h"

#include "base/util.h"
#include "ops/remap.h"

// Where things lie in the scratch memory. The decoder's strip comes first.
typedef struct {
    size_t areas[2], table, end; // `table` holds a step's table, or a row on its way to the store
} ScratchLayout;

typedef struct {
    const CpuJob *job;
    ScratchLayout layout;
    Picture streamed;    // the result of the first step, when that runs strip by strip
    LevelTable measured; // the data of a step that makes it from a histogram
    double seconds;
} Execution;

// Such a first step takes rows straight from the decoder, while they are in the cache, and a large
// source is then never held whole.
static bool works_row_by_row(const Step *step) {
    return (step->kind == STEP_POINT && !step->measure.kind) ||
           (step->kind == STEP_RESAMPLE && !step->resample.vertical);
}

static ScratchLayout lay_out(const Image *image, const Plan *plan) {
    size_t area_bytes[2],
        table_bytes = (size_t)plan->steps[plan->step_count - 1].size.width * sizeof(Pixel);
    plan_measure_areas(plan, works_row_by_row(plan->steps) ? (Rect){0} : plan->source_region,
                       area_bytes);
    for (size_t i = 0; i < plan->step_count; i++)
        table_bytes = MAX(table_bytes, step_table_bytes(&plan->steps[i]));
    ScratchLayout layout = {.areas = {image_scratch_bytes(image)}};
    layout.areas[1] = layout.areas[0] + area_bytes[0];
    layout.table = layout.areas[1] + area_bytes[1];
    layout.end = layout.table + table_bytes;
    return layout;
}

size_t cpu_scratch_bytes(const Image *image, const Plan *plan) {
    return lay_out(image, plan).end;
}

static void *scratch_at(const Execution *execution, size_t offset) {
    return (uint8_t *)execution->job->scratch + offset;
}

static Picture picture_in_area(const Execution *execution, size_t area, Rect region) {
    return (Picture){scratch_at(execution, execution->layout.areas[area]), plan_pitch(region),
                     region};
}

static Rows rows_at(const Picture *picture, int32_t x, int32_t y) {
    return (Rows){picture_at(picture, x, y), picture->pitch};
}

static Source source_of(const Picture *picture) {
    return (Source){picture->pixels, (int32_t)picture->pitch, picture->region};
}

// Returns row `y` of the step's region: in `in` if it is there as it stands, or else in `buffer`.
static const Pixel *remap_row(const Step *step, const Picture *in, int32_t y, Pixel *buffer) {
    Remap remap = step->remap;
    int32_t left = step->region.x, first = 0, end = step->region.width;
    for (; first < end && !rect_holds(remap.visible, remap_source(remap, left + first, y)); first++)
        buffer[first] = remap_pixel(remap, source_of(in), left + first, y);
    for (; first < end && !rect_holds(remap.visible, remap_source(remap, left + end - 1, y)); end--)
        buffer[end - 1] = remap_pixel(remap, source_of(in), left + end - 1, y);
    if (first == end)
        return buffer;
    Point start = remap_source(remap, left + first, y);
    const Pixel *from = picture_at(in, start.x, start.y);
    ptrdiff_t stride = remap.right.x + remap.right.y * (ptrdiff_t)in->pitch, count = end - first;
    if (stride == 1 && count == step->region.width)
        return from;
    if (stride == 1)
        memcpy(buffer + first, from, (size_t)count * sizeof(Pixel));
    else if (stride == -1) // a constant stride becomes vector code
        for (ptrdiff_t x = 0; x < count; x++)
            buffer[first + x] = from[-x];
    else
        for (ptrdiff_t x = 0; x < count; x++)
            buffer[first + x] = from[x * stride];
    return buffer;
}

static void run_on_row(const Execution *execution, const Step *step, const Picture *in,
                       const Picture *out, int32_t y) {
    const CpuLoops *loops = execution->job->loops;
    void *table = scratch_at(execution, execution->layout.table);
    const void *data = step->measure.kind ? &execution->measured : step->data.bytes;
    Pixel *row = step->kind == STEP_STORE ? table : picture_at(out, step->region.x, y);
    switch (step->kind) {
    case STEP_REMAP:
        memmove(row, remap_row(step, in, y, row), (size_t)step->region.width * sizeof(Pixel));
        break;
    case STEP_RESAMPLE: {
        const WeightLayout *layout = &step->weights;
        const int32_t *firsts = table, *weights = firsts + layout->outputs;
        ptrdiff_t output = y - step->region.y;
        loops->resample_down(rows_at(in, layout->input.x, firsts[output]), row, step->region.width,
                             weights + output * layout->stride, layout->taps);
        break;
    }
    case STEP_WARP:
        loops->warp(step, table, source_of(in), row, y);
        break;
    case STEP_CONVOLVE:
        loops->convolve(step, source_of(in), row, y);
        break;
    case STEP_POINT:
        loops->point(step, data, source_of(in), row, y);
        break;
    case STEP_STORE:
        loops->store(remap_row(step, in, y, row), execution->job->out, y,
                     &execution->job->plan->tensor, data);
        break;
    }
}

// Computes `count` rows of the step's region, starting `skipped` rows into it.
static void run_on_rows(const Execution *execution, const Step *step, const Picture *in,
                        const Picture *out, int32_t skipped, int32_t count) {
    int32_t *table = scratch_at(execution, execution->layout.table), top = step->region.y + skipped;
    if (!skipped)
        step_fill_table(step, table);
    if (step->kind == STEP_RESAMPLE && !step->resample.vertical) {
        execution->job->loops->resample_across(rows_at(in, step->input.x, step->input.y + skipped),
                                               rows_at(out, step->region.x, top), count,
                                               &step->weights, table);
        return;
    }
    for (int32_t y = top; y < top + count; y++)
        run_on_row(execution, step, in, out, y);
}

static void measure(Execution *execution, const Step *step, const Picture *in) {
    Histogram histogram = {0};
    Rect rect = step->measured;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        execution->job->loops->count(step->measure.kind, picture_at(in, rect.x, y), rect.width,
                                     &histogram);
    for (int channel = 0; channel < 3; channel++)
        tabulate(&step->measure, &histogram, channel, execution->measured.levels[channel]);
}

static void erase(const Erasure *erasure, TensorType type, void *tensor) {
    const float *quantiles = table_of_gaussian_quantiles().bytes;
    Strides strides = tensor_strides(type);
    uint32_t bytes = (uint32_t)dtype_bytes(type.dtype);
    Rect rect = erasure->rect;
    for (int channel = 0; channel < type.channels; channel++)
        for (int32_t y = rect.y; y < MIN(rect.y + rect.height, type.size.height); y++)
            for (int32_t x = rect.x; x < MIN(rect.x + rect.width, type.size.width); x++)
                element_put(tensor, strides_locate(strides, channel, x, y), bytes,
                            erased_bits(erasure, quantiles, type.dtype, channel, (Point){x, y}));
}

static void run_step(Execution *execution, const Step *step, const Picture *in,
                     const Picture *out) {
    const CpuJob *job = execution->job;
    if (step->measure.kind)
        measure(execution, step, in);
    if (step->measure.kind == MEASURE_COUNTS) {
        memcpy(job->out, &execution->measured, sizeof(Histogram));
        return;
    }
    run_on_rows(execution, step, in, out, 0, step->region.height);
    for (size_t i = 0; step->kind == STEP_STORE && i < job->plan->erasure_count; i++)
        erase(&job->plan->erasures[i], job->plan->tensor, job->out);
}

static void stream_first_step(void *receiver, const Picture *rows) {
    Execution *execution = receiver;
    const Plan *plan = execution->job->plan;
    double began = seconds_now();
    run_on_rows(execution, plan->steps, rows, &execution->streamed,
                rows->region.y - plan->source_region.y, rows->region.height);
    execution->seconds += seconds_now() - began;
}

bool cpu_execute(const CpuJob *job, double *transform_seconds, Error *error) {
    const Plan *plan = job->plan;
    Execution execution = {.job = job, .layout = lay_out(job->image, plan)};
    Picture picture = picture_in_area(&execution, 0, plan->source_region);
    DecodeRequest request = {plan->source_region, job->rules, job->scratch, image_copy_rows,
                             &picture};
    size_t next = 0;
    if (works_row_by_row(plan->steps)) {
        picture = execution.streamed = picture_in_area(&execution, 1, plan->steps[next++].region);
        request.take_rows = stream_first_step;
        request.receiver = &execution;
    }
    if (!image_decode(job->image, &request, error))
        return false;

    double began = seconds_now();
    for (; next < plan->step_count; next++) {
        const Step *step = &plan->steps[next];
        Picture out = picture_in_area(&execution, (next + 1) % 2, step->region);
        run_step(&execution, step, &picture, &out);
        picture = out;
    }
    *transform_seconds += execution.seconds + seconds_now() - began;
    return true;
}
