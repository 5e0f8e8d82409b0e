// How a work-group finds its task, and its tile of a picture.

#define KERNEL(group_size) __kernel __attribute__((reqd_work_group_size(group_size, 1, 1))) void

// The arena starts with the launch's list of work. Every kernel takes the same arguments.
#define LAUNCH_ARGUMENTS __global uchar *arena, uint first_work, uint run
#define OPEN_TASK(Type)                                                                            \
    const Work work = ((__global const Work *)arena)[first_work + get_group_id(0)];                \
    __global uchar *const base = arena + (size_t)work.base * ARENA_UNIT;                           \
    __global const Type *const task = (__global const Type *)(base + work.task)

// Neighbouring work-items take neighbouring columns, and each takes a few rows.
enum { LANES = 32, ROWS_PER_ITEM = TILE_HEIGHT / (GROUP_SIZE / LANES) };

typedef struct {
    int left, right; // of the tile
    int lane, top;   // of this work-item
    int bottom;      // of the region
} Tile;

ALWAYS_INLINE Tile tile_of(Rect region, uint index) {
    uint across = tiles_across(region), id = get_local_id(0);
    Tile tile;
    tile.left = region.x + index % across * TILE_WIDTH;
    tile.right = min(tile.left + TILE_WIDTH, region.x + region.width);
    tile.lane = id % LANES;
    tile.top = region.y + index / across * TILE_HEIGHT + id / LANES * ROWS_PER_ITEM;
    tile.bottom = region.y + region.height;
    return tile;
}

ALWAYS_INLINE __global Pixel *pixel_at(__global uchar *base, DevicePicture picture, int x, int y) {
    return (__global Pixel *)(base + picture.pixels) +
           (size_t)(uint)(y - picture.region.y) * (uint)picture.pitch + (x - picture.region.x);
}

ALWAYS_INLINE int readable_row(Tile tile, int i) {
    return min(tile.top + i, tile.bottom - 1);
}

ALWAYS_INLINE Source source_of(__global uchar *base, DevicePicture picture) {
    Source source = {(__global const Pixel *)(base + picture.pixels), (int)picture.pitch,
                     picture.region};
    return source;
}

// Leaves in `sums[i]` the total of the values of work-items 0 to i.
ALWAYS_INLINE void sum_prefixes(__local uint *sums, uint value) {
    uint id = get_local_id(0);
    sums[id] = value;
    for (uint reach = 1; reach < GROUP_SIZE; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        value += id >= reach ? sums[id - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// The total of the values of work-items `first` to `end` - 1.
ALWAYS_INLINE uint sum_between(__local const uint *sums, uint first, uint end) {
    return (end ? sums[end - 1] : 0) - (first ? sums[first - 1] : 0);
}
