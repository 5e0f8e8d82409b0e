#include "fallback/executor.h"

#include "base/util.h"

// Where things lie in the scratch memory. The decoder's strip comes first.
typedef struct {
    size_t areas[2], table, end; // `table` holds a step's weights, or a row on its way to the store
} ScratchLayout;

typedef struct {
    const CpuJob *job;
    ScratchLayout layout;
    Picture streamed; // the result of the first step, when that runs strip by strip
    double seconds;
} Execution;

// Such a first step takes rows straight from the decoder, while they are in the cache, and a large
// source is then never held whole.
static bool works_row_by_row(const Step *step) {
    return step->kind == STEP_GRAY || (step->kind == STEP_RESAMPLE && !step->resample.vertical);
}

static ScratchLayout lay_out(const Image *image, const Plan *plan) {
    size_t area_bytes[2], table_bytes = (size_t)plan->tensor.size.width * sizeof(Pixel);
    plan_measure_areas(plan, works_row_by_row(plan->steps) ? (Rect){0} : plan->source_region,
                       area_bytes);
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].kind == STEP_RESAMPLE)
            table_bytes = MAX(table_bytes, resample_table_bytes(&plan->steps[i].weights));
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

// Returns row `y` of the step's region: in `in` if it is there as it stands, or else in `buffer`.
static const Pixel *remap_row(const Step *step, const Picture *in, int32_t y, Pixel *buffer) {
    Remap remap = step->remap;
    Rect row = {step->region.x, y, step->region.width, 1};
    if (!rect_covers(remap.visible, remap_source_rect(remap, row))) {
        for (int32_t x = 0; x < row.width; x++) {
            Point from = remap_source(remap, row.x + x, y);
            buffer[x] =
                rect_holds(remap.visible, from) ? *picture_at(in, from.x, from.y) : remap.fill;
        }
        return buffer;
    }
    Point start = remap_source(remap, row.x, y);
    const Pixel *first = picture_at(in, start.x, start.y);
    ptrdiff_t step_pixels = remap.right.x + remap.right.y * (ptrdiff_t)in->pitch;
    if (step_pixels == 1)
        return first;
    for (ptrdiff_t x = 0; x < row.width; x++)
        buffer[x] = first[x * step_pixels];
    return buffer;
}

static void run_on_row(const Execution *execution, const Step *step, const Picture *in,
                       const Picture *out, int32_t y) {
    const CpuJob *job = execution->job;
    Rect region = step->region;
    void *table = scratch_at(execution, execution->layout.table);
    switch (step->kind) {
    case STEP_REMAP: {
        Pixel *row = picture_at(out, region.x, y);
        memmove(row, remap_row(step, in, y, row), (size_t)region.width * sizeof(Pixel));
        break;
    }
    case STEP_RESAMPLE: {
        const WeightLayout *layout = &step->weights;
        const int32_t *firsts = table, *weights = firsts + layout->outputs;
        ptrdiff_t output = y - region.y;
        job->loops->resample_down(rows_at(in, layout->input.x, firsts[output]),
                                  picture_at(out, region.x, y), region.width,
                                  weights + output * layout->stride, layout->taps);
        break;
    }
    case STEP_GRAY:
        job->loops->gray(picture_at(in, region.x, y), picture_at(out, region.x, y), region.width);
        break;
    case STEP_STORE:
        job->loops->store(remap_row(step, in, y, table), job->out, y, &job->plan->tensor,
                          job->plan->values);
        break;
    }
}

// Computes `count` rows of the step's region, starting `skipped` rows into it.
static void run_on_rows(const Execution *execution, const Step *step, const Picture *in,
                        const Picture *out, int32_t skipped, int32_t count) {
    int32_t *table = scratch_at(execution, execution->layout.table), top = step->region.y + skipped;
    if (step->kind == STEP_RESAMPLE && !skipped)
        resample_fill_table(&step->resample, step->region, &step->weights, table);
    if (step->kind == STEP_RESAMPLE && !step->resample.vertical) {
        Rect input = step->weights.input;
        execution->job->loops->resample_across(rows_at(in, input.x, input.y + skipped),
                                               rows_at(out, step->region.x, top), count,
                                               &step->weights, table);
        return;
    }
    for (int32_t y = top; y < top + count; y++)
        run_on_row(execution, step, in, out, y);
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
        run_on_rows(&execution, step, &picture, &out, 0, step->region.height);
        picture = out;
    }
    *transform_seconds += execution.seconds + seconds_now() - began;
    return true;
}
