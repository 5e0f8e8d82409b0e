// Making remaps, and asking where they reach.
#pragma once

#include "ops/arithmetic/neighbours.h"

extern const char *const BORDER_NAMES[]; // by constant, and NULL-terminated

// EXIF's names for the eight ways to turn a picture: what showing it upright takes.
enum {
    TURN_NONE = 1,
    TURN_MIRROR,
    TURN_180,
    TURN_FLIP,
    TURN_TRANSPOSE,
    TURN_CLOCKWISE,
    TURN_TRANSVERSE,
    TURN_ANTICLOCKWISE
};

// Shows a picture of this size as it is.
Remap remap_identity(Size size);

// Shows all of a picture of this size, turned so that the source moves in these directions.
Remap remap_facing(Point right, Point below, Size size);

// `*size` becomes the size of the result.
Remap remap_turning(int turn, Size *size);

// The source pixels of a rectangle of the output, whether visible or not.
Rect remap_source_rect(Remap remap, Rect output);

// The visible pixels that it reads; at least one.
Rect remap_input(Remap remap, Rect output);

bool remap_pads(Remap remap, Rect output);
