#include "cl/jpeg_task.h"

#include "base/util.h"
#include "codecs/jpeg_scan.h"

// Keeps bit positions within 32 bits, also after each restart interval has grown to a quad.
#define LONGEST_STREAM (256 * MIB)

enum { TABLES_OF_A_KIND = HUFFMAN_TABLES / 2, FEWEST_BITS_IN_A_BLOCK = 2 };

// Equal tables share a slot. Returns the slot, or -1 if those of this kind are all taken.
static int place_table(JpegTask *task, Bytes table, int first_slot, int *slots_taken) {
    for (int slot = first_slot; slot < first_slot + *slots_taken; slot++)
        if (memcmp(task->huffman[slot], table.data, table.length) == 0)
            return slot;
    if (*slots_taken == TABLES_OF_A_KIND)
        return -1;
    memcpy(task->huffman[first_slot + *slots_taken], table.data, table.length);
    return first_slot + (*slots_taken)++;
}

static bool describe_mcu(JpegTask *task, const JpegHeader *header) {
    int dc_slots = 0, ac_slots = 0;
    for (int c = 0; c < header->component_count; c++) {
        const JpegComponent *component = &header->components[c];
        int dc = place_table(task, component->dc_table, 0, &dc_slots);
        int ac = place_table(task, component->ac_table, TABLES_OF_A_KIND, &ac_slots);
        if (dc < 0 || ac < 0)
            return false;
        JpegPlane *plane = &task->planes[c];
        plane->across = component->across;
        plane->down = component->down;
        plane->first_in_mcu = task->blocks_in_mcu;
        for (uint32_t i = 0; i < plane->across * plane->down; i++, task->blocks_in_mcu++) {
            task->dc_tables |= (uint32_t)dc << 2 * task->blocks_in_mcu;
            task->ac_tables |= (uint32_t)ac << 2 * task->blocks_in_mcu;
        }
        for (int k = 0; k < 64; k++)
            plane->dequantise[k] =
                jpeg_quantiser_step(component, k) << 16 | JPEG_NATURAL_POSITION[k];
    }
    // With equal tables nothing would ever correct a wrong guess of the place in the MCU.
    task->table_period = dc_slots == 1 && ac_slots == 1 ? 1 : task->blocks_in_mcu;
    return true;
}

// The blocks that hold a region's samples, with their neighbours where chroma is interpolated.
static Rect needed_blocks(Rect region, Size ratio, Size plane_size) {
    bool blends = chroma_is_interpolated(ratio, plane_size);
    int32_t margin_x = blends && ratio.width > 1, margin_y = blends && ratio.height > 1;
    int32_t left = region.x / ratio.width - margin_x, top = region.y / ratio.height - margin_y;
    int32_t right = (region.x + region.width - 1) / ratio.width + margin_x;
    int32_t bottom = (region.y + region.height - 1) / ratio.height + margin_y;
    Rect samples =
        rect_confine((Rect){left, top, right - left + 1, bottom - top + 1}, rect_of(plane_size));
    return (Rect){samples.x / 8, samples.y / 8,
                  (samples.x + samples.width - 1) / 8 - samples.x / 8 + 1,
                  (samples.y + samples.height - 1) / 8 - samples.y / 8 + 1};
}

static uint32_t plane_tiles(const JpegPlane *plane) {
    return (uint32_t)divide_up(rect_area(plane->blocks), BLOCK_GROUP_SIZE);
}

static int32_t shrink(int32_t length, uint32_t factor) {
    return (int32_t)divide_up((size_t)length, factor);
}

static void describe_planes(JpegTask *task, Size size, Rect region) {
    const JpegPlane *luma = task->planes, *last = luma + task->plane_count - 1;
    uint32_t across = luma->across / last->across, down = luma->down / last->down, tiles = 0;
    task->chroma_ratio = (Size){(int32_t)across, (int32_t)down};
    task->chroma_size = (Size){shrink(size.width, across), shrink(size.height, down)};
    for (JpegPlane *plane = task->planes; plane < task->planes + 3; plane++) {
        plane->first_tile = tiles;
        if (plane > last)
            continue;
        plane->blocks = plane == luma
                            ? needed_blocks(region, (Size){1, 1}, size)
                            : needed_blocks(region, task->chroma_ratio, task->chroma_size);
        uint32_t mcu_rows = (uint32_t)shrink(plane->blocks.y + plane->blocks.height, plane->down);
        task->needed_mcus = MAX(task->needed_mcus, mcu_rows * task->mcus_across);
        tiles += plane_tiles(plane);
    }
}

uint32_t jpeg_task_block_tiles(const JpegTask *task) {
    return task->planes[2].first_tile + plane_tiles(&task->planes[2]);
}

static Offset take(size_t *used, size_t bytes) {
    Offset offset = (Offset)*used;
    *used += round_up(bytes, 64);
    return offset;
}

static size_t interval_table_bytes(const JpegTask *task) {
    return round_up(task->interval_count * sizeof(JpegInterval), QUAD_BYTES);
}

bool jpeg_task_describe(JpegTask *task, const JpegHeader *header, Rect region, JpegNeeds *needs) {
    *task = (JpegTask){.plane_count = (uint32_t)header->component_count};
    if (!header->regular || !describe_mcu(task, header))
        return false;
    JpegMcus mcus = jpeg_count_mcus(header);
    task->mcus_across = mcus.across;
    task->mcu_count = mcus.count;
    task->mcus_in_interval = mcus.in_interval;
    task->interval_count = mcus.interval_count;
    describe_planes(task, header->size, region);

    size_t stream_bytes = header->scan.length + (task->interval_count + 2) * (size_t)QUAD_BYTES;
    size_t fewest_bits = (size_t)task->mcu_count * task->blocks_in_mcu * FEWEST_BITS_IN_A_BLOCK;
    if (stream_bytes > LONGEST_STREAM || header->scan.length * 8 < fewest_bits)
        return false;
    size_t most_slices = stream_bytes / QUAD_BYTES / SHORTEST_SLICE_QUADS + task->interval_count;
    size_t most_groups = divide_up(most_slices, GROUP_SIZE), used = 0;
    task->lookups = take(&used, sizeof(uint16_t[HUFFMAN_TABLES][LOOKUP_ENTRIES]));
    task->slices = take(&used, most_groups * GROUP_SIZE * sizeof(JpegSlice));
    task->groups = take(&used, most_groups * sizeof(JpegGroup));
    task->blocks = take(&used, (size_t)task->needed_mcus * task->blocks_in_mcu * sizeof(JpegBlock));
    for (size_t c = 0; c < task->plane_count; c++)
        task->planes[c].samples = take(&used, rect_area(task->planes[c].blocks) * 64);
    *needs = (JpegNeeds){interval_table_bytes(task) + stream_bytes, used};
    return true;
}

// Returns the number of quads, or 0 if a marker is out of place.
static size_t copy_intervals(const JpegTask *task, Bytes scan, JpegInterval *intervals,
                             uint8_t *stream) {
    size_t quads = 0;
    for (uint32_t i = 0; i < task->interval_count; i++) {
        uint8_t *start = stream + quads * QUAD_BYTES;
        size_t length = jpeg_scan_copy_interval(&scan, i, task->interval_count, start);
        if (!length)
            return 0;
        memset(start + length, 0, 2 * (size_t)QUAD_BYTES); // the kernels read a little ahead
        intervals[i] = (JpegInterval){.first_quad = (uint32_t)quads, .bits = (uint32_t)length * 8};
        quads += divide_up(length, QUAD_BYTES);
    }
    return quads;
}

// Long slices are mostly right after one walk. Their length is chosen to fill whole groups.
static void cut_slices(JpegTask *task, JpegInterval *intervals, size_t quads) {
    size_t groups = divide_up(quads, (size_t)GROUP_SIZE * LONGEST_SLICE_QUADS);
    task->slice_quads = (uint32_t)MAX(divide_up(quads, groups * GROUP_SIZE), SHORTEST_SLICE_QUADS);
    for (uint32_t i = 0; i < task->interval_count; i++) {
        intervals[i].first_slice = task->slice_count;
        task->slice_count +=
            (uint32_t)divide_up(intervals[i].bits, (size_t)task->slice_quads * QUAD_BYTES * 8);
    }
}

bool jpeg_task_stage(JpegTask *task, Bytes scan, uint8_t *staging, size_t *staged, Offset scratch) {
    task->intervals = (Offset)*staged;
    task->stream = task->intervals + (Offset)interval_table_bytes(task);
    JpegInterval *intervals = (JpegInterval *)(staging + task->intervals);
    size_t quads = copy_intervals(task, scan, intervals, staging + task->stream);
    if (!quads)
        return false;
    cut_slices(task, intervals, quads);
    *staged = (size_t)task->stream + (quads + 1) * QUAD_BYTES;
    Offset *moved[] = {&task->lookups,
                       &task->slices,
                       &task->groups,
                       &task->blocks,
                       &task->planes[0].samples,
                       &task->planes[1].samples,
                       &task->planes[2].samples};
    for (size_t i = 0; i < COUNT_OF(moved); i++)
        *moved[i] += scratch;
    return true;
}
