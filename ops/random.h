// Counter-based random numbers: a draw depends on its coordinates and on nothing drawn elsewhere.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t seed, view, epoch, index;
} SampleKey;

// The draws of one op for one sample.
typedef struct {
    SampleKey sample;
    uint64_t op_key;
    uint64_t drawn;
    uint64_t block[4];
} Random;

// Identifies an op by its name and by how many ops of that name precede it.
uint64_t random_op_key(const char *name, unsigned occurrence);

Random random_start(SampleKey sample, uint64_t op_key);
double random_uniform(Random *random, double low, double high);    // high is excluded
int32_t random_integer(Random *random, int32_t low, int32_t high); // high is included
