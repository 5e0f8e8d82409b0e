// Steps that change each pixel by itself, in plain C.
#pragma once

#include "fallback/plain_rows.h"

// This and the next go in short passes, since a processor cannot overlap the turns of a loop that
// is one long chain of results.
static inline void shift_hue_row(uint32_t shift, const uint32_t *restrict hue_ties,
                                 const Pixel *restrict in, Pixel *restrict out, int32_t width) {
    for (int32_t i = 0; i < width; i++)
        out[i] = rgb_to_hsv(in[i], hue_ties);
    for (int32_t i = 0; i < width; i++)
        out[i] = turned_hsv_to_rgb(out[i], shift);
}

static inline void lab_row(const float *restrict linear, const Pixel *restrict in,
                           Pixel *restrict out, int32_t width) {
    enum { RUN = 256 };
    for (int32_t done = 0; done < width; done += RUN) {
        float x[RUN], y[RUN], z[RUN];
        int32_t count = MIN(RUN, width - done);
        for (int32_t i = 0; i < count; i++) {
            Xyz shares = rgb_to_xyz(in[done + i], linear);
            x[i] = shares.x;
            y[i] = shares.y;
            z[i] = shares.z;
        }
        for (int32_t i = 0; i < count; i++) {
            x[i] = lab_curve(x[i]);
            y[i] = lab_curve(y[i]);
            z[i] = lab_curve(z[i]);
        }
        for (int32_t i = 0; i < count; i++)
            out[done + i] = lab_of_curves(x[i], y[i], z[i]);
    }
}

ALWAYS_INLINE void point_row(uint32_t kind, PointOp op, const void *restrict data,
                             const Pixel *restrict in, Pixel *restrict out, Rect row) {
    if (kind == POINT_SHIFT_HUE)
        shift_hue_row(op.hue_shift, data, in, out, row.width);
    else if (kind == POINT_TO_LAB)
        lab_row(data, in, out, row.width);
    else
        for (int32_t i = 0; i < row.width; i++)
            out[i] = point_apply(kind, &op, data, in[i], (Point){row.x + i, row.y});
}

static inline void plain_point(const Step *step, const void *data, const Picture *in,
                               const Picture *out) {
    FOR_EACH_ROW(y, out) {
        Rect row = {out->region.x, y, padded_width(out), 1};
#define POINT_CASE(constant, name)                                                                 \
    case constant:                                                                                 \
        point_row(constant, step->point, data, picture_at(in, row.x, y), row_of(out, y), row);     \
        break;
        switch (step->point.kind) { POINT_KINDS(POINT_CASE) }
    }
}
