#include "ops/plan.h"

#include "base/util.h"

#include <assert.h>
#include <stdlib.h>

Remap remap_facing(Point right, Point below, Size size) {
    Point origin = {right.x + below.x < 0 ? size.width - 1 : 0,
                    right.y + below.y < 0 ? size.height - 1 : 0};
    return (Remap){.origin = origin, .right = right, .below = below, .visible = rect_of(size)};
}

Remap remap_identity(Size size) {
    return remap_facing((Point){1, 0}, (Point){0, 1}, size);
}

Remap remap_orientation(int orientation, Size *size) {
    static const struct {
        Point right, below;
    } DIRECTIONS[] = {
        [1] = {{1, 0}, {0, 1}},   [2] = {{-1, 0}, {0, 1}}, [3] = {{-1, 0}, {0, -1}},
        [4] = {{1, 0}, {0, -1}},  [5] = {{0, 1}, {1, 0}},  [6] = {{0, -1}, {1, 0}},
        [7] = {{0, -1}, {-1, 0}}, [8] = {{0, 1}, {-1, 0}},
    };
    Remap remap = remap_facing(DIRECTIONS[orientation].right, DIRECTIONS[orientation].below, *size);
    if (!remap.right.x)
        *size = (Size){size->height, size->width};
    return remap;
}

Rect remap_source_rect(Remap remap, Rect output) {
    Point a = remap_source(remap, output.x, output.y);
    Point b = remap_source(remap, output.x + output.width - 1, output.y + output.height - 1);
    return (Rect){MIN(a.x, b.x), MIN(a.y, b.y), abs(a.x - b.x) + 1, abs(a.y - b.y) + 1};
}

size_t plan_pitch(Rect region) {
    return round_up((size_t)region.width, 8);
}

static size_t picture_bytes(Rect region) {
    return round_up((plan_pitch(region) * (size_t)region.height + PICTURE_SLACK) * sizeof(Pixel),
                    64);
}

void plan_measure_areas(const Plan *plan, Rect source, size_t area_bytes[2]) {
    area_bytes[0] = picture_bytes(source);
    area_bytes[1] = 0;
    for (size_t i = 1; i < plan->step_count; i++)
        area_bytes[i % 2] = MAX(area_bytes[i % 2], picture_bytes(plan->steps[i - 1].region));
}

void lower_step(Lowering *lowering, Step step) {
    Plan *plan = lowering->plan;
    assert(plan->step_count < MAX_STEPS);
    plan->steps[plan->step_count++] = step;
    lowering->size = step.size;
}

void lower_remap(Lowering *lowering, Remap remap, Size size) {
    lower_step(lowering, (Step){.kind = STEP_REMAP, .size = size, .remap = remap});
}
