// A plan runs as a few chains of steps. A chain starts with the decoder, or with a step that needs
// its whole input, and goes on through the steps that can take their input a few rows at a time.
// Rows pass down a chain while they are in the cache, and only its last picture is held whole.
#include "fallback/executor.h"

#include "base/util.h"
#include "fallback/erase.h"
#include "ops/remap.h"

// Where things lie in the scratch memory. The decoder's strip comes first. Chains keep their
// results in the two areas by turns, and the steps within a chain use the two bands by turns.
typedef struct {
    size_t areas[2], bands[2], tables, end;
} ScratchLayout;

// The steps from `first` up to `end`. The decoder's chain may have none.
typedef struct {
    const Step *first, *end;
} Chain;

typedef struct {
    const CpuJob *job;
    ScratchLayout layout;
    Chain chain;
    Picture result;      // of that chain
    LevelTable measured; // the data of its first step, if that measures its input
    double seconds;
} Execution;

static bool reflects_rows(const Step *store) {
    Remap remap = store->remap;
    Rect read = remap_source_rect(remap, store->region);
    return (remap.border == BORDER_REFLECT || remap.border == BORDER_SYMMETRIC) &&
           (read.y < remap.visible.y ||
            read.y + read.height > remap.visible.y + remap.visible.height);
}

static bool works_row_by_row(const Step *step) {
    if (step->measure.kind)
        return false;
    return step->kind == STEP_POINT || (step->kind == STEP_RESAMPLE && !step->resample.vertical) ||
           (step->kind == STEP_STORE && step->remap.below.y && !reflects_rows(step));
}

static const Step *end_of_steps(const Plan *plan) {
    return plan->steps + plan->step_count;
}

static Chain chain_extended(const Plan *plan, Chain chain) {
    while (chain.end < end_of_steps(plan) && works_row_by_row(chain.end))
        chain.end++;
    return chain;
}

static Chain first_chain(const Plan *plan) {
    return chain_extended(plan, (Chain){plan->steps, plan->steps});
}

static Chain next_chain(const Plan *plan, Chain chain) {
    return chain_extended(plan, (Chain){chain.end, chain.end + 1});
}

// Nothing is left of the last chain but the tensor.
static Rect chain_result(const Plan *plan, Chain chain) {
    return chain.end < end_of_steps(plan) ? chain.end->input : (Rect){0};
}

static Rect rows_of(Rect rect, int32_t top, int32_t count) {
    return (Rect){rect.x, top, rect.width, count};
}

// At most BAND_ROWS rows of `rect`, from `top` on.
static Rect band_of(Rect rect, int32_t top) {
    return rows_of(rect, top, MIN(BAND_ROWS, rect.y + rect.height - top));
}

static size_t table_room(const Step *step) {
    return round_up(cpu_table_bytes(step), 64);
}

static ScratchLayout lay_out(const Image *image, const Plan *plan) {
    size_t area_bytes[2] = {0}, band_bytes = 0, table_bytes = 0;
    Chain chain = first_chain(plan);
    for (size_t area = 0;; area ^= 1, chain = next_chain(plan, chain)) {
        size_t tables = 0;
        for (const Step *step = chain.first; step < chain.end; step++) {
            tables += table_room(step);
            band_bytes = MAX(band_bytes, plan_picture_bytes(band_of(step->region, step->region.y)));
        }
        table_bytes = MAX(table_bytes, tables);
        area_bytes[area] = MAX(area_bytes[area], plan_picture_bytes(chain_result(plan, chain)));
        if (chain.end == end_of_steps(plan))
            break;
    }
    ScratchLayout layout = {.areas = {image_scratch_bytes(image)}};
    layout.areas[1] = layout.areas[0] + area_bytes[0];
    layout.bands[0] = layout.areas[1] + area_bytes[1];
    layout.bands[1] = layout.bands[0] + band_bytes;
    layout.tables = layout.bands[1] + band_bytes;
    layout.end = layout.tables + table_bytes;
    return layout;
}

size_t cpu_scratch_bytes(const Image *image, const Plan *plan) {
    return lay_out(image, plan).end;
}

static void *scratch_at(const Execution *execution, size_t offset) {
    return (uint8_t *)execution->job->scratch + offset;
}

static Picture picture_in_scratch(const Execution *execution, size_t offset, Rect region) {
    return (Picture){scratch_at(execution, offset), plan_pitch(region), region};
}

static Picture picture_in_band(const Execution *execution, const Step *step, Rect region) {
    return picture_in_scratch(execution,
                              execution->layout.bands[(step - execution->chain.first) % 2], region);
}

static Picture picture_part(const Picture *picture, Rect region) {
    return (Picture){picture_at(picture, region.x, region.y), picture->pitch, region};
}

static const void *data_of(const Execution *execution, const Step *step) {
    return step->measure.kind ? &execution->measured : step->data.bytes;
}

// The rows of the tensor that come from these rows of the store's input. Padding goes with the
// nearest row.
static Rect rows_stored_from(const Step *store, Rect rows) {
    Rect input = store->input, all = store->region;
    bool has_top = rows.y == input.y, has_bottom = rows.y + rows.height == input.y + input.height;
    bool upright = store->remap.below.y > 0;
    int32_t origin = store->remap.origin.y;
    int32_t top = upright ? rows.y - origin : origin - (rows.y + rows.height - 1);
    int32_t end = (upright ? has_bottom : has_top) ? all.height : top + rows.height;
    top = (upright ? has_top : has_bottom) ? 0 : top;
    return rows_of(all, top, end - top);
}

static void store_rows(const Execution *execution, const Step *store, const Picture *in,
                       Rect rows) {
    const CpuJob *job = execution->job;
    Remap remap = store->remap;
    bool only_crops = remap.right.x == 1 && remap.below.y == 1 && !remap_pads(remap, rows);
    for (int32_t top = rows.y; top < rows.y + rows.height; top += BAND_ROWS) {
        Picture band = picture_in_band(execution, store, band_of(rows, top));
        if (only_crops) {
            band.pixels = picture_at(in, remap.origin.x, remap.origin.y + top);
            band.pitch = in->pitch;
        } else {
            job->loops->steps[STEP_REMAP](store, NULL, in, &band);
        }
        job->loops->store(job->plan, data_of(execution, store), &band, job->out);
    }
}

// Of a step that works row by row.
static Rect rows_made_from(const Step *step, Rect rows) {
    return step->kind == STEP_STORE
               ? rows_stored_from(step, rows)
               : rows_of(step->region, step->region.y + (rows.y - step->input.y), rows.height);
}

// Computes one band of the chain's first step, and all that follows from it.
static void run_band(const Execution *execution, Picture in, Rect rows) {
    Chain chain = execution->chain;
    size_t table = execution->layout.tables;
    for (const Step *step = chain.first; step < chain.end; step++) {
        if (step != chain.first)
            rows = rows_made_from(step, rows);
        if (step->kind == STEP_STORE) {
            store_rows(execution, step, &in, rows);
            return;
        }
        Picture out = step + 1 == chain.end ? picture_part(&execution->result, rows)
                                            : picture_in_band(execution, step, rows);
        size_t room = table_room(step);
        execution->job->loops->steps[step->kind](
            step, room ? scratch_at(execution, table) : data_of(execution, step), &in, &out);
        table += room;
        in = out;
    }
}

static void start_chain(Execution *execution, Chain chain, size_t area) {
    execution->chain = chain;
    execution->result = picture_in_scratch(execution, execution->layout.areas[area],
                                           chain_result(execution->job->plan, chain));
    size_t table = execution->layout.tables;
    for (const Step *step = chain.first; step < chain.end; table += table_room(step++))
        execution->job->loops->fill_table(step, scratch_at(execution, table));
}

static void take_decoded_rows(void *receiver, const Picture *rows) {
    Execution *execution = receiver;
    if (execution->chain.first == execution->chain.end) {
        image_copy_rows(&execution->result, rows);
        return;
    }
    double began = seconds_now();
    Rect region = rows->region;
    for (int32_t top = region.y; top < region.y + region.height; top += BAND_ROWS)
        run_band(execution, *rows, rows_made_from(execution->chain.first, band_of(region, top)));
    execution->seconds += seconds_now() - began;
}

static void run_next_chain(Execution *execution, size_t area) {
    const CpuJob *job = execution->job;
    Picture in = execution->result;
    start_chain(execution, next_chain(job->plan, execution->chain), area);
    const Step *first = execution->chain.first;
    if (first->measure.kind)
        job->loops->measure(first, &in, &execution->measured);
    if (first->measure.kind == MEASURE_COUNTS) {
        memcpy(job->out, &execution->measured, sizeof(Histogram));
        return;
    }
    Rect region = first->region;
    for (int32_t top = region.y; top < region.y + region.height; top += BAND_ROWS)
        run_band(execution, in, band_of(region, top));
}

bool cpu_execute(const CpuJob *job, double *transform_seconds, Error *error) {
    const Plan *plan = job->plan;
    const Step *store = end_of_steps(plan) - 1;
    Execution execution = {.job = job, .layout = lay_out(job->image, plan)};
    start_chain(&execution, first_chain(plan), 0);
    DecodeRequest request = {plan->source_region, job->rules, job->scratch, take_decoded_rows,
                             &execution};
    if (!image_decode(job->image, &request, error))
        return false;

    double began = seconds_now();
    for (size_t area = 1; execution.chain.end <= store; area ^= 1)
        run_next_chain(&execution, area);
    for (size_t i = 0; store->measure.kind != MEASURE_COUNTS && i < plan->erasure_count; i++)
        cpu_erase(&plan->erasures[i], plan->tensor, job->out);
    *transform_seconds += execution.seconds + seconds_now() - began;
    return true;
}
