// What the plain loops share.
#pragma once

#include "base/util.h"
#include "fallback/loops.h"
#include "ops/op.h"

#include <string.h>

// The loop's output never overlaps what it reads.
#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

#define FOR_EACH_ROW(y, picture)                                                                   \
    for (int32_t y = (picture)->region.y; (y) < (picture)->region.y + (picture)->region.height;    \
         (y)++)

static inline Pixel *row_of(const Picture *picture, int32_t y) {
    return picture_at(picture, picture->region.x, y);
}

static inline Source source_of(const Picture *picture) {
    return (Source){picture->pixels, (int32_t)picture->pitch, picture->region};
}

// Whole vectors, so that the loop needs no ragged end.
ALWAYS_INLINE int32_t padded_width(const Picture *picture) {
    return (picture->region.width + 7) & ~7;
}
