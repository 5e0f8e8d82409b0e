#include "ops/random.h"

#include <Random123/philox.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

uint64_t random_op_key(const char *name, unsigned occurrence) {
    return XXH64(name, strlen(name), occurrence);
}

Random random_start(SampleKey sample, uint64_t op_key) {
    return (Random){.sample = sample, .op_key = op_key};
}

static uint64_t next_bits(Random *random) {
    if (random->drawn % 4 == 0) {
        SampleKey sample = random->sample;
        philox4x64_ctr_t counter = {
            {sample.index, sample.epoch, random->op_key, random->drawn / 4}};
        philox4x64_key_t key = {{sample.seed, sample.view}};
        philox4x64_ctr_t block = philox4x64(counter, key);
        memcpy(random->block, block.v, sizeof random->block);
    }
    return random->block[random->drawn++ % 4];
}

double random_uniform(Random *random, double low, double high) {
    return low + (high - low) * ((double)(next_bits(random) >> 11) * 0x1p-53);
}

int32_t random_integer(Random *random, int32_t low, int32_t high) {
    return low + (int32_t)floor(random_uniform(random, 0, (double)high - low + 1));
}
