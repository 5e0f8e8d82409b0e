// Histograms, and the tables that are made from them.

KERNEL(GROUP_SIZE) count_levels(LAUNCH_ARGUMENTS) {
    OPEN_TASK(MeasureTask);
    __local uint counts[3][256];
    uint id = get_local_id(0), kind = task->op.kind;
    for (uint level = id; level < 256; level += GROUP_SIZE)
        counts[0][level] = counts[1][level] = counts[2][level] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    Source in = source_of(base, task->in);
    Tile tile = tile_of(task->measured, work.tile);
    for (int y = tile.top; y < min(tile.top + ROWS_PER_ITEM, tile.bottom); y++)
        for (int x = tile.left + tile.lane; x < tile.right; x += LANES) {
            Pixel pixel = measured_pixel(kind, source_at(in, x, y));
            for (int channel = 0; channel < measured_channels(kind); channel++)
                atomic_inc(&counts[channel][pixel_channel(pixel, channel)]);
        }
    barrier(CLK_LOCAL_MEM_FENCE);

    __global Histogram *total = (__global Histogram *)(base + task->histogram);
    for (uint level = id; level < 256; level += GROUP_SIZE)
        for (int channel = 0; channel < 3; channel++)
            if (counts[channel][level])
                atomic_add(&total->counts[channel][level], counts[channel][level]);
}

// A few hundred serial steps for each channel, so three work-items do.
KERNEL(GROUP_SIZE) make_table(LAUNCH_ARGUMENTS) {
    OPEN_TASK(MeasureTask);
    int channel = get_local_id(0);
    if (channel >= 3)
        return;
    MeasureOp op = task->op;
    __global uchar *home =
        op.kind == MEASURE_COUNTS ? arena + (size_t)work.target * ARENA_UNIT : base;
    tabulate(&op, (__global const Histogram *)(base + task->histogram), channel,
             (__global uint *)(home + task->table) + 256 * channel);
}
