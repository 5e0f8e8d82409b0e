// From the last picture to the tensor.

// Each work-item overwrites only what it has stored itself, so the order is certain.
ALWAYS_INLINE void erase_tile(__global uchar *base, StoreOp op, Tile tile, __global uchar *out) {
    __global const Erasure *erasure = (__global const Erasure *)(base + op.erasures);
    __global const float *quantiles = (__global const float *)(base + op.quantiles);
    for (uint left = op.erasure_count; left; left--, erasure++)
        for (int y = tile.top; y < min(tile.top + ROWS_PER_ITEM, tile.bottom); y++)
            for (int x = tile.left + tile.lane; x < tile.right; x += LANES) {
                Point at = {x, y};
                for (int channel = 0; channel < op.channels && rect_holds(erasure->rect, at);
                     channel++)
                    element_put(out, strides_locate(op.strides, channel, x, y), op.value_bytes,
                                erased_bits(erasure, quantiles, op.dtype, channel, at));
            }
}

KERNEL(GROUP_SIZE) store(LAUNCH_ARGUMENTS) {
    OPEN_TASK(StepTask);
    __global uchar *out = arena + (size_t)work.target * ARENA_UNIT + task->out.pixels;
    __global const uint *values = (__global const uint *)(base + task->table);
    Source in = source_of(base, task->in);
    StoreOp op = task->op.store;
    Tile tile = tile_of(task->out.region, work.tile);
    for (int x = tile.left + tile.lane; x < tile.right; x += LANES) {
        Pixel pixels[ROWS_PER_ITEM];
        UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) pixels[i] =
            remap_pixel(op.remap, in, x, readable_row(tile, i));
        for (int channel = 0; channel < op.channels; channel++) {
            UNROLLED for (int i = 0; i < ROWS_PER_ITEM; i++) {
                uint level = pixel_channel(pixels[i], channel);
                if (tile.top + i < tile.bottom) // uint8 has no table
                    element_put(out, strides_locate(op.strides, channel, x, tile.top + i),
                                op.value_bytes,
                                op.value_bytes == 1 ? level : values[channel * 256 + level]);
            }
        }
    }
    erase_tile(base, op, tile, out);
}
