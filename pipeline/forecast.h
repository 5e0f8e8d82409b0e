// What can be said of a spec before any image is read. It is found by planning imagined pictures of
// many sizes with many draws, so no op has to describe its sizes a second time.
#pragma once

#include "pipeline/spec.h"

typedef struct {
    bool fixed_size; // every trial that planned gave `size`
    Size size;
} Forecast;

// Refuses a spec whose pictures are too large whatever the image.
bool spec_forecast(const Spec *spec, uint64_t max_pixels, Forecast *forecast, Error *error);
