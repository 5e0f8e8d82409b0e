// The ops themselves, and the pieces that they share.
#pragma once

#include "ops/op.h"

extern const OpType RESIZE_OP, CROP_OP, CENTER_CROP_OP, FLIP_OP, RANDOM_RESIZED_CROP_OP,
    NORMALIZE_OP;

// For the expansions of random ops.
Op crop_op(Rect rect);
Op resize_op(Size size, Filter filter);

#define SIDE_LIMITS .whole = true, .min = 1, .max = PARAM_MAX_SIDE

// An op that takes a size starts its table with SIZE_PARAMS.
enum { SIZE, SIZE_AS_WIDTH, SIZE_AS_HEIGHT, AFTER_SIZE };

#define SIZE_PARAMS(size_help)                                                                     \
    [SIZE] = {"size", size_help, .kind = PARAM_SIZE, SIDE_LIMITS},                                 \
    [SIZE_AS_WIDTH] = {"width", "With height, stands in for size.", SIDE_LIMITS},                  \
    [SIZE_AS_HEIGHT] = {"height", "With width, stands in for size.", SIDE_LIMITS}

#define FILTER_PARAM                                                                               \
    {"filter", "Pillow's filter of that name.", "\"bilinear\"", FILTER_NAMES, .kind = PARAM_CHOICE}

// A `check` that wants either `size`, or both `width` and `height`.
bool size_check(const Op *op, OpContext *context, Error *error);

// One number is a square.
Size size_read(const Op *op);
