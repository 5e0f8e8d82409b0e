// One command queue, and how a launch runs on it. Launches on different lanes overlap.
#pragma once

#include "cl/batch.h"
#include "cl/context.h"

// What the device spends its time on: each kernel, and these two.
enum { DEVICE_UPLOAD = KERNEL_COUNT, DEVICE_DOWNLOAD, DEVICE_STAGE_COUNT };

extern const char *const DEVICE_STAGE_NAMES[DEVICE_STAGE_COUNT];

typedef struct Lane Lane;

// Its arenas come from `arenas`, which lanes share.
Lane *lane_create(ClContext *context, Pool *arenas, bool timed, Error *error);
void lane_destroy(Lane *lane); // accepts NULL

// Runs a list of batches as one launch, and returns once the device has let go of their memory.
bool lane_run(Lane *lane, ClBatch *batches, Error *error);

// Adds the time of every launch so far, if the lane is timed.
void lane_add_seconds(const Lane *lane, double seconds[DEVICE_STAGE_COUNT]);
