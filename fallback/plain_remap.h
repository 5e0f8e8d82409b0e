// Crops, pads, flips and turns, in plain C.
#pragma once

#include "fallback/plain_rows.h"

static inline void fill_pixels(Pixel *out, ptrdiff_t count, Pixel fill) {
    for (ptrdiff_t x = 0; x < count; x++)
        out[x] = fill;
}

static inline void copy_strided(const Pixel *restrict in, ptrdiff_t stride, Pixel *restrict out,
                                ptrdiff_t count) {
    if (stride == 1)
        memcpy(out, in, (size_t)count * sizeof(Pixel));
    else if (stride == -1) // a constant stride becomes vector code
        for (ptrdiff_t x = 0; x < count; x++)
            out[x] = in[-x];
    else
        for (ptrdiff_t x = 0; x < count; x++)
            out[x] = in[x * stride];
}

// How one axis of a remap's output runs along the visible part of its source.
typedef struct {
    int32_t start, direction; // of output 0, counted from the start of that part
    int32_t length;
    ptrdiff_t stride; // in the stored source
} Axis;

static inline Axis axis_of(Remap remap, Point direction, Point first, const Picture *in) {
    Point start = remap_source(remap, first.x, first.y);
    Rect seen = remap.visible;
    return direction.x ? (Axis){start.x - seen.x, direction.x, seen.width, 1}
                       : (Axis){start.y - seen.y, direction.y, seen.height, (ptrdiff_t)in->pitch};
}

ALWAYS_INLINE ptrdiff_t axis_offset(Axis axis, uint32_t border, int32_t output) {
    return border_fold(border, axis.start + axis.direction * output, axis.length) * axis.stride;
}

// How many of `count` outputs come before those whose source is visible, or up to their end.
static inline int32_t outputs_before(Axis axis, bool up_to_end, int32_t count) {
    int64_t before = axis.direction > 0 ? -axis.start : (int64_t)axis.start - axis.length + 1;
    return (int32_t)MIN(MAX(before + (up_to_end ? axis.length : 0), 0), count);
}

static inline void plain_remap(const Step *step, const void *data, const Picture *in,
                               const Picture *out) {
    (void)data;
    Remap remap = step->remap;
    Rect region = out->region;
    Axis across = axis_of(remap, remap.right, (Point){region.x, region.y}, in),
         down = axis_of(remap, remap.below, (Point){region.x, region.y}, in);
    int32_t left = outputs_before(across, false, region.width),
            right = outputs_before(across, true, region.width);
    int32_t top = outputs_before(down, false, region.height),
            bottom = outputs_before(down, true, region.height);
    ptrdiff_t corner =
        (remap.visible.y - in->region.y) * (ptrdiff_t)in->pitch + (remap.visible.x - in->region.x);
    ptrdiff_t first = (across.start + across.direction * left) * across.stride;
    bool fills = remap.border == BORDER_CONSTANT;
    for (int32_t y = 0; y < region.height; y++) {
        Pixel *to = row_of(out, region.y + y);
        bool shows = y >= top && y < bottom;
        if (fills && !shows) {
            fill_pixels(to, region.width, remap.fill);
            continue;
        }
        ptrdiff_t row = corner + (shows ? (down.start + down.direction * y) * down.stride
                                        : axis_offset(down, remap.border, y));
        if (left < right)
            copy_strided(in->pixels + (row + first), across.direction * across.stride, to + left,
                         right - left);
        if (fills) {
            fill_pixels(to, left, remap.fill);
            fill_pixels(to + right, region.width - right, remap.fill);
            continue;
        }
        for (int32_t x = left ? 0 : right; x < region.width; x = x + 1 == left ? right : x + 1)
            to[x] = in->pixels[row + axis_offset(across, remap.border, x)];
    }
}
