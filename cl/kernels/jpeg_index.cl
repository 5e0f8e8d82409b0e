// Finds where each block of a scan starts, and its DC coefficient.
//
// A Huffman decoder that starts in the wrong state soon falls into step with the right one
// (Weissenberger and Schmidt, "Accelerating JPEG Decompression on GPUs"). So jpeg_sync walks every
// slice from a guess, then again from its neighbour's end state until nothing changes. jpeg_index
// trusts none of that: it checks every joint and every code.

typedef struct {
    uint offset;   // of the next code, in bits from the current word
    uint position; // in zigzag order
    uint phase;    // twice the block's place in the MCU
    uint block;
} Cursor;

// A walk that has reached its last block moves its offset this far out of the way.
enum { STOPPED = 1 << 30 };

ALWAYS_INLINE uint cursor_pack(Cursor cursor) {
    return (cursor.offset & 31) | cursor.position << 5 | cursor.phase << 10;
}

ALWAYS_INLINE Cursor cursor_unpack(uint state, uint block) {
    Cursor cursor = {state & 31, state >> 5 & 63, state >> 10 & 30, block};
    return cursor;
}

typedef struct {
    __global const JpegTask *task;
    __local const ushort *lookups;
    uint dc_tables, ac_tables, phase_count;
    // For jpeg_index alone:
    __global JpegBlock *blocks;
    uint needed_blocks, end_block, end_bit;
    bool broken;
} Walker;

ALWAYS_INLINE Walker walker_of(__global const JpegTask *task, __local const uint4 *lookups) {
    Walker walker = {task, (__local const ushort *)lookups, task->dc_tables, task->ac_tables,
                     2 * task->table_period};
    return walker;
}

// Passes the codes that start in `word`, which is `word_bit` bits into the stream.
ALWAYS_INLINE void walk_word(Walker *walker, Cursor *cursor, uint word, uint next_word,
                             uint word_bit, const bool indexing) {
    while (cursor->offset < 32) {
        uint bits = bits_at(word, next_word, cursor->offset);
        uint table =
            (cursor->position ? walker->ac_tables : walker->dc_tables) >> cursor->phase & 3;
        uint entry = complete_entry(walker->lookups[table * LOOKUP_ENTRIES + lookup_index(bits)],
                                    walker->task, table, bits);
        if (indexing && !cursor->position && cursor->block < walker->needed_blocks)
            ((__global uint2 *)walker->blocks)[cursor->block] =
                (uint2)(word_bit + cursor->offset, bits);
        cursor->offset += entry_bits(entry);
        cursor->position += entry_advance(entry);
        if (indexing)
            walker->broken |= is_bad_ending(cursor->position);
        if (cursor->position >= 64) {
            cursor->position = 0;
            cursor->phase = cursor->phase + 2 == walker->phase_count ? 0 : cursor->phase + 2;
            cursor->block++;
        }
        if (indexing && cursor->block == walker->end_block) {
            walker->broken |= word_bit + cursor->offset > walker->end_bit;
            cursor->offset = STOPPED;
        }
    }
    cursor->offset -= 32;
}

// All work-items move to the next word together, so that they wait for memory together.
ALWAYS_INLINE void walk_slice(Walker *walker, Cursor *cursor, __global const uint4 *stream,
                              uint first_quad, uint quad_count, const bool indexing) {
    uint4 next = stream[first_quad];
    for (uint quad = first_quad; quad < first_quad + quad_count; quad++) {
        uint4 words = (uint4)(from_big_endian(next.x), from_big_endian(next.y),
                              from_big_endian(next.z), from_big_endian(next.w));
        next = stream[quad + 1];
        walk_word(walker, cursor, words.x, words.y, quad * 128, indexing);
        walk_word(walker, cursor, words.y, words.z, quad * 128 + 32, indexing);
        walk_word(walker, cursor, words.z, words.w, quad * 128 + 64, indexing);
        walk_word(walker, cursor, words.w, from_big_endian(next.x), quad * 128 + 96, indexing);
    }
}

typedef struct {
    uint interval_number;
    JpegInterval interval;
    uint first_quad, quad_count;
    bool is_first, is_last; // in its interval
} SlicePlace;

// A number past the last slice gives the last.
ALWAYS_INLINE SlicePlace place_slice(__global const uchar *base, __global const JpegTask *task,
                                     uint slice) {
    __global const JpegInterval *intervals =
        (__global const JpegInterval *)(base + task->intervals);
    slice = min(slice, task->slice_count - 1);
    uint low = 0;
    for (uint high = task->interval_count; high - low > 1;) {
        uint middle = (low + high) / 2;
        if (intervals[middle].first_slice <= slice)
            low = middle;
        else
            high = middle;
    }
    SlicePlace place = {low, intervals[low]};
    uint skipped = (slice - place.interval.first_slice) * task->slice_quads;
    uint remaining = (place.interval.bits + 127) / 128 - skipped;
    place.first_quad = place.interval.first_quad + skipped;
    place.quad_count = min(remaining, task->slice_quads);
    place.is_first = !skipped;
    place.is_last = remaining <= task->slice_quads;
    return place;
}

// Run 0 settles each group by itself. Run 1 starts each group from the end of the one before.
KERNEL(GROUP_SIZE) jpeg_sync(LAUNCH_ARGUMENTS) {
    OPEN_TASK(JpegTask);
    __local uint4 lookups[HUFFMAN_TABLES * LOOKUP_QUADS];
    __local JpegSlice slices[GROUP_SIZE];
    __local uint first_quads[GROUP_SIZE];
    __local ushort queue[GROUP_SIZE];
    __local uint queued[2], last_interval, last_interval_blocks;
    if (run && !work.tile)
        return;

    uint id = get_local_id(0), slice = work.tile * GROUP_SIZE + id;
    __global JpegSlice *saved = (__global JpegSlice *)(base + task->slices) + slice;
    __global JpegGroup *group = (__global JpegGroup *)(base + task->groups) + work.tile;
    SlicePlace place = place_slice(base, task, slice);
    JpegSlice guess = {0, 0, 0};
    slices[id] = run ? *saved : guess;
    first_quads[id] = place.first_quad;
    if (id == GROUP_SIZE - 1) {
        last_interval = place.interval_number;
        last_interval_blocks = queued[0] = 0;
    }
    load_lookups(lookups, base + task->lookups, 0, HUFFMAN_TABLES);
    Walker walker = walker_of(task, lookups);
    uint inherited = run ? group[-1].end : 0;

    for (uint round = 0;; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        // Slices that need a walk queue up, so that the busy work-items are neighbours. Nobody
        // needs the end of an interval's last slice.
        uint start = place.is_first ? 0 : id ? slices[id - 1].end : inherited;
        bool unwalked = !run && !round;
        if ((unwalked || start != slices[id].start) && !place.is_last)
            queue[atomic_inc(&queued[round % 2])] = id;
        slices[id].start = start;
        if (id == 0)
            queued[(round + 1) % 2] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint count = queued[round % 2];
        if (!count || round == MAX_SYNC_ROUNDS)
            break;
        if (id < count) {
            uint taken = queue[id];
            Cursor cursor = cursor_unpack(slices[taken].start, 0);
            walk_slice(&walker, &cursor, (__global const uint4 *)(base + task->stream),
                       first_quads[taken], task->slice_quads, false);
            slices[taken].end = cursor_pack(cursor);
            slices[taken].blocks = cursor.block;
        }
    }

    *saved = slices[id];
    if (place.interval_number == last_interval)
        atomic_add(&last_interval_blocks, slices[id].blocks);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == GROUP_SIZE - 1) {
        group->blocks = last_interval_blocks;
        if (!run)
            group->end = slices[id].end;
    }
}

KERNEL(GROUP_SIZE) jpeg_index(LAUNCH_ARGUMENTS) {
    OPEN_TASK(JpegTask);
    __local uint4 lookups[HUFFMAN_TABLES * LOOKUP_QUADS];
    __local uint sums[GROUP_SIZE];
    uint id = get_local_id(0), group_start = work.tile * GROUP_SIZE, slice = group_start + id;
    __global const JpegSlice *saved = (__global const JpegSlice *)(base + task->slices) + slice;
    __global const JpegGroup *groups = (__global const JpegGroup *)(base + task->groups);
    load_lookups(lookups, base + task->lookups, 0, HUFFMAN_TABLES);
    sum_prefixes(sums, saved->blocks);

    SlicePlace place = place_slice(base, task, slice);
    uint first_mcu = place.interval_number * task->mcus_in_interval;
    uint block = first_mcu * task->blocks_in_mcu +
                 sum_between(sums, max(place.interval.first_slice, group_start) - group_start, id);
    for (uint group = place.interval.first_slice / GROUP_SIZE; group < work.tile; group++)
        block += groups[group].blocks;

    Walker walker = walker_of(task, lookups);
    walker.blocks = (__global JpegBlock *)(base + task->blocks);
    walker.needed_blocks = task->needed_mcus * task->blocks_in_mcu;
    walker.end_block =
        min(first_mcu + task->mcus_in_interval, task->mcu_count) * task->blocks_in_mcu;
    walker.end_bit = place.interval.first_quad * 128 + place.interval.bits;
    if (slice >= task->slice_count || block >= walker.end_block) // libjpeg ignores trailing data
        return;

    Cursor cursor = cursor_unpack(place.is_first ? 0 : saved[-1].end, block);
    walk_slice(&walker, &cursor, (__global const uint4 *)(base + task->stream), place.first_quad,
               place.quad_count, true);
    bool joins_next = cursor.block == walker.end_block
                          ? place.is_last || block + saved->blocks >= walker.end_block
                          : !place.is_last && cursor_pack(cursor) == saved->end &&
                                cursor.block == block + saved->blocks;
    if (walker.broken || !joins_next)
        atomic_or(&((__global JpegStatus *)(arena + work.target))->broken_scan, 1);
}

// Steps through one plane's blocks in the order of the scan.
typedef struct {
    uint mcu, in_mcu, in_interval;
} PlaneCursor;

typedef struct {
    __global JpegBlock *first;
    uint plane_blocks_in_mcu, blocks_in_mcu, blocks_in_interval;
} PlaneOrder;

ALWAYS_INLINE PlaneCursor plane_seek(PlaneOrder order, uint number) {
    PlaneCursor cursor = {number / order.plane_blocks_in_mcu, number % order.plane_blocks_in_mcu,
                          number % order.blocks_in_interval};
    return cursor;
}

ALWAYS_INLINE __global JpegBlock *plane_next(PlaneOrder order, PlaneCursor *cursor) {
    __global JpegBlock *block = order.first + cursor->mcu * order.blocks_in_mcu + cursor->in_mcu;
    if (++cursor->in_mcu == order.plane_blocks_in_mcu) {
        cursor->in_mcu = 0;
        cursor->mcu++;
    }
    if (++cursor->in_interval == order.blocks_in_interval)
        cursor->in_interval = 0;
    return block;
}

// Blocks are fetched several at a time, or a large photo would wait for each in turn.
enum { BLOCKS_AT_A_TIME = 8 };

typedef struct {
    __global uint2 *place;
    uint2 block;
    bool starts_interval;
} FetchedBlock;

// Those past `count` get no block.
ALWAYS_INLINE void plane_fetch(PlaneOrder order, PlaneCursor *cursor, uint count,
                               FetchedBlock *fetched) {
    UNROLLED for (uint i = 0; i < BLOCKS_AT_A_TIME; i++) {
        fetched[i].starts_interval = !cursor->in_interval;
        fetched[i].place = i < count ? (__global uint2 *)plane_next(order, cursor) : 0;
        fetched[i].block = i < count ? *fetched[i].place : (uint2)0;
    }
}

// One group for each plane adds up its DC differences, which start afresh in each interval.
KERNEL(GROUP_SIZE) jpeg_dc(LAUNCH_ARGUMENTS) {
    OPEN_TASK(JpegTask);
    __local uint sums[GROUP_SIZE];
    __global JpegStatus *status = (__global JpegStatus *)(arena + work.target);
    __global const JpegPlane *plane = &task->planes[work.tile];
    uint in_mcu = plane->across * plane->down,
         table = task->dc_tables >> 2 * plane->first_in_mcu & 3;
    __global const ushort *lookup =
        (__global const ushort *)(base + task->lookups) + table * LOOKUP_ENTRIES;
    PlaneOrder order = {(__global JpegBlock *)(base + task->blocks) + plane->first_in_mcu, in_mcu,
                        task->blocks_in_mcu, task->mcus_in_interval * in_mcu};
    uint count = status->broken_scan ? 0 : task->needed_mcus * in_mcu;
    uint share = count / GROUP_SIZE + 1, id = get_local_id(0);
    uint first = min(id * share, count), end = min(first + share, count), total = 0;

    PlaneCursor cursor = plane_seek(order, first);
    FetchedBlock fetched[BLOCKS_AT_A_TIME];
    for (uint at = first; at < end; at += BLOCKS_AT_A_TIME) {
        plane_fetch(order, &cursor, end - at, fetched);
        UNROLLED for (uint i = 0; i < BLOCKS_AT_A_TIME; i++) if (at + i < end) {
            uint2 found = fetched[i].block;
            uint entry = complete_entry(lookup[lookup_index(found.y)], task, table, found.y);
            total = (fetched[i].starts_interval ? 0 : total) + entry_value(entry, found.y);
            *fetched[i].place = (uint2)(found.x + entry_bits(entry), total);
        }
    }
    sum_prefixes(sums, total);

    cursor = plane_seek(order, first);
    uint carried = sum_between(sums, (first - cursor.in_interval) / share, id);
    bool out_of_range = false;
    for (uint at = first; at < end; at += BLOCKS_AT_A_TIME) {
        plane_fetch(order, &cursor, end - at, fetched);
        UNROLLED for (uint i = 0; i < BLOCKS_AT_A_TIME; i++) if (at + i < end) {
            carried = fetched[i].starts_interval ? 0 : carried;
            fetched[i].block.y += carried;
            out_of_range |= abs((int)fetched[i].block.y) > SHRT_MAX;
            *fetched[i].place = fetched[i].block;
        }
    }
    if (out_of_range)
        atomic_or(&status->out_of_range, 1);
}
