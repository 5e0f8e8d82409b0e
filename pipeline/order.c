#include "pipeline/order.h"

#include "base/util.h"

#include <xxhash.h>

// Narrower halves would favour some orders of a tiny dataset.
enum { ROUNDS = 8, NARROWEST_HALF = 3 };

// Every shard gets the batch count of the largest or, for full batches, of the smallest.
static void cut_into_batches(Order *order) {
    size_t size = order->options.batch_size;
    Shard shard = order->options.shard;
    size_t share = order->listed / shard.count + (shard.index < order->listed % shard.count);
    order->batches = order->options.drop_last
                         ? order->listed / shard.count / size
                         : divide_up(divide_up(order->listed, shard.count), size);
    order->turns = order->images = MIN(share, order->batches * size);
    order->left_over = share - order->images;
    if (!order->batches)
        return;
    order->last_batch_start = (order->batches - 1) * size;
    if (order->last_batch_start < order->images)
        return;
    if (order->images && size > 1)
        order->last_batch_start -= size / 2;
    else
        order->turns++;
}

Order order_make(OrderOptions options, uint64_t seed, uint64_t first_epoch, size_t listed) {
    options.batch_size = options.batch_size ? options.batch_size : DEFAULT_BATCH_SIZE;
    options.epochs = MAX(options.epochs, 1);
    options.shard.count = MAX(options.shard.count, 1);
    Order order = {options, seed, first_epoch, .listed = listed};
    cut_into_batches(&order);
    order.batch_rows = MIN(options.batch_size, order.turns);
    if (order.batches) {
        order.first = order_batch_start(&order, options.start_batch);
        order.end = options.epochs == ENDLESS ? SIZE_MAX : options.epochs * order.turns;
    }
    return order;
}

// A Feistel network permutes a range of 4^n numbers. Applying it again until the result is an
// index permutes the listing, with no table to hold or to wait for.
static size_t shuffle(const Order *order, uint64_t epoch, uint64_t value) {
    int half = NARROWEST_HALF;
    while ((uint64_t)1 << 2 * half < order->listed)
        half++;
    uint64_t mask = ((uint64_t)1 << half) - 1;
    do {
        for (uint64_t round = 0; round < ROUNDS; round++) {
            uint64_t words[] = {epoch, round, value & mask};
            uint64_t mixed = XXH64(words, sizeof words, order->seed);
            value = (value & mask) << half | ((value >> half ^ mixed) & mask);
        }
    } while (value >= order->listed);
    return value;
}

size_t order_batch_start(const Order *order, size_t batch_number) {
    size_t batch = batch_number % order->batches;
    return batch_number / order->batches * order->turns +
           MIN(batch * order->options.batch_size, order->last_batch_start);
}

Sample order_sample(const Order *order, size_t number) {
    size_t epochs = number / order->turns, turn = number % order->turns;
    Sample sample = {.epoch = order->first_epoch + epochs,
                     .batch = turn >= order->last_batch_start ? order->batches - 1
                                                              : turn / order->options.batch_size,
                     .is_filler = turn == order->images,
                     .number = number};
    sample.batch_number = epochs * order->batches + sample.batch;
    sample.place = number - order_batch_start(order, sample.batch_number);
    sample.ends_batch = number + 1 == order_batch_start(order, sample.batch_number + 1);
    if (sample.is_filler)
        return sample;
    sample.index = turn * order->options.shard.count + order->options.shard.index;
    if (order->options.shuffle)
        sample.index = shuffle(order, sample.epoch, sample.index);
    if (order->chosen)
        sample.index = order->chosen[sample.index];
    return sample;
}
