// Runs batches on a device. Each lane has a thread that gathers the waiting batches into one
// launch, so launches grow when the device is the bottleneck and stay prompt when it is not.
#pragma once

#include "cl/lane.h"

enum { MAX_LANES = 4 };

typedef struct ClEngine ClEngine;

typedef struct {
    size_t device_memory; // 0 for the default
    bool timed;
} ClEngineOptions;

typedef struct {
    size_t launches;
    PoolStats arenas;
    double seconds[DEVICE_STAGE_COUNT];
} ClEngineStats;

ClEngine *cl_engine_start(const ClDevice *device, ClEngineOptions options, Error *error);

// Accepts NULL. No batch may be pending, and no pool may still have its pinned memory.
void cl_engine_stop(ClEngine *engine);

ClContext *cl_engine_context(ClEngine *engine);

// A batch with several images must stay within this many device bytes.
size_t cl_engine_batch_limit(const ClEngine *engine);

// Whether the device could hold this image at all.
bool cl_engine_can_hold(const ClEngine *engine, const ClImage *image);

// Thread-safe. The batch's `on_done` follows in any case.
void cl_engine_submit(ClEngine *engine, ClBatch *batch);

// Thread-safe. Nothing is launched for that long, so that batches gather into fewer launches.
void cl_engine_hold(ClEngine *engine, double seconds);

// While this is set, batches that have not been launched fail at once.
void cl_engine_set_cancelled(ClEngine *engine, bool cancelled);

// While no batch is pending.
ClEngineStats cl_engine_stats(ClEngine *engine);
