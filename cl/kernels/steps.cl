// A plan's primitives. One launch of `run_step` does the nth step of every image, whatever its
// kind.

INLINE Pixel read_remapped(__global uchar *base, DevicePicture in, Remap remap, int x, int y) {
    Point from = remap_source(remap, x, y);
    return rect_holds(remap.visible, from) ? *pixel_at(base, in, from.x, from.y) : remap.fill;
}

// Past the bottom, a work-item reads the last row again. That keeps its loads free of branches.
INLINE int readable_row(Tile tile, int i) {
    return min(tile.top + i, tile.bottom - 1);
}

INLINE void resample_column(__global uchar *base, __global const StepTask *task, Tile tile, int x,
                            Pixel *results, const bool vertical) {
    DevicePicture in = task->in;
    __global const int *firsts = (__global const int *)(base + task->table);
    __global const int *weights[ROWS_PER_ITEM];
    __global const Pixel *taps[ROWS_PER_ITEM];
    WeightedSum sums[ROWS_PER_ITEM];
#pragma unroll
    for (int i = 0; i < ROWS_PER_ITEM; i++) {
        int y = readable_row(tile, i);
        uint output = vertical ? y - task->out.region.y : x - task->out.region.x;
        weights[i] = firsts + task->outputs + output * task->stride;
        taps[i] = vertical ? pixel_at(base, in, task->window.x + x, firsts[output])
                           : pixel_at(base, in, firsts[output], task->window.y + y);
        sums[i] = weighted_start();
    }
    size_t tap_step = vertical ? in.pitch : 1;
    for (int k = 0, tap_count = task->taps; k < tap_count; k++) {
#pragma unroll
        for (int i = 0; i < ROWS_PER_ITEM; i++)
            sums[i] = weighted_add(sums[i], taps[i][k * tap_step], weights[i][k]);
    }
#pragma unroll
    for (int i = 0; i < ROWS_PER_ITEM; i++)
        results[i] = weighted_finish(sums[i]);
}

INLINE void run_kind(__global uchar *base, __global const StepTask *task, uint tile_number,
                     const uint kind) {
    DevicePicture out = task->out;
    Tile tile = tile_of(out.region, tile_number);
    for (int x = tile.left + tile.lane; x < tile.right && tile.top < tile.bottom; x += LANES) {
        Pixel results[ROWS_PER_ITEM];
        if (kind == TASK_ACROSS || kind == TASK_DOWN)
            resample_column(base, task, tile, x, results, kind == TASK_DOWN);
#pragma unroll
        for (int i = 0; i < ROWS_PER_ITEM; i++) {
            int y = readable_row(tile, i);
            if (kind == TASK_REMAP)
                results[i] = read_remapped(base, task->in, task->remap, x, y);
            if (kind == TASK_GRAY)
                results[i] = pixel_to_gray(*pixel_at(base, task->in, x, y));
            if (tile.top + i < tile.bottom)
                *pixel_at(base, out, x, y) = results[i];
        }
    }
}

KERNEL(GROUP_SIZE) run_step(LAUNCH_ARGUMENTS) {
    OPEN_TASK(StepTask);
    switch (task->kind) { // a constant kind gives each its own loop
    case TASK_ACROSS:
        run_kind(base, task, work.tile, TASK_ACROSS);
        break;
    case TASK_DOWN:
        run_kind(base, task, work.tile, TASK_DOWN);
        break;
    case TASK_GRAY:
        run_kind(base, task, work.tile, TASK_GRAY);
        break;
    default:
        run_kind(base, task, work.tile, TASK_REMAP);
    }
}

KERNEL(GROUP_SIZE) store(LAUNCH_ARGUMENTS) {
    OPEN_TASK(StepTask);
    __global uchar *out = arena + (size_t)work.target * ARENA_UNIT + task->out.pixels;
    __global const uint *values = (__global const uint *)(base + task->table);
    DevicePicture in = task->in;
    Remap remap = task->remap;
    Strides strides = task->strides;
    uint channels = task->channels, value_bytes = task->value_bytes;
    Tile tile = tile_of(task->out.region, work.tile);
    for (int x = tile.left + tile.lane; x < tile.right; x += LANES) {
        Pixel pixels[ROWS_PER_ITEM];
#pragma unroll
        for (int i = 0; i < ROWS_PER_ITEM; i++)
            pixels[i] = read_remapped(base, in, remap, x, readable_row(tile, i));
        for (int channel = 0; channel < channels; channel++)
#pragma unroll
            for (int i = 0; i < ROWS_PER_ITEM; i++) {
                size_t at = strides_locate(strides, channel, x, tile.top + i);
                uint level = pixel_channel(pixels[i], channel);
                if (tile.top + i >= tile.bottom)
                    break;
                if (value_bytes == 1) // the table of uint8 changes nothing
                    out[at] = level;
                else if (value_bytes == 2)
                    ((__global ushort *)out)[at] = values[channel * 256 + level];
                else
                    ((__global uint *)out)[at] = values[channel * 256 + level];
            }
    }
}
