// Pillow has three ways to find the nearest pixel, which round differently, and this follows each.
#include "ops/warp.h"

#include <math.h>
#include <string.h>

// Covers a bicubic's reach and the drift of 16.16 steps.
enum { INPUT_MARGIN = 4 };

static const double ONE = 0x1p32;

static double transform(const double row[3], double x, double y) {
    return row[0] * x + row[1] * y + row[2];
}

WarpReach warp_reach(const double row[3], Rect rect) {
    WarpReach reach = {INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        double position = transform(row, rect.x + (corner & 1 ? rect.width : 0),
                                    rect.y + (corner & 2 ? rect.height : 0));
        reach = (WarpReach){fmin(reach.low, position), fmax(reach.high, position)};
    }
    return reach;
}

static int64_t to_16_16(double value) {
    return (int64_t)floor(value * 65536 + 0.5) * 65536;
}

Warp warp_of(double matrix[2][3], Size input, Size output, Filter filter, Pixel fill) {
    Warp warp = {.input = input, .op.fill = fill};
    memcpy(warp.matrix, matrix, sizeof warp.matrix);
    warp.op.kind = filter == FILTER_BICUBIC                 ? WARP_BICUBIC
                   : filter == FILTER_BILINEAR              ? WARP_BILINEAR
                   : matrix[0][1] == 0 && matrix[1][0] == 0 ? WARP_COLUMNS
                                                            : WARP_NEAREST;
    warp.fixed_point = warp.op.kind == WARP_NEAREST;
    for (int axis = 0; axis < 2; axis++) {
        WarpReach reach = warp_reach(matrix[axis], rect_of(output));
        warp.fixed_point &= reach.low > -32768 && reach.high < 32768;
    }
    warp.op.step_x = warp.fixed_point ? to_16_16(matrix[0][0]) : llrint(matrix[0][0] * ONE);
    warp.op.step_y = warp.fixed_point ? to_16_16(matrix[1][0]) : llrint(matrix[1][0] * ONE);
    return warp;
}

Rect warp_input(const Warp *warp, Rect region) {
    int32_t first[2], count[2], lengths[2] = {warp->input.width, warp->input.height};
    double drift =
        warp->fixed_point ? (region.x + region.width + region.y + region.height) * 0x1p-17 : 0;
    for (int axis = 0; axis < 2; axis++) {
        WarpReach reach = warp_reach(warp->matrix[axis], region);
        double low = reach.low - INPUT_MARGIN - drift, high = reach.high + INPUT_MARGIN + drift;
        double last = lengths[axis] - 1;
        first[axis] = (int32_t)fmin(fmax(low, 0), last);
        count[axis] = (int32_t)fmin(fmax(high, 0), last) - first[axis] + 1;
    }
    return (Rect){first[0], first[1], count[0], count[1]};
}

size_t warp_table_bytes(const Warp *warp, Rect region) {
    size_t columns = warp->op.kind == WARP_COLUMNS ? (size_t)region.width : 0;
    return (size_t)region.height * sizeof(WarpRow) + columns * sizeof(int32_t);
}

// Positions along one axis come from repeated addition, whose rounding differs from a product's.
static double position_by_addition(const Warp *warp, int axis, int32_t first) {
    double step = warp->matrix[axis][axis], position = warp->matrix[axis][2] + step * 0.5;
    while (first--)
        position += step;
    return position;
}

static void fill_columns_table(const Warp *warp, Rect region, WarpRow *rows) {
    double y = position_by_addition(warp, 1, region.y), x = position_by_addition(warp, 0, region.x);
    for (int32_t i = 0; i < region.height; i++) {
        bool inside = y >= 0 && y < warp->input.height;
        rows[i] = (WarpRow){.y = inside ? (int64_t)y << 32 : 0, .end = inside ? region.width : 0};
        y += warp->matrix[1][1];
    }
    int32_t *columns = (int32_t *)(rows + region.height);
    for (int32_t i = 0; i < region.width; i++) {
        columns[i] = x >= 0 && x < warp->input.width ? (int32_t)x : -1;
        x += warp->matrix[0][0];
    }
}

// One source coordinate along one row of the output.
typedef struct {
    const double *matrix;
    bool fixed_point;
    double start, step; // in fixed point, where they are exact
    double y;
} Line;

static Line line_of(const Warp *warp, int axis, int32_t y) {
    const double *m = warp->matrix[axis];
    Line line = {m, warp->fixed_point, .y = y + 0.5};
    if (line.fixed_point) {
        line.step = (double)to_16_16(m[0]) / ONE;
        line.start = (double)(to_16_16(m[2] + m[0] * 0.5 + m[1] * 0.5) + to_16_16(m[1]) * y) / ONE;
    }
    return line;
}

static inline double line_at(const Line *line, int32_t column) {
    return line->fixed_point ? line->start + line->step * column
                             : transform(line->matrix, column + 0.5, line->y);
}

// Keeps the columns at which `line >= bound` is `wanted`. Rounding leaves a line monotonic, so
// bisection finds exactly the pixel at which Pillow switches to the fill.
static void narrow_span(WarpRow *row, const Line *line, double bound, bool wanted) {
    if (row->first >= row->end)
        return;
    int32_t low = row->first, high = row->end - 1;
    bool starts_well = (line_at(line, low) >= bound) == wanted;
    if (starts_well == ((line_at(line, high) >= bound) == wanted)) {
        row->end = starts_well ? row->end : row->first;
        return;
    }
    // The first two probes are where the crossing should be, and are nearly always enough.
    double from = line_at(line, low),
           crossing = low + (bound - from) / (line_at(line, high) - from) * (high - low);
    for (int32_t probe = 0; high - low > 1; probe++) {
        int32_t middle = probe < 2 ? clamp_int((int32_t)crossing + probe, low + 1, high - 1)
                                   : low + (high - low) / 2;
        bool like_start = ((line_at(line, middle) >= bound) == wanted) == starts_well;
        low = like_start ? middle : low;
        high = like_start ? high : middle;
    }
    *(starts_well ? &row->end : &row->first) = high;
}

void warp_fill_table(const Warp *warp, Rect region, void *table) {
    WarpRow *rows = table;
    if (warp->op.kind == WARP_COLUMNS) {
        fill_columns_table(warp, region, rows);
        return;
    }
    for (int32_t i = 0; i < region.height; i++) {
        // Spans and starts are those of the whole row up to here, so that no pixel depends on the
        // region.
        Line x = line_of(warp, 0, region.y + i), y = line_of(warp, 1, region.y + i);
        WarpRow row = {.end = region.x + region.width};
        narrow_span(&row, &x, 0, true);
        narrow_span(&row, &x, warp->input.width, false);
        narrow_span(&row, &y, 0, true);
        narrow_span(&row, &y, warp->input.height, false);
        if (row.first < row.end) {
            row.x = (int64_t)(line_at(&x, row.first) * ONE);
            row.y = (int64_t)(line_at(&y, row.first) * ONE);
        }
        rows[i] = (WarpRow){row.x, row.y, row.first - region.x, row.end - region.x};
    }
}
