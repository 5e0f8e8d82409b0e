// One turn in a run's order.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t index; // in the listing
    uint64_t epoch;
    size_t batch, place; // within the epoch; within the batch
    bool ends_batch;
    bool is_filler; // it has no image, and only gives an empty batch its turn
    bool repeats;   // its image stands in for one that is missing
    // These two count on from the start of the first epoch.
    size_t number, batch_number;
} Sample;
