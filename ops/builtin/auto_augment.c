// RandAugment and TrivialAugmentWide choose among the same fourteen changes, at other strengths.
#include "ops/builtin/builtin.h"

#include <math.h>

// Those that move pixels come first.
enum {
    IDENTITY,
    SHEAR_X,
    SHEAR_Y,
    TRANSLATE_X,
    TRANSLATE_Y,
    ROTATE,
    BRIGHTNESS,
    SATURATION,
    CONTRAST,
    SHARPNESS,
    POSTERIZE,
    SOLARIZE,
    AUTOCONTRAST,
    EQUALIZE
};

enum { BINS, FILTER, FILL, NUM_OPS, MAGNITUDE };

// What the last bin does.
typedef struct {
    double slope, pixels_x, pixels_y, degrees, factor, bits_lost;
} Extremes;

// As torch.linspace gives it: in single precision, and counted from the nearer end.
static double magnitude(double first, double last, int32_t bin, int32_t bins) {
    float step = ((float)last - (float)first) / (float)(bins - 1);
    return bin < bins / 2 ? fmaf(step, (float)bin, (float)first)
                          : fmaf(-step, (float)(bins - 1 - bin), (float)last);
}

static Op make_change(const Op *op, int change, Extremes most, int32_t bin, double sign,
                      Size size) {
    static const OpType *const BLENDS[] = {&BRIGHTNESS_OP, &SATURATION_OP, &CONTRAST_OP,
                                           &SHARPNESS_OP};
    Value filter = op->values[FILTER], fill = op->values[FILL];
    int32_t bins = value_integer(op->values[BINS]);
    double shear = atan(sign * magnitude(0, most.slope, bin, bins)) * (180 / M_PI);
    switch (change) {
    case SHEAR_X:
        return shear_op(shear, 0, filter, fill);
    case SHEAR_Y:
        return shear_op(0, shear, filter, fill);
    case TRANSLATE_X:
        return translate_op(sign * trunc(magnitude(0, most.pixels_x, bin, bins)) / size.width, 0,
                            filter, fill);
    case TRANSLATE_Y:
        return translate_op(0, sign * trunc(magnitude(0, most.pixels_y, bin, bins)) / size.height,
                            filter, fill);
    case ROTATE:
        return rotate_op(sign * magnitude(0, most.degrees, bin, bins), filter, fill);
    case POSTERIZE:
        return op_with(&POSTERIZE_OP, nearbyint(8 - most.bits_lost * bin / (bins - 1)));
    case SOLARIZE:
        return op_with(&SOLARIZE_OP, 255 * magnitude(1, 0, bin, bins));
    case AUTOCONTRAST:
        return (Op){.type = &AUTOCONTRAST_OP};
    case EQUALIZE:
        return (Op){.type = &EQUALIZE_OP};
    default:
        return op_with(BLENDS[change - BRIGHTNESS],
                       1 + sign * magnitude(0, most.factor, bin, bins));
    }
}

// A mask gets the same draws, and only the changes that move pixels.
static void add_random_change(const Op *op, Expansion *expansion, Extremes most, int32_t bin) {
    int change = random_integer(expansion->random, IDENTITY, EQUALIZE);
    double sign = random_integer(expansion->random, 0, 1) ? 1 : -1;
    if (change != IDENTITY && (change <= ROTATE || !expansion->picture->is_mask))
        expansion_add(expansion,
                      make_change(op, change, most, bin, sign, expansion->picture->size));
}

#define SHARED_PARAMS                                                                              \
    [BINS] = {"num_magnitude_bins",                                                                \
              "How many strengths there are.",                                                     \
              "31",                                                                                \
              .kind = PARAM_CONSTANT,                                                              \
              .whole = true,                                                                       \
              .min = 2,                                                                            \
              .max = 1000},                                                                        \
    [FILTER] = WARP_FILTER_PARAM, [FILL] = FILL_PARAM

static const Param RAND_PARAMS[] = {
    SHARED_PARAMS,
    [NUM_OPS] = {"num_ops", "How many changes to make.", "2", .whole = true, .min = 0,
                 .max = MAX_EXPANSION},
    [MAGNITUDE] = {"magnitude", "Their strength, as a bin.", "9", .whole = true, .min = 0,
                   .max = 999},
    {0},
};

static bool check_rand(Op *op, OpContext *context, Error *error) {
    (void)context;
    Value magnitude = op->values[MAGNITUDE];
    return magnitude.numbers[magnitude.count - 1] < value_number(op->values[BINS]) ||
           REFUSE(error, "magnitude: must be less than num_magnitude_bins (%d)",
                  value_integer(op->values[BINS]));
}

static bool expand_rand(const Op *op, Expansion *expansion, Error *error) {
    (void)error;
    Size size = expansion->picture->size;
    Extremes most = {0.3, 150.0 / 331 * size.width, 150.0 / 331 * size.height, 30, 0.9, 4};
    for (int32_t i = 0; i < value_integer(op->values[NUM_OPS]); i++)
        add_random_change(op, expansion, most, value_integer(op->values[MAGNITUDE]));
    return true;
}

const OpType RAND_AUGMENT_OP = {
    "rand_augment", "As torchvision's RandAugment. A mask gets only the geometric changes.",
    RAND_PARAMS, .check = check_rand, .expand = expand_rand};

static const Param TRIVIAL_PARAMS[] = {SHARED_PARAMS, {0}};

static bool expand_trivial(const Op *op, Expansion *expansion, Error *error) {
    (void)error;
    int32_t bin = random_integer(expansion->random, 0, value_integer(op->values[BINS]) - 1);
    add_random_change(op, expansion, (Extremes){0.99, 32, 32, 135, 0.99, 6}, bin);
    return true;
}

const OpType TRIVIAL_AUGMENT_OP = {
    "trivial_augment",
    "As torchvision's TrivialAugmentWide. A mask gets only the geometric changes.", TRIVIAL_PARAMS,
    .expand = expand_trivial};
