#include "ops/builtin/builtin.h"

enum { SIGMA, SEED };

static const Param PARAMS[] = {
    [SIGMA] = {"sigma", "As a share of full scale.", .min = 0, .max = 10, .required = true},
    [SEED] = SEED_PARAM,
    {0},
};

static bool expand(const Op *op, Expansion *expansion, Error *error) {
    (void)error;
    Op seeded = *op;
    seeded.values[SEED] = seed_draw(op->values[SEED], expansion->random);
    expansion_add(expansion, seeded);
    return true;
}

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    PointOp noise = {.kind = POINT_NOISE,
                     .deviation = (float)(255 * value_number(op->values[SIGMA])),
                     .seed = (uint32_t)value_number(op->values[SEED]),
                     .row_length = (uint32_t)lowering->size.width,
                     .channel_step = lowering->channels > 1};
    lower_point(lowering, noise, table_of_gaussian_quantiles());
    return true;
}

const OpType NOISE_OP = {"noise", "Adds Gaussian noise to each value, and clips.", PARAMS,
                         .expand = expand, .lower = lower};
