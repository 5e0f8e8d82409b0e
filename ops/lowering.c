#include "ops/lowering.h"

#include <string.h>

void lower_step(Lowering *lowering, Step step) {
    step.op = lowering->op;
    step.measured = rect_of(lowering->size);
    plan_add_step(lowering->plan, step);
    lowering->size = step.size;
}

static void lower_remap(Lowering *lowering, Remap remap, Size size) {
    lower_step(lowering, (Step){.kind = STEP_REMAP, .size = size, .remap = remap});
}

void lower_turn(Lowering *lowering, int turn) {
    Size size = lowering->size;
    Remap remap = remap_turning(turn, &size);
    lower_remap(lowering, remap, size);
}

void lower_window(Lowering *lowering, Rect window, uint32_t border, Pixel fill) {
    Remap remap = remap_identity(lowering->size);
    remap.origin = (Point){window.x, window.y};
    remap.border = border;
    remap.fill = fill;
    lower_remap(lowering, remap, (Size){window.width, window.height});
}

void lower_point(Lowering *lowering, PointOp point, StepData data) {
    lower_step(lowering,
               (Step){.kind = STEP_POINT, .size = lowering->size, .point = point, .data = data});
}

void lower_levels(Lowering *lowering, const uint32_t levels[256]) {
    LevelTable *table = plan_allocate(lowering->plan, sizeof *table);
    for (int channel = 0; channel < 3; channel++)
        memcpy(table->levels[channel], levels, sizeof table->levels[channel]);
    lower_point(lowering, (PointOp){.kind = POINT_TABLE}, (StepData){table, sizeof *table, false});
}

void lower_measured_levels(Lowering *lowering, MeasureOp measure) {
    lower_step(lowering, (Step){.kind = STEP_POINT,
                                .size = lowering->size,
                                .point.kind = POINT_TABLE,
                                .measure = measure});
}

// The picture is rounded to 8 bits between the passes, so their order shows in the result.
static bool is_vertical_first(Size from, Size to, double pillow_version) {
    int64_t rows_lost = from.height - to.height, columns_lost = from.width - to.width;
    if (rows_lost <= 0)
        return false;
    return pillow_version >= 13 ? rows_lost > 2 * columns_lost
                                : from.height > 100 * (int64_t)from.width;
}

static void lower_pass(Lowering *lowering, Filter filter, bool vertical, Size target) {
    Size from = lowering->size;
    Size to = vertical ? (Size){from.width, target.height} : (Size){target.width, from.height};
    if (size_equals(to, from))
        return;
    Resample resample = {.filter = lowering->is_mask ? FILTER_NEAREST : filter,
                         .vertical = vertical,
                         .window = rect_of(from),
                         .length = vertical ? to.height : to.width};
    lower_step(lowering, (Step){.kind = STEP_RESAMPLE, .size = to, .resample = resample});
}

void lower_resize(Lowering *lowering, Size size, Filter filter) {
    bool vertical = is_vertical_first(lowering->size, size, lowering->pillow_version);
    lower_pass(lowering, filter, vertical, size);
    lower_pass(lowering, filter, !vertical, size);
}

Blend lowering_blend(const Lowering *lowering, double factor) {
    return (Blend){(float)factor, lowering->pillow_version >= PILLOW_THAT_ROUNDS ? 0.5F : 0};
}

bool lowering_check_size(double width, double height, Error *error) {
    if (width < 1 || height < 1)
        return FAIL(error, "nothing is left of the picture");
    return (width <= PLAN_MAX_SIDE && height <= PLAN_MAX_SIDE) ||
           FAIL(error, "the picture would grow to %.0fx%.0f", width, height);
}
