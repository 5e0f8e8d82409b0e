#include "ops/builtin/builtin.h"

#include <math.h>

enum { TOP, LEFT, HEIGHT, WIDTH };

static const Param CROP_PARAMS[] = {
    [TOP] = {"top", "The first row.", OFFSET_LIMITS, .required = true},
    [LEFT] = {"left", "The first column.", OFFSET_LIMITS, .required = true},
    [HEIGHT] = {"height", "Rows to keep.", SIDE_LIMITS, .required = true},
    [WIDTH] = {"width", "Columns to keep.", SIDE_LIMITS, .required = true},
    {0},
};

Op crop_op(Rect rect) {
    return (Op){&CROP_OP,
                {[TOP] = value_of_number(rect.y),
                 [LEFT] = value_of_number(rect.x),
                 [HEIGHT] = value_of_number(rect.height),
                 [WIDTH] = value_of_number(rect.width)}};
}

static bool lower_crop(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    const Value *values = op->values;
    Rect window = {value_integer(values[LEFT]), value_integer(values[TOP]),
                   value_integer(values[WIDTH]), value_integer(values[HEIGHT])};
    lower_window(lowering, window, BORDER_CONSTANT, 0);
    return true;
}

const OpType CROP_OP = {"crop", "Keeps a rectangle. Any part of it outside the picture is black.",
                        CROP_PARAMS, .lower = lower_crop};

enum { ROUND = AFTER_SIZE };
enum { ROUND_EVEN, ROUND_DOWN };

static const Param CENTER_CROP_PARAMS[] = {
    SIZE_PARAMS("One number is a square."),
    [ROUND] = {"round", "Where an odd margin goes: even is torchvision, down is Hugging Face.",
               "\"even\"", WORDS("even", "down"), .kind = PARAM_CHOICE},
    {0},
};

static int32_t centred_offset(int32_t length, int32_t kept, int rounding) {
    double half = (length - kept) / 2.0;
    if (rounding == ROUND_DOWN)
        return (int32_t)floor(half);
    return (int32_t)(half < 0 ? ceil(half) : nearbyint(half)); // odd padding goes to the far side
}

static bool lower_center_crop(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Size size = size_read(op);
    int rounding = op->values[ROUND].choice;
    Rect window = {centred_offset(lowering->size.width, size.width, rounding),
                   centred_offset(lowering->size.height, size.height, rounding), size.width,
                   size.height};
    lower_window(lowering, window, BORDER_CONSTANT, 0);
    return true;
}

const OpType CENTER_CROP_OP = {"center_crop",
                               "Keeps the middle. A smaller picture is padded with black.",
                               CENTER_CROP_PARAMS, .check = size_check, .lower = lower_center_crop};
