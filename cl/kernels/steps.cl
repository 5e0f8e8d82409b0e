// The steps that make pictures. One launch does the nth step of every image, whatever its kind.

// Writes the expression's value for each of the work-item's pixels (x, y). Past the bottom, `y` is
// the last row again, which keeps loads free of branches.
#define FOR_EACH_PIXEL(expression)                                                                 \
    for (int x = tile.left + tile.lane; x < tile.right; x += LANES) {                              \
        Pixel results[ROWS_PER_ITEM];                                                              \
        UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) {                                         \
            int y = readable_row(tile, i);                                                         \
            results[i] = expression;                                                               \
        }                                                                                          \
        write_column(base, out, tile, x, results);                                                 \
    }

ALWAYS_INLINE void write_column(__global uchar *base, DevicePicture out, Tile tile, int x,
                                const Pixel *results) {
    UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) if (tile.top + i < tile.bottom) *
        pixel_at(base, out, x, tile.top + i) = results[i];
}

ALWAYS_INLINE void resample_tile(__global uchar *base, __global const StepTask *task, Tile tile,
                                 const bool vertical) {
    DevicePicture in = task->in, out = task->out;
    ResampleOp op = task->op.resample;
    __global const int *firsts = (__global const int *)(base + task->table);
    size_t tap_step = vertical ? in.pitch : 1;
    for (int x = tile.left + tile.lane; x < tile.right; x += LANES) {
        __global const int *weights[ROWS_PER_ITEM];
        __global const Pixel *taps[ROWS_PER_ITEM];
        WeightedSum sums[ROWS_PER_ITEM];
        Pixel results[ROWS_PER_ITEM];
        UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) {
            int y = readable_row(tile, i);
            uint output = vertical ? y - out.region.y : x - out.region.x;
            weights[i] = firsts + op.outputs + output * op.stride;
            taps[i] = vertical ? pixel_at(base, in, op.window.x + x, firsts[output])
                               : pixel_at(base, in, firsts[output], op.window.y + y);
            sums[i] = weighted_start();
        }
        for (int k = 0; k < op.taps; k++) {
            UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) sums[i] =
                weighted_add(sums[i], taps[i][k * tap_step], weights[i][k]);
        }
        UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) results[i] = weighted_finish(sums[i]);
        write_column(base, out, tile, x, results);
    }
}

// A kernel of its own, because every job runs it and it needs fewer registers than the rest.
KERNEL(GROUP_SIZE) resample(LAUNCH_ARGUMENTS) {
    OPEN_TASK(StepTask);
    Tile tile = tile_of(task->out.region, work.tile);
    if (tile.top >= tile.bottom)
        return;
    if (task->op.resample.vertical)
        resample_tile(base, task, tile, true);
    else
        resample_tile(base, task, tile, false);
}

ALWAYS_INLINE void point_tile(__global uchar *base, __global const StepTask *task, Source in,
                              DevicePicture out, Tile tile) {
    PointOp op = task->op.point;
    __global const void *data = base + task->table;
#define POINT_CASE(constant, name)                                                                 \
    case constant:                                                                                 \
        FOR_EACH_PIXEL(point_apply(constant, &op, data, source_at(in, x, y), (Point){x, y}))       \
        break;
    switch (op.kind) { POINT_KINDS(POINT_CASE) }
}

ALWAYS_INLINE void warp_tile(__global uchar *base, __global const StepTask *task, Source in,
                             DevicePicture out, Tile tile) {
    WarpOp op = task->op.warp;
    __global const WarpRow *rows = (__global const WarpRow *)(base + task->table);
    __global const int *columns = (__global const int *)(rows + out.region.height);
#define WARP_CASE(constant)                                                                        \
    case constant:                                                                                 \
        FOR_EACH_PIXEL(                                                                            \
            warp_pixel(constant, op, rows[y - out.region.y], columns, in, x - out.region.x))       \
        break;
    switch (op.kind) {
        WARP_CASE(WARP_NEAREST)
        WARP_CASE(WARP_COLUMNS) WARP_CASE(WARP_BILINEAR) WARP_CASE(WARP_BICUBIC)
    }
}

ALWAYS_INLINE Pixel convolve_pixel(Size kernel_size, __global const float *weights, Source in,
                                   int x, int y) {
    FloatSum sum = float_sum_start(0.5F);
    for (int row = 0; row < kernel_size.height; row++)
        for (int column = 0; column < kernel_size.width; column++)
            sum = float_sum_add(sum, source_at(in, x + column, y + row), *weights++);
    return float_sum_finish(sum);
}

KERNEL(GROUP_SIZE) run_step(LAUNCH_ARGUMENTS) {
    OPEN_TASK(StepTask);
    DevicePicture out = task->out;
    Source in = source_of(base, task->in);
    Tile tile = tile_of(out.region, work.tile);
    if (tile.top >= tile.bottom)
        return;
    if (task->kind == TASK_POINT) {
        point_tile(base, task, in, out, tile);
    } else if (task->kind == TASK_WARP) {
        warp_tile(base, task, in, out, tile);
    } else if (task->kind == TASK_REMAP) {
        Remap remap = task->op.remap;
        FOR_EACH_PIXEL(remap_pixel(remap, in, x, y))
    } else if (task->op.convolve.sharpens) {
        ConvolveOp op = task->op.convolve;
        FOR_EACH_PIXEL(sharpen_pixel(op, in, x, y))
    } else {
        Size kernel_size = task->op.convolve.extent;
        __global const float *weights = (__global const float *)(base + task->table);
        FOR_EACH_PIXEL(convolve_pixel(kernel_size, weights, in, x, y))
    }
}
