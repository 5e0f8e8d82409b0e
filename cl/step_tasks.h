// Describes a plan's steps to the kernels.
#pragma once

#include "cl/batch.h"

// An upper bound. Adds their work-groups to `*tiles`.
size_t steps_staging_bytes(const Plan *plan, size_t *tiles);

// Completes the image in the batch. `picture` is its decoded source.
void steps_stage(ClBatch *batch, const ClImage *image, DevicePicture picture, uint8_t *destination);
