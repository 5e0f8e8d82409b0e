// Spreads a job over worker threads and the device, and hands its rows back in order.
#pragma once

#include "pipeline/accelerator.h"
#include "pipeline/chunk.h"
#include "pipeline/job.h"

// Both are called on the thread that called scheduler_run.
typedef struct {
    // The row is good or bad, and lasts until the call returns. Failure stops the run.
    bool (*take_row)(void *context, size_t index, const Row *row, Error *error);
    void (*tick)(void *context); // at least a few times a second
    void *context;
} RowConsumer;

bool scheduler_run(const Job *job, Accelerator *accelerator, RowConsumer consumer,
                   double seconds[HOST_STAGE_COUNT], Error *error);
