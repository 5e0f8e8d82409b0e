#include "ops/remap.h"

#include "base/util.h"

#include <stdlib.h>

const char *const BORDER_NAMES[] = {"constant", "edge", "reflect", "symmetric", NULL};

Remap remap_facing(Point right, Point below, Size size) {
    Point origin = {right.x + below.x < 0 ? size.width - 1 : 0,
                    right.y + below.y < 0 ? size.height - 1 : 0};
    return (Remap){.origin = origin, .right = right, .below = below, .visible = rect_of(size)};
}

Remap remap_identity(Size size) {
    return remap_facing((Point){1, 0}, (Point){0, 1}, size);
}

Remap remap_turning(int turn, Size *size) {
    static const struct {
        Point right, below;
    } DIRECTIONS[] = {
        [1] = {{1, 0}, {0, 1}},   [2] = {{-1, 0}, {0, 1}}, [3] = {{-1, 0}, {0, -1}},
        [4] = {{1, 0}, {0, -1}},  [5] = {{0, 1}, {1, 0}},  [6] = {{0, -1}, {1, 0}},
        [7] = {{0, -1}, {-1, 0}}, [8] = {{0, 1}, {-1, 0}},
    };
    Remap remap = remap_facing(DIRECTIONS[turn].right, DIRECTIONS[turn].below, *size);
    if (!remap.right.x)
        *size = (Size){size->height, size->width};
    return remap;
}

Rect remap_source_rect(Remap remap, Rect output) {
    Point a = remap_source(remap, output.x, output.y);
    Point b = remap_source(remap, output.x + output.width - 1, output.y + output.height - 1);
    return (Rect){MIN(a.x, b.x), MIN(a.y, b.y), abs(a.x - b.x) + 1, abs(a.y - b.y) + 1};
}

bool remap_pads(Remap remap, Rect output) {
    return !rect_covers(remap.visible, remap_source_rect(remap, output));
}

// A reflection reaches as far inside as the padding reaches outside.
static void reflect_inwards(int32_t *first, int32_t *count, int32_t seen_first,
                            int32_t seen_count) {
    int64_t low = *first, high = low + *count - 1, seen_last = (int64_t)seen_first + seen_count - 1;
    int64_t reflected_low = MAX(MIN(low, 2 * seen_last - high), seen_first);
    int64_t reflected_high = MIN(MAX(high, 2 * (int64_t)seen_first - low), seen_last);
    *first = (int32_t)reflected_low;
    *count = (int32_t)(reflected_high - reflected_low + 1);
}

Rect remap_input(Remap remap, Rect output) {
    Rect read = remap_source_rect(remap, output), seen = remap.visible;
    if (remap.border == BORDER_REFLECT || remap.border == BORDER_SYMMETRIC) {
        reflect_inwards(&read.x, &read.width, seen.x, seen.width);
        reflect_inwards(&read.y, &read.height, seen.y, seen.height);
    }
    return rect_confine(read, seen);
}
