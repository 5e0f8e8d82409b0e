// From planes of samples to pixels, four columns at a time, with libjpeg's rounding.

typedef struct {
    __global const uchar *samples;
    int left, top;
    uint pitch;
} Samples;

ALWAYS_INLINE Samples samples_of(__global const uchar *base, __global const JpegPlane *plane) {
    Samples samples = {base + plane->samples, plane->blocks.x * 8, plane->blocks.y * 8,
                       plane->blocks.width * 8};
    return samples;
}

ALWAYS_INLINE __global const uchar *sample_row(Samples plane, int y) {
    return plane.samples + (size_t)(uint)(y - plane.top) * plane.pitch;
}

// Oclgrind gets the form of clamp with scalar bounds wrong.
ALWAYS_INLINE int4 clamp_each(int4 values, int high) {
    return clamp(values, (int4)0, (int4)high);
}

// `x` is a multiple of 4.
ALWAYS_INLINE int4 adjacent_samples(Samples plane, int x, int y) {
    return convert_int4(*(__global const uchar4 *)(sample_row(plane, y) + (x - plane.left)));
}

// Edges repeat the last real sample, not the block's padding.
ALWAYS_INLINE int4 gather_samples(Samples plane, int4 columns, int y, Size size) {
    __global const uchar *row = sample_row(plane, y);
    int4 at = clamp_each(columns, size.width - 1) - plane.left;
    return (int4)(row[at.x], row[at.y], row[at.z], row[at.w]);
}

// Interpolation takes three parts of the nearer sample and one of the farther, along each axis
// that is halved.
ALWAYS_INLINE int4 upsample_chroma(Samples plane, int x, int y, Size ratio, Size size) {
    if (!chroma_is_interpolated(ratio, size))
        return gather_samples(plane, (x + (int4)(0, 1, 2, 3)) / ratio.width, y / ratio.height,
                              size);
    int far_y = clamp((y >> 1) + (y & 1 ? 1 : -1), 0, size.height - 1);
    if (ratio.width == 1 && ratio.height == 1)
        return adjacent_samples(plane, x, y);
    if (ratio.width == 1)
        return (3 * adjacent_samples(plane, x, y >> 1) + adjacent_samples(plane, x, far_y) + 1 +
                (y & 1)) >>
               2;
    int4 columns = (x >> 1) + (int4)(-1, 0, 1, 2);
    if (ratio.height == 1) {
        int4 row = gather_samples(plane, columns, y, size);
        return (3 * row.s1122 + row.s0213 + (int4)(1, 2, 1, 2)) >> 2;
    }
    int4 row = 3 * gather_samples(plane, columns, y >> 1, size) +
               gather_samples(plane, columns, far_y, size);
    return (3 * row.s1122 + row.s0213 + (int4)(8, 7, 8, 7)) >> 4;
}

ALWAYS_INLINE uint4 offset_luma(int4 luma, int4 scaled_offset) {
    return as_uint4(clamp_each(luma + ((scaled_offset + 32768) >> 16), 255));
}

KERNEL(GROUP_SIZE) jpeg_colour(LAUNCH_ARGUMENTS) {
    OPEN_TASK(JpegTask);
    DevicePicture out = task->out;
    Tile tile = tile_of(out.region, work.tile);
    Samples luma_plane = samples_of(base, &task->planes[0]);
    Samples blue_plane = samples_of(base, &task->planes[1]);
    Samples red_plane = samples_of(base, &task->planes[2]);
    Size ratio = task->chroma_ratio, size = task->chroma_size;
    bool has_chroma = task->plane_count > 1;
    for (int y = tile.top; y < min(tile.top + ROWS_PER_ITEM, tile.bottom); y++)
        for (int x = tile.left + 4 * tile.lane; x < tile.right; x += 4 * LANES) {
            int4 luma = adjacent_samples(luma_plane, x, y), blue = 0, red = 0;
            if (has_chroma) {
                blue = upsample_chroma(blue_plane, x, y, ratio, size) - 128;
                red = upsample_chroma(red_plane, x, y, ratio, size) - 128;
            }
            *(__global uint4 *)pixel_at(base, out, x, y) =
                offset_luma(luma, 91881 * red) |
                offset_luma(luma, -22554 * blue - 46802 * red) << 8 |
                offset_luma(luma, 116130 * blue) << 16;
        }
}
