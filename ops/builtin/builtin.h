// The ops themselves, and the pieces that they share.
#pragma once

#include "ops/op.h"

// In the order of the reference. A new op is added here.
// clang-format off
#define BUILTIN_OPS(X) \
    X(RESIZE) X(CROP) X(CENTER_CROP) X(PAD) X(LETTERBOX) X(FLIP) X(ROTATE) X(AFFINE) \
    X(BRIGHTNESS) X(CONTRAST) X(SATURATION) X(SHARPNESS) X(HUE) X(GAMMA) X(GRAYSCALE) \
    X(INVERT) X(AUTOCONTRAST) X(EQUALIZE) X(POSTERIZE) X(SOLARIZE) X(CONVERT) X(COLOR_MATRIX) \
    X(GAUSSIAN_BLUR) X(CONVOLVE) X(NOISE) \
    X(RANDOM_RESIZED_CROP) X(RANDOM_CROP) X(COLOR_JITTER) X(RANDOM_ERASE) X(RAND_AUGMENT) \
    X(TRIVIAL_AUGMENT) X(ONE_OF) \
    X(NORMALIZE) X(STANDARDIZE) X(ERASE)
// clang-format on

#define DECLARE_OP(name) extern const OpType name##_OP;
BUILTIN_OPS(DECLARE_OP)

// For the expansions of random ops. A `fill` may be absent.
Op crop_op(Rect rect);
Op resize_op(Size size, Filter filter);
Op pad_op(const int32_t sides[4], Value fill, Value border); // left, top, right, bottom
Op rotate_op(double angle, Value filter, Value fill);
Op shear_op(double degrees_x, double degrees_y, Value filter,
            Value fill); // about the top left corner
Op translate_op(double share_x, double share_y, Value filter, Value fill);

// For an op whose first parameter is all that it needs.
static inline Op op_with(const OpType *type, double number) {
    return (Op){type, {value_of_number(number)}};
}

extern const Param NO_PARAMS[];
extern const char *const WARP_FILTER_NAMES[];

#define SIDE_LIMITS .whole = true, .min = 1, .max = PARAM_MAX_SIDE
#define OFFSET_LIMITS .whole = true, .min = -PARAM_MAX_SIDE, .max = PARAM_MAX_SIDE

// An op that takes a size starts its table with SIZE_PARAMS.
enum { SIZE, SIZE_AS_WIDTH, SIZE_AS_HEIGHT, AFTER_SIZE };

#define SIZE_PARAMS(size_help)                                                                     \
    [SIZE] = {"size", size_help, .kind = PARAM_SIZE, SIDE_LIMITS},                                 \
    [SIZE_AS_WIDTH] = {"width", "With height, stands in for size.", SIDE_LIMITS},                  \
    [SIZE_AS_HEIGHT] = {"height", "With width, stands in for size.", SIDE_LIMITS}

#define FILTER_PARAM                                                                               \
    {"filter", "Pillow's filter of that name.", "\"bilinear\"", FILTER_NAMES, .kind = PARAM_CHOICE}
#define WARP_FILTER_PARAM                                                                          \
    {"filter", "Bilinear and bicubic are within 1 level of Pillow.", "\"nearest\"",                \
     WARP_FILTER_NAMES, .kind = PARAM_CHOICE}
#define FILL_PARAM                                                                                 \
    {"fill",                                                                                       \
     "For new pixels: by default 0, or after normalize the mean colour.",                          \
     .kind = PARAM_CHANNELS,                                                                       \
     .whole = true,                                                                                \
     .min = 0,                                                                                     \
     .max = 255}
#define FACTOR_PARAM(help) {"factor", help, .min = 0, .max = 1000, .required = true}
#define SEED_PARAM                                                                                 \
    {"seed",                                                                                       \
     "Fixes the values; drawn for each sample if absent.",                                         \
     .kind = PARAM_CONSTANT,                                                                       \
     .whole = true,                                                                                \
     .min = 0,                                                                                     \
     .max = UINT32_MAX}
#define PADDING_PARAM(is_required)                                                                 \
    {"padding", "All sides, [left and right, top and bottom] or [left, top, right, bottom].",      \
     .kind = PARAM_SIDES, OFFSET_LIMITS, .required = (is_required)}
#define BORDER_PARAM(name)                                                                         \
    {name, "As in numpy.pad.", "\"constant\"", BORDER_NAMES, .kind = PARAM_CHOICE}
#define RATIO_PARAM(help, preset)                                                                  \
    {"ratio", help, preset, .kind = PARAM_INTERVAL, .above_min = true, .min = 0, .max = 1000}

// A `check` that wants either `size`, or both `width` and `height`.
bool size_check(Op *op, OpContext *context, Error *error);

// One number is a square.
Size size_read(const Op *op);
void padding_read(Value padding, int32_t sides[4]);
Pixel fill_read(Value fill, const Lowering *lowering);
Value seed_draw(Value seed, Random *random);

// A rectangle's sides, for a share of the area from `scale` and a ratio drawn on a log scale:
// `sides[0] / sides[1]` is that ratio.
void sides_draw(Size size, Value scale, Value ratio, Random *random, double sides[2]);
Rect place_draw(Size size, Size kept, Random *random);

// For a `check`: ops that mix channels would leave a per-channel normalize with no clear meaning.
bool refuse_after_normalize(const Op *op, const OpContext *context, Error *error);
