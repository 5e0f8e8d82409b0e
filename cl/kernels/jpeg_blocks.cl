// From a block's bits to its 64 samples, one work-item for each block that is needed.
// Coefficients never leave local memory.

// The 13-bit fixed-point Loeffler transform, whose result libjpeg calls "islow".
ALWAYS_INLINE void inverse_dct(int *values, const int stride, const int shift, const int bias) {
    int in[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        in[i] = values[i * stride];
    int rounding = (1 << (shift - 1)) + (bias << shift);
    int sum = (in[0] + in[4]) * 8192 + rounding, difference = (in[0] - in[4]) * 8192 + rounding;
    int outer = in[2] * 10703 + in[6] * 4433, inner = in[2] * 4433 - in[6] * 10704;
    int even[4] = {sum + outer, difference + inner, difference - inner, sum - outer};
    int odd[4] = {in[1] * 11363 + in[3] * 9633 + in[5] * 6437 + in[7] * 2260,
                  in[1] * 9633 - in[3] * 2259 - in[5] * 11362 - in[7] * 6436,
                  in[1] * 6437 - in[3] * 11362 + in[5] * 2261 + in[7] * 9633,
                  in[1] * 2260 - in[3] * 6436 + in[5] * 9633 - in[7] * 11363};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        values[i * stride] = (even[i] + odd[i]) >> shift;
        values[(7 - i) * stride] = (even[i] - odd[i]) >> shift;
    }
}

// libjpeg's C and vector transforms agree with exact arithmetic only for samples that overshoot by
// less than this. The cap on a block's energy, twice what any picture gives, rules out overflow.
enum { MAX_OVERSHOOT = 384, MAX_ENERGY = 1 << 23, MAX_COEFFICIENT = 4096 };

ALWAYS_INLINE uint pack_samples(const int *samples, uint *overshoots) {
    uint packed = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        *overshoots |= samples[i] + MAX_OVERSHOOT;
        packed |= (uint)clamp(samples[i], 0, 255) << 8 * i;
    }
    return packed;
}

ALWAYS_INLINE uint block_number(__global const JpegTask *task, __global const JpegPlane *plane,
                                uint x, uint y) {
    uint mcu = y / plane->down * task->mcus_across + x / plane->across;
    return mcu * task->blocks_in_mcu + plane->first_in_mcu + y % plane->down * plane->across +
           x % plane->across;
}

ALWAYS_INLINE __global uint2 *block_samples(__global uchar *base, __global const JpegPlane *plane,
                                            Rect blocks, uint x, uint y) {
    return (__global uint2 *)(base + plane->samples) + (size_t)y * 8 * blocks.width + x;
}

KERNEL(BLOCK_GROUP_SIZE) jpeg_blocks(LAUNCH_ARGUMENTS) {
    OPEN_TASK(JpegTask);
    __local uint4 lookup[LOOKUP_QUADS];
    __local uint dequantise[64];
    // Pair by pair, so that each work-item keeps to one bank of local memory.
    __local short2 coefficients[32][BLOCK_GROUP_SIZE];
    __global JpegStatus *status = (__global JpegStatus *)(arena + work.target);
    __global const JpegPlane *plane = task->planes + (work.tile >= task->planes[1].first_tile) +
                                      (work.tile >= task->planes[2].first_tile);
    uint id = get_local_id(0), table = task->ac_tables >> 2 * plane->first_in_mcu & 3;
    load_lookups(lookup, base + task->lookups, table, 1);
    if (id < 64) {
        uint natural = plane->dequantise[id] & 63;
        dequantise[id] = (plane->dequantise[id] & 0xFFFF0000) |
                         (natural / 2 * 2 * BLOCK_GROUP_SIZE + natural % 2);
    }
#pragma unroll
    for (int pair = 0; pair < 32; pair++)
        coefficients[pair][id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    Rect blocks = plane->blocks;
    uint number = (work.tile - plane->first_tile) * BLOCK_GROUP_SIZE + id;
    uint x = number % blocks.width, y = number / blocks.width;
    if (y >= blocks.height)
        return;
    if (status->broken_scan) { // the result is void, but later kernels still read the samples
        for (int row = 0; row < 8; row++)
            block_samples(base, plane, blocks, x, y)[row * blocks.width] = 0;
        return;
    }
    uint2 block = ((__global const uint2 *)(base + task->blocks))[block_number(
        task, plane, blocks.x + x, blocks.y + y)];
    __global const uint *stream = (__global const uint *)(base + task->stream);

    uint bit = block.x, energy = 0;
    int value = (short)block.y;
    for (uint position = 0; position < 64;) {
        uint rule = dequantise[position];
        value = clamp(value * (int)(rule >> 16), -MAX_COEFFICIENT, MAX_COEFFICIENT);
        energy += value * value;
        ((__local short *)&coefficients[0][id])[rule & 0xFFFF] = value;

        // After coefficient 63 this reads a code too many, which ends the loop unused.
        uint bits =
            bits_at(from_big_endian(stream[bit / 32]), from_big_endian(stream[bit / 32 + 1]), bit);
        uint entry =
            complete_entry(((__local const ushort *)lookup)[lookup_index(bits)], task, table, bits);
        value = entry_value(entry, bits);
        bit += entry_bits(entry);
        position += entry_advance(entry);
    }

    int samples[64];
#pragma unroll
    for (int pair = 0; pair < 32; pair++) {
        short2 both = coefficients[pair][id];
        samples[2 * pair] = both.x;
        samples[2 * pair + 1] = both.y;
    }
#pragma unroll
    for (int column = 0; column < 8; column++)
        inverse_dct(samples + column, 8, 11, 0);
    __global uint2 *out = block_samples(base, plane, blocks, x, y);
    uint overshoots = 0;
#pragma unroll
    for (int row = 0; row < 8; row++) {
        inverse_dct(samples + 8 * row, 1, 18, 128);
        out[row * blocks.width] = (uint2)(pack_samples(samples + 8 * row, &overshoots),
                                          pack_samples(samples + 8 * row + 4, &overshoots));
    }
    if (energy > MAX_ENERGY || overshoots >= 256 + 2 * MAX_OVERSHOOT)
        atomic_or(&status->out_of_range, 1);
}
