#include "pipeline/optimize.h"

#include <inttypes.h>

// Pictures stay as the decoder stores them. The remaps met so far are one pending view of the last
// stored picture, which travels down the plan until the store applies it.
typedef struct {
    Plan *plan;
    size_t kept;
    Size stored;
    Remap view;
    Size viewed;
} Fuser;

static bool pads(Remap remap, Size size) {
    return !rect_covers(remap.visible, remap_source_rect(remap, rect_of(size)));
}

static Point turn(Remap remap, Point direction) {
    remap.origin = (Point){0, 0};
    return remap_source(remap, direction.x, direction.y);
}

static void keep(Fuser *fuser, Step step) {
    fuser->plan->steps[fuser->kept++] = step;
    fuser->stored = step.size;
}

// Padding has to exist as pixels before a step can read it.
static void apply_padding(Fuser *fuser) {
    if (!pads(fuser->view, fuser->viewed))
        return;
    keep(fuser, (Step){.kind = STEP_REMAP, .size = fuser->viewed, .remap = fuser->view});
    fuser->view = remap_identity(fuser->viewed);
}

static void absorb_remap(Fuser *fuser, Remap next, Size size) {
    if (pads(next, size)) {
        apply_padding(fuser);
        fuser->view.visible = remap_source_rect(fuser->view, next.visible);
        fuser->view.fill = next.fill;
    }
    Remap view = fuser->view;
    fuser->view.origin = remap_source(view, next.origin.x, next.origin.y);
    fuser->view.right = turn(view, next.right);
    fuser->view.below = turn(view, next.below);
}

// A resample of a turned picture is a turned resample along the other axis, or a mirrored one.
static void move_resample_before_view(Fuser *fuser, Resample resample) {
    Remap view = fuser->view;
    Point axis = resample.vertical ? view.below : view.right;
    resample.vertical = axis.y != 0;
    resample.mirrored = axis.x + axis.y < 0;
    resample.window = remap_source_rect(view, resample.window);
    Size size = resample.vertical ? (Size){resample.window.width, resample.length}
                                  : (Size){resample.length, resample.window.height};
    keep(fuser, (Step){.kind = STEP_RESAMPLE, .size = size, .resample = resample});
    fuser->view = remap_facing(view.right, view.below, size);
}

void plan_fuse(Plan *plan) {
    Size source = plan->source_size;
    Fuser fuser = {
        .plan = plan, .stored = source, .view = remap_identity(source), .viewed = source};
    for (size_t i = 0; i < plan->step_count; i++) {
        Step step = plan->steps[i];
        switch (step.kind) {
        case STEP_REMAP:
            absorb_remap(&fuser, step.remap, step.size);
            break;
        case STEP_RESAMPLE:
            apply_padding(&fuser);
            move_resample_before_view(&fuser, step.resample);
            break;
        case STEP_GRAY:
            apply_padding(&fuser);
            keep(&fuser, (Step){.kind = step.kind, .size = fuser.stored});
            break;
        case STEP_STORE:
            absorb_remap(&fuser, step.remap, step.size);
            keep(&fuser, (Step){.kind = step.kind, .size = step.size, .remap = fuser.view});
            break;
        }
        fuser.viewed = step.size;
    }
    plan->step_count = fuser.kept;
}

bool plan_narrow(Plan *plan, uint64_t max_pixels, Error *error) {
    Rect needed = rect_of(plan->tensor.size);
    for (size_t i = plan->step_count; i--;) {
        Step *step = &plan->steps[i];
        if (rect_area(needed) > max_pixels)
            return FAIL(error, "the ops make a picture of %dx%d, over --max-pixels (%" PRIu64 ")",
                        needed.width, needed.height, max_pixels);
        step->region = needed;
        switch (step->kind) {
        case STEP_REMAP:
        case STEP_STORE:
            needed = rect_confine(remap_source_rect(step->remap, needed), step->remap.visible);
            break;
        case STEP_RESAMPLE:
            step->weights = resample_layout(&step->resample, needed);
            needed = step->weights.input;
            break;
        case STEP_GRAY:
            break;
        }
    }
    plan->source_region = needed;
    return true;
}
