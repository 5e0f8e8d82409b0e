#include "base/util.h"
#include "ops/builtin/builtin.h"

#include <math.h>

// Both ops start with `value`.
enum { VALUE, TOP, LEFT, HEIGHT, WIDTH, SEED };
enum { SCALE = VALUE + 1, RATIO };
enum { ATTEMPTS = 10 };

#define VALUE_PARAM                                                                                \
    {"value",                                                                                      \
     "As it will stand in the tensor; random is a unit Gaussian.",                                 \
     "0",                                                                                          \
     WORDS("random"),                                                                              \
     .kind = PARAM_CHANNELS,                                                                       \
     .min = -65504,                                                                                \
     .max = 65504}
#define START_LIMITS .whole = true, .min = 0, .max = PARAM_MAX_SIDE, .required = true

static const Param ERASE_PARAMS[] = {
    [VALUE] = VALUE_PARAM,
    [TOP] = {"top", "The first row.", START_LIMITS},
    [LEFT] = {"left", "The first column.", START_LIMITS},
    [HEIGHT] = {"height", "Rows to erase.", SIDE_LIMITS, .required = true},
    [WIDTH] = {"width", "Columns to erase.", SIDE_LIMITS, .required = true},
    [SEED] = SEED_PARAM,
    {0},
};

static bool check(Op *op, OpContext *context, Error *error) {
    context->erased = true;
    Value value = op->values[VALUE];
    bool is_level = !value.is_choice;
    for (int i = 0; i < value.count; i++)
        is_level &= value.numbers[i] == fmin(fmax(floor(value.numbers[i]), 0), 255);
    return is_level || dtype_is_float(context->dtype) ||
           REFUSE(error,
                  "value: %s holds only integers from 0 to 255; give one, or a float output.dtype",
                  DTYPE_NAMES[context->dtype]);
}

static bool add_seed(const Op *op, Expansion *expansion, Error *error) {
    (void)error;
    Op seeded = *op;
    if (op->values[VALUE].is_choice)
        seeded.values[SEED] = seed_draw(op->values[SEED], expansion->random);
    expansion_add(expansion, seeded);
    return true;
}

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    const Value *values = op->values;
    Erasure erasure = {{value_integer(values[LEFT]), value_integer(values[TOP]),
                        value_integer(values[WIDTH]), value_integer(values[HEIGHT])},
                       .seed = (uint32_t)value_number(values[SEED])};
    for (int channel = 0; channel < 3; channel++) {
        erasure.mean[channel] = (float)value_for_channel(values[VALUE], channel);
        erasure.deviation[channel] = values[VALUE].is_choice;
    }
    Plan *plan = lowering->plan;
    plan->erasures =
        array_grow(plan->erasures, plan->erasure_count, &plan->erasure_capacity, sizeof erasure);
    plan->erasures[plan->erasure_count++] = erasure;
    return true;
}

const OpType ERASE_OP = {"erase",          "Overwrites a rectangle of the final tensor.",
                         ERASE_PARAMS,     check,
                         add_seed,         lower,
                         .on_tensor = true};

static const Param RANDOM_PARAMS[] = {
    [VALUE] = VALUE_PARAM,
    [SCALE] = {"scale", "The rectangle's share of the area.", "[0.02, 0.33]",
               .kind = PARAM_INTERVAL, .min = 0, .max = 1},
    [RATIO] = RATIO_PARAM("Its height over its width, drawn on a log scale.", "[0.3, 3.3]"),
    {0},
};

static bool expand(const Op *op, Expansion *expansion, Error *error) {
    Size size = expansion->picture->size;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double sides[2];
        sides_draw(size, op->values[SCALE], op->values[RATIO], expansion->random, sides);
        if (sides[0] >= size.height || sides[1] >= size.width)
            continue;
        Rect rect =
            place_draw(size, (Size){(int32_t)sides[1], (int32_t)sides[0]}, expansion->random);
        Op erase = {&ERASE_OP,
                    {[VALUE] = op->values[VALUE],
                     [TOP] = value_of_number(rect.y),
                     [LEFT] = value_of_number(rect.x),
                     [HEIGHT] = value_of_number(rect.height),
                     [WIDTH] = value_of_number(rect.width)}};
        return !rect_area(rect) || add_seed(&erase, expansion, error);
    }
    return true;
}

const OpType RANDOM_ERASE_OP = {
    "random_erase",
    "Overwrites a random rectangle of the final tensor, as torchvision's RandomErasing.",
    RANDOM_PARAMS,
    check,
    expand,
    .chance = "0.5",
    .on_tensor = true};
