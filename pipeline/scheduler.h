// Spreads a job over worker threads and the device, and hands its rows back in order.
#pragma once

#include "pipeline/accelerator.h"
#include "pipeline/chunk.h"

// Both are called on the thread that called scheduler_run, and failure stops the run.
typedef struct {
    // The row is good, bad or absent, and lasts until the call returns.
    bool (*take_row)(void *context, const Row *row, Error *error);
    // Called first, and at least a few times a second. It sets the number of the first sample that
    // may not be started yet. While `idle`, nothing else can happen, so it should wait.
    bool (*tick)(void *context, bool idle, size_t *end, Error *error);
    void *context;
} RowConsumer;

bool scheduler_run(const Job *job, Accelerator *accelerator, RowConsumer consumer,
                   double seconds[HOST_STAGE_COUNT], Error *error);
