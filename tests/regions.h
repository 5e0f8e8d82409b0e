// Parts of a picture to decode, for the unit tests and the fuzz targets.
#pragma once

#include "base/geometry.h"
#include "ops/random.h"

// The whole picture one time in `whole_one_in`.
static inline Rect random_region(Size size, int32_t whole_one_in, Random *random) {
    if (random_integer(random, 1, whole_one_in) == 1)
        return rect_of(size);
    Rect region = {.x = random_integer(random, 0, size.width - 1)};
    region.y = random_integer(random, 0, size.height - 1);
    region.width = random_integer(random, 1, size.width - region.x);
    region.height = random_integer(random, 1, size.height - region.y);
    return region;
}
