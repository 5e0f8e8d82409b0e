// Sizes, rectangles and pictures. This file is both C11 and OpenCL C.
#ifndef GPUPREP_GEOMETRY_H
#define GPUPREP_GEOMETRY_H

#ifdef __OPENCL_VERSION__
#pragma OPENCL FP_CONTRACT OFF // this file comes first in the program
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define ON_DEVICE __global // marks pointers into the memory that a kernel was given
#define UNROLLED _Pragma("unroll")
#else
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define ON_DEVICE
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// For loops that are specialised by a constant argument, and for what they call.
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// Red in the low byte, then green and blue; the top byte means nothing. A one-channel picture
// holds its value in all three.
typedef uint32_t Pixel;

typedef struct {
    int32_t x, y;
} Point;

typedef struct {
    int32_t width, height;
} Size;

typedef struct {
    int32_t x, y, width, height;
} Rect;

static inline Pixel pixel_of(uint32_t red, uint32_t green, uint32_t blue) {
    return red | green << 8 | blue << 16;
}

static inline int32_t pixel_channel(Pixel pixel, int channel) {
    return (int32_t)(pixel >> 8 * channel & 255);
}

static inline int32_t min_int(int32_t a, int32_t b) {
    return a < b ? a : b;
}

static inline int32_t max_int(int32_t a, int32_t b) {
    return a > b ? a : b;
}

static inline int32_t clamp_int(int32_t value, int32_t low, int32_t high) {
    return min_int(max_int(value, low), high);
}

static inline bool rect_holds(Rect rect, Point point) {
    return point.x >= rect.x && point.x < rect.x + rect.width && point.y >= rect.y &&
           point.y < rect.y + rect.height;
}

#ifndef __OPENCL_VERSION__

static inline Rect rect_of(Size size) {
    return (Rect){0, 0, size.width, size.height};
}

static inline bool size_equals(Size a, Size b) {
    return a.width == b.width && a.height == b.height;
}

static inline uint64_t rect_area(Rect rect) {
    return (uint64_t)rect.width * (uint64_t)rect.height;
}

static inline bool rect_covers(Rect outer, Rect inner) {
    return rect_holds(outer, (Point){inner.x, inner.y}) &&
           rect_holds(outer, (Point){inner.x + inner.width - 1, inner.y + inner.height - 1});
}

// The part of `rect` inside `bounds`; where they do not meet, the nearest edge of `bounds`.
static inline Rect rect_confine(Rect rect, Rect bounds) {
    int32_t last_x = bounds.x + bounds.width - 1, last_y = bounds.y + bounds.height - 1;
    int32_t x = clamp_int(rect.x, bounds.x, last_x), y = clamp_int(rect.y, bounds.y, last_y);
    return (Rect){x, y, clamp_int(rect.x + rect.width - 1, x, last_x) - x + 1,
                  clamp_int(rect.y + rect.height - 1, y, last_y) - y + 1};
}

// Readable pixels that follow a picture, so that vector loops need no ragged ends.
enum { PICTURE_SLACK = 16 };

// The stored part of a picture, addressed in the coordinates of the whole.
typedef struct {
    Pixel *pixels; // at the top left corner of `region`
    size_t pitch;  // in pixels
    Rect region;
} Picture;

static inline Pixel *picture_at(const Picture *picture, int32_t x, int32_t y) {
    return picture->pixels + (size_t)(y - picture->region.y) * picture->pitch +
           (size_t)(x - picture->region.x);
}

#endif
#endif
