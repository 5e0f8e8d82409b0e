// Which image each turn of a run gets: shuffling, sharding, batches and epochs. Any turn can be
// looked up directly, and none depends on which files are bad.
#pragma once

#include "io/sample.h"
#include "pipeline/shard.h"

enum { DEFAULT_BATCH_SIZE = 256 };
#define ENDLESS UINT64_MAX

// Zero means the default.
typedef struct {
    uint64_t batch_size, epochs, start_batch;
    Shard shard;
    bool shuffle, drop_last;
} OrderOptions;

typedef struct {
    OrderOptions options; // with the defaults filled in
    uint64_t seed, first_epoch;
    size_t listed;
    const size_t *chosen; // if not NULL, the indices that stand for 0 to `listed` - 1
    // In each epoch, for this shard:
    size_t images, left_over, turns, batches, last_batch_start;
    size_t batch_rows; // in the largest batch
    size_t first, end; // the numbers of the run's samples
} Order;

Order order_make(OrderOptions options, uint64_t seed, uint64_t first_epoch, size_t listed);

// `batches` must not be 0.
Sample order_sample(const Order *order, size_t number);
size_t order_batch_start(const Order *order, size_t batch_number);
