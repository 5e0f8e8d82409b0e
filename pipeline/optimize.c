#include "pipeline/optimize.h"

#include "ops/remap.h"

#include <inttypes.h>

// Pictures stay as the decoder stores them. The remaps met so far are one pending view of the last
// stored picture, which travels down the plan until a step needs it applied.
typedef struct {
    Plan *plan;
    size_t kept;
    Size stored;
    Remap view;
    Size viewed;
    int view_op;
} Fuser;

static Point turn(Remap remap, Point direction) {
    remap.origin = (Point){0, 0};
    return remap_source(remap, direction.x, direction.y);
}

static void keep(Fuser *fuser, Step step) {
    fuser->plan->steps[fuser->kept++] = step;
    fuser->stored = step.size;
}

static bool view_pads(const Fuser *fuser) {
    return remap_pads(fuser->view, rect_of(fuser->viewed));
}

static void apply_view(Fuser *fuser) {
    Remap view = fuser->view;
    bool moves = view.origin.x || view.origin.y || view.right.x != 1 || view.below.y != 1;
    if (moves || view_pads(fuser) || !size_equals(fuser->viewed, fuser->stored))
        keep(
            fuser,
            (Step){.kind = STEP_REMAP, .op = fuser->view_op, .size = fuser->viewed, .remap = view});
    fuser->view = remap_identity(fuser->viewed);
}

// Padding has to exist as pixels before a step can read it.
static void apply_padding(Fuser *fuser) {
    if (view_pads(fuser))
        apply_view(fuser);
}

static void absorb_remap(Fuser *fuser, const Step *step) {
    Remap next = step->remap;
    if (remap_pads(next, rect_of(step->size))) {
        apply_padding(fuser);
        fuser->view.visible = remap_source_rect(fuser->view, next.visible);
        fuser->view.border = next.border;
        fuser->view.fill = next.fill;
    }
    Remap view = fuser->view;
    fuser->view.origin = remap_source(view, next.origin.x, next.origin.y);
    fuser->view.right = turn(view, next.right);
    fuser->view.below = turn(view, next.below);
    fuser->view_op = step->op;
}

// A resample of a turned picture is a turned resample along the other axis, or a mirrored one.
static void move_resample_before_view(Fuser *fuser, Step step) {
    Remap view = fuser->view;
    Resample *resample = &step.resample;
    Point axis = resample->vertical ? view.below : view.right;
    resample->vertical = axis.y != 0;
    resample->mirrored = axis.x + axis.y < 0;
    resample->window = remap_source_rect(view, resample->window);
    step.size = resample->vertical ? (Size){resample->window.width, resample->length}
                                   : (Size){resample->length, resample->window.height};
    keep(fuser, step);
    fuser->view = remap_facing(view.right, view.below, step.size);
}

static bool is_fixed_table(const Step *step) {
    return step->kind == STEP_POINT && step->point.kind == POINT_TABLE && !step->measure.kind;
}

// `step` looks its input up in `step->data`. If a table made that input, one lookup does for both.
static void absorb_table_before(Fuser *fuser, Step *step) {
    if (!fuser->kept || !is_fixed_table(&fuser->plan->steps[fuser->kept - 1]))
        return;
    const uint32_t *first = fuser->plan->steps[--fuser->kept].data.bytes,
                   *second = step->data.bytes;
    uint32_t *both = plan_allocate(fuser->plan, sizeof(LevelTable));
    for (size_t i = 0; i < sizeof(LevelTable) / sizeof *both; i++)
        both[i] = second[i / 256 * 256 + first[i]];
    step->data.bytes = both;
    if (step->kind == STEP_STORE)
        fuser->plan->formula = NULL;
}

static void move_point_before_view(Fuser *fuser, Step step) {
    step.size = fuser->stored;
    step.measured = remap_source_rect(fuser->view, step.measured);
    if (is_fixed_table(&step))
        absorb_table_before(fuser, &step);
    keep(fuser, step);
}

static void keep_store(Fuser *fuser, Step step) {
    if (step.measure.kind)
        apply_padding(fuser);
    step.measured = remap_source_rect(fuser->view, step.measured);
    step.remap = fuser->view;
    if (step.data.length && !view_pads(fuser))
        absorb_table_before(fuser, &step);
    keep(fuser, step);
}

void plan_fuse(Plan *plan) {
    Size source = plan->source_size;
    Fuser fuser = {
        .plan = plan, .stored = source, .view = remap_identity(source), .viewed = source};
    for (size_t i = 0; i < plan->step_count; i++) {
        Step step = plan->steps[i];
        if (step.kind == STEP_REMAP) {
            absorb_remap(&fuser, &step);
        } else if (step.kind == STEP_STORE) {
            keep_store(&fuser, step);
        } else if (step.kind == STEP_RESAMPLE) {
            apply_padding(&fuser);
            move_resample_before_view(&fuser, step);
        } else if (step.kind == STEP_POINT && step.point.kind != POINT_NOISE) {
            apply_padding(&fuser);
            move_point_before_view(&fuser, step);
        } else { // its result depends on where pixels are
            apply_view(&fuser);
            keep(&fuser, step);
            fuser.view = remap_identity(step.size);
        }
        fuser.viewed = step.size;
    }
    plan->step_count = fuser.kept;
}

static Rect find_input(Step *step) {
    Rect region = step->region;
    if (step->measure.kind)
        return step->measured;
    switch (step->kind) {
    case STEP_RESAMPLE:
        step->weights = resample_layout(&step->resample, region);
        return step->weights.input;
    case STEP_WARP:
        return warp_input(&step->warp, region);
    case STEP_CONVOLVE:
        return (Rect){region.x, region.y, region.width + step->convolve.extent.width - 1,
                      region.height + step->convolve.extent.height - 1};
    case STEP_POINT:
        return region;
    default:
        return remap_input(step->remap, region);
    }
}

bool plan_narrow(Plan *plan, uint64_t max_pixels, Error *error) {
    Rect needed = rect_of(plan->steps[plan->step_count - 1].size);
    for (size_t i = plan->step_count; i--;) {
        Step *step = &plan->steps[i];
        // The second limit is for very narrow pictures, whose rows are padded.
        if (rect_area(needed) > max_pixels ||
            plan_pitch(needed) * (size_t)needed.height > INT32_MAX) {
            error_set(error,
                      "a picture of %dx%d is over --max-pixels (%" PRIu64
                      "); make it smaller, or raise that",
                      needed.width, needed.height, max_pixels);
            return step->op == NO_OP ? false : FAIL_AT(error, "ops[%d]", step->op);
        }
        step->region = needed;
        needed = step->input = find_input(step);
    }
    plan->source_region = needed;
    return true;
}
