#include "ops/builtin/builtin.h"

#include <math.h>

enum { BRIGHTNESS, CONTRAST, SATURATION, HUE, KINDS };

#define FACTOR_SPREAD(name)                                                                        \
    {name,     "One number x draws the factor from max(0, 1 - x) to 1 + x.",                       \
     "0",      .kind = PARAM_SPREAD,                                                               \
     .min = 0, .max = 999}

static const Param PARAMS[] = {
    [BRIGHTNESS] = FACTOR_SPREAD("brightness"),
    [CONTRAST] = FACTOR_SPREAD("contrast"),
    [SATURATION] = FACTOR_SPREAD("saturation"),
    [HUE] = {"hue", "One number x draws the shift from -x to x.", "0", .kind = PARAM_SPREAD,
             .min = -0.5, .max = 0.5},
    {0},
};

static bool check(Op *op, OpContext *context, Error *error) {
    (void)context;
    Value hue = op->values[HUE];
    return hue.count == 2 || value_number(hue) >= 0 ||
           REFUSE(error, "hue: one number must be from 0 to 0.5");
}

static bool expand(const Op *op, Expansion *expansion, Error *error) {
    (void)error;
    static const OpType *const TYPES[] = {&BRIGHTNESS_OP, &CONTRAST_OP, &SATURATION_OP, &HUE_OP};
    int order[KINDS] = {0};
    for (int i = 0; i < KINDS; i++) {
        int place = random_integer(expansion->random, 0, i);
        order[i] = order[place];
        order[place] = i;
    }
    for (int i = 0; i < KINDS && !expansion->picture->is_mask; i++) {
        Value spread = op->values[order[i]];
        double neutral = order[i] == HUE ? 0 : 1, low = spread.numbers[0], high = spread.numbers[1];
        if (spread.count == 1) {
            high = neutral + low;
            low = order[i] == HUE ? -low : fmax(neutral - low, 0);
        }
        if (low != neutral || high != neutral)
            expansion_add(expansion,
                          op_with(TYPES[order[i]], random_uniform(expansion->random, low, high)));
    }
    return true;
}

const OpType COLOR_JITTER_OP = {
    "color_jitter",
    "Four colour changes in a random order, as torchvision's ColorJitter. It leaves masks alone.",
    PARAMS, .check = check, .expand = expand};
