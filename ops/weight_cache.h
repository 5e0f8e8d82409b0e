// Resampling tables that any thread has made, since a dataset's pictures repeat a few hundred
// lengths. Entries stay for good, and once a few megabytes are taken no more are added.
#pragma once

#include "ops/resample.h"

// All that a table depends on, apart from where its window lies.
typedef struct {
    int32_t filter, mirrored;
    int32_t input_length, output_length;
    int32_t first_output, output_count;
} WeightKey;

typedef struct {
    WeightKey key;
    int32_t first_input, input_count, taps;
    int32_t table[];
} CachedWeights;

// NULL if there are none.
const CachedWeights *weight_cache_find(WeightKey key);

// An entry to fill in and then publish, or NULL if there is no room.
CachedWeights *weight_cache_reserve(size_t table_bytes);
void weight_cache_publish(const CachedWeights *weights);
