// The order of the double operations decides which pixel is nearest, so it is that of Pillow for
// `rotate` and of torchvision for `affine`.
#include "ops/builtin/builtin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define ANGLE_LIMITS .min = -3600, .max = 3600
#define SHEAR_LIMITS .min = -89, .max = 89

static double radians(double degrees) {
    return degrees * (M_PI / 180);
}

static void lower_warp(Lowering *lowering, double matrix[2][3], Size size, Value filter,
                       Value fill) {
    static const Filter FILTERS[] = {FILTER_NEAREST, FILTER_BILINEAR, FILTER_BICUBIC};
    Warp warp = warp_of(matrix, lowering->size, size,
                        lowering->is_mask ? FILTER_NEAREST : FILTERS[filter.choice],
                        fill_read(fill, lowering));
    lower_step(lowering, (Step){.kind = STEP_WARP, .size = size, .warp = warp});
}

enum { ANGLE, EXPAND, ROTATE_FILL, ROTATE_FILTER };

static const Param ROTATE_PARAMS[] = {
    [ANGLE] = {"angle", "In degrees, anticlockwise.", ANGLE_LIMITS, .required = true},
    [EXPAND] = {"expand", "Grows the picture to hold its corners.", "false", .kind = PARAM_BOOLEAN},
    [ROTATE_FILL] = FILL_PARAM,
    [ROTATE_FILTER] = WARP_FILTER_PARAM,
    {0},
};

Op rotate_op(double angle, Value filter, Value fill) {
    return (Op){&ROTATE_OP,
                {[ANGLE] = value_of_number(angle), [ROTATE_FILL] = fill, [ROTATE_FILTER] = filter}};
}

// Python's round(value, 15), which goes through decimal digits.
static double round_15(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.15f", value);
    return strtod(digits, NULL);
}

static void move_origin(double matrix[2][3], double x, double y) {
    for (int axis = 0; axis < 2; axis++)
        matrix[axis][2] = matrix[axis][0] * x + matrix[axis][1] * y + matrix[axis][2];
}

static double extent(const double row[3], Size size) {
    WarpReach reach = warp_reach(row, rect_of(size));
    return ceil(reach.high) - floor(reach.low);
}

static bool lower_rotate(const Op *op, Lowering *lowering, Error *error) {
    static const int QUARTER_TURNS[] = {TURN_NONE, TURN_ANTICLOCKWISE, TURN_180, TURN_CLOCKWISE};
    Size size = lowering->size;
    bool expands = op->values[EXPAND].choice;
    double angle = fmod(value_number(op->values[ANGLE]), 360);
    angle = fmod(angle < 0 ? angle + 360 : angle, 360);
    if (fmod(angle, expands || size.width == size.height ? 90 : 180) == 0) {
        lower_turn(lowering, QUARTER_TURNS[(int)angle / 90]);
        return true;
    }
    double cosine = round_15(cos(-radians(angle))), sine = round_15(sin(-radians(angle)));
    double matrix[2][3] = {{cosine, sine, 0}, {-sine, cosine, 0}};
    move_origin(matrix, -size.width / 2.0, -size.height / 2.0);
    matrix[0][2] += size.width / 2.0;
    matrix[1][2] += size.height / 2.0;
    if (expands) {
        double width = extent(matrix[0], size), height = extent(matrix[1], size);
        if (!lowering_check_size(width, height, error))
            return false;
        move_origin(matrix, -(width - size.width) / 2, -(height - size.height) / 2);
        size = (Size){(int32_t)width, (int32_t)height};
    }
    lower_warp(lowering, matrix, size, op->values[ROTATE_FILTER], op->values[ROTATE_FILL]);
    return true;
}

const OpType ROTATE_OP = {"rotate", "Rotates about the centre.", ROTATE_PARAMS,
                          .lower = lower_rotate};

enum { SCALE = ANGLE + 1, TRANSLATE_X, TRANSLATE_Y, SHEAR_X, SHEAR_Y, CENTER, FILL, FILTER };

static const Param AFFINE_PARAMS[] = {
    [ANGLE] = {"angle", "In degrees, clockwise.", "0", ANGLE_LIMITS},
    [SCALE] = {"scale", "Above 1 enlarges.", "1", .min = 0.001, .max = 1000},
    [TRANSLATE_X] = {"translate_x", "To the right, as a share of the width; rounded to pixels.",
                     "0", .min = -100, .max = 100},
    [TRANSLATE_Y] = {"translate_y", "Downwards, as a share of the height; rounded to pixels.", "0",
                     .min = -100, .max = 100},
    [SHEAR_X] = {"shear_x", "In degrees.", "0", SHEAR_LIMITS},
    [SHEAR_Y] = {"shear_y", "In degrees.", "0", SHEAR_LIMITS},
    [CENTER] = {"center", "In pixels from the top left corner; by default the middle.",
                .kind = PARAM_POINT, .min = -PARAM_MAX_SIDE, .max = PARAM_MAX_SIDE},
    [FILL] = FILL_PARAM,
    [FILTER] = WARP_FILTER_PARAM,
    {0},
};

static Op affine_op(int along_x, double x, double y, Value filter, Value fill) {
    Op op = {&AFFINE_OP, {[SCALE] = value_of_number(1), [FILL] = fill, [FILTER] = filter}};
    op.values[along_x] = value_of_number(x);
    op.values[along_x + 1] = value_of_number(y);
    return op;
}

Op shear_op(double degrees_x, double degrees_y, Value filter, Value fill) {
    Op op = affine_op(SHEAR_X, degrees_x, degrees_y, filter, fill);
    op.values[CENTER] = (Value){.count = 2};
    return op;
}

Op translate_op(double share_x, double share_y, Value filter, Value fill) {
    return affine_op(TRANSLATE_X, share_x, share_y, filter, fill);
}

static bool lower_affine(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    const Value *values = op->values;
    Size size = lowering->size;
    double turn = radians(value_number(values[ANGLE])), scale = value_number(values[SCALE]);
    double slant = tan(radians(value_number(values[SHEAR_X]))),
           shear_y = radians(value_number(values[SHEAR_Y]));
    double a = cos(turn - shear_y) / cos(shear_y), c = sin(turn - shear_y) / cos(shear_y);
    double matrix[2][3] = {{(cos(turn) - c * slant) / scale, (a * slant + sin(turn)) / scale},
                           {-c / scale, a / scale}};
    double centre[2] = {size.width * 0.5, size.height * 0.5};
    for (int axis = 0; axis < values[CENTER].count; axis++)
        centre[axis] = values[CENTER].numbers[axis];
    double moved_x = centre[0] + nearbyint(value_number(values[TRANSLATE_X]) * size.width);
    double moved_y = centre[1] + nearbyint(value_number(values[TRANSLATE_Y]) * size.height);
    for (int axis = 0; axis < 2; axis++)
        matrix[axis][2] = centre[axis] - matrix[axis][0] * moved_x - matrix[axis][1] * moved_y;
    lower_warp(lowering, matrix, size, values[FILTER], values[FILL]);
    return true;
}

const OpType AFFINE_OP = {"affine",
                          "Rotates, scales, shears and moves the picture, keeping its size.",
                          AFFINE_PARAMS, .lower = lower_affine};
