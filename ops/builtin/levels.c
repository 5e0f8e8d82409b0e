// Ops that send each level through a table.
#include "ops/builtin/builtin.h"

#include <math.h>

typedef uint32_t (*LevelRule)(uint32_t level, const Value *values);

static bool lower_rule(const Op *op, Lowering *lowering, LevelRule rule) {
    uint32_t levels[256];
    for (uint32_t level = 0; level < 256; level++)
        levels[level] = rule(level, op->values);
    lower_levels(lowering, levels);
    return true;
}

#define LEVEL_OP(constant, name, help, params, rule)                                               \
    static bool lower_##rule(const Op *op, Lowering *lowering, Error *error) {                     \
        (void)error;                                                                               \
        return lower_rule(op, lowering, rule);                                                     \
    }                                                                                              \
    const OpType constant = {name, help, params, .lower = lower_##rule}

static bool lower_brightness(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Blend blend = lowering_blend(lowering, value_number(op->values[0]));
    uint32_t levels[256];
    for (int32_t level = 0; level < 256; level++)
        levels[level] = level_blend(0, level, blend);
    lower_levels(lowering, levels);
    return true;
}

static const Param BRIGHTNESS_PARAMS[] = {FACTOR_PARAM("0 gives black, and 1 changes nothing."),
                                          {0}};
const OpType BRIGHTNESS_OP = {"brightness", "Scales every level.", BRIGHTNESS_PARAMS,
                              .lower = lower_brightness};

static uint32_t apply_gamma(uint32_t level, const Value *values) {
    double value =
        (255 + 1 - 1e-3) * value_number(values[1]) * pow(level / 255.0, value_number(values[0]));
    return (uint32_t)fmin(value, 255);
}

static const Param GAMMA_PARAMS[] = {
    {"gamma", "Above 1 darkens the shadows.", .min = 0, .max = 100, .required = true},
    {"gain", "A factor on the result.", "1", .min = 0, .max = 1000},
    {0},
};
LEVEL_OP(GAMMA_OP, "gamma", "Raises levels, on the 0..1 scale, to a power.", GAMMA_PARAMS,
         apply_gamma);

static uint32_t invert(uint32_t level, const Value *values) {
    (void)values;
    return 255 - level;
}

LEVEL_OP(INVERT_OP, "invert", "Makes the negative.", NO_PARAMS, invert);

static uint32_t posterize(uint32_t level, const Value *values) {
    return level & 0xFF00U >> value_integer(values[0]);
}

static const Param POSTERIZE_PARAMS[] = {
    {"bits", "How many to keep.", .whole = true, .min = 0, .max = 8, .required = true}, {0}};
LEVEL_OP(POSTERIZE_OP, "posterize", "Keeps the high bits of each level.", POSTERIZE_PARAMS,
         posterize);

static uint32_t solarize(uint32_t level, const Value *values) {
    return level < value_number(values[0]) ? level : 255 - level;
}

static const Param SOLARIZE_PARAMS[] = {
    {"threshold", "The lowest level that is inverted.", .min = 0, .max = 255, .required = true},
    {0}};
LEVEL_OP(SOLARIZE_OP, "solarize", "Inverts the bright levels.", SOLARIZE_PARAMS, solarize);

// The rest make their table from the picture's histogram.

static bool lower_measured(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    uint32_t kind = op->type == &CONTRAST_OP   ? MEASURE_CONTRAST
                    : op->type == &EQUALIZE_OP ? MEASURE_EQUALIZE
                                               : MEASURE_AUTOCONTRAST;
    MeasureOp measure = {.kind = kind,
                         .blend = lowering_blend(lowering, value_number(op->values[0])),
                         .imitates_doubles = lowering->pillow_version < PILLOW_THAT_ROUNDS};
    lower_measured_levels(lowering, measure);
    return true;
}

static const Param CONTRAST_PARAMS[] = {
    FACTOR_PARAM("0 gives the mean grey, and 1 changes nothing."), {0}};
const OpType CONTRAST_OP = {"contrast", "Moves levels away from the picture's mean grey.",
                            CONTRAST_PARAMS, .lower = lower_measured};
const OpType AUTOCONTRAST_OP = {"autocontrast", "Stretches each channel to span 0..255.", NO_PARAMS,
                                .lower = lower_measured};
const OpType EQUALIZE_OP = {"equalize", "Flattens each channel's histogram.", NO_PARAMS,
                            .lower = lower_measured};
