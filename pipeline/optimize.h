// Rewrites of a plan that save work and change no byte of its result.
#pragma once

#include "ops/plan.h"

// Folds crops, flips and orientation into the addressing of other steps. Optional.
void plan_fuse(Plan *plan);

// Sets each step's region, and the source's, to what the result depends on. Executors need this.
// Fails if a picture that must be computed has more than `max_pixels`.
bool plan_narrow(Plan *plan, uint64_t max_pixels, Error *error);
