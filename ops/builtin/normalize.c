#include "ops/builtin/builtin.h"

#include <math.h>

enum { MEAN, STD };

static const Param PARAMS[] = {
    [MEAN] = {"mean", "Subtracted first. On the 0..1 scale.", .kind = PARAM_CHANNELS, .min = -1,
              .max = 1, .required = true},
    [STD] = {"std", "The divisor. On the 0..1 scale.", .kind = PARAM_CHANNELS, .min = 1e-6,
             .max = 1000, .required = true},
    {0},
};

static bool check_float(const Op *op, const OpContext *context, Error *error) {
    return dtype_is_float(context->dtype) ||
           REFUSE(error, "op: %s needs a float output.dtype, not %s; remove one of them",
                  op->type->name, DTYPE_NAMES[context->dtype]);
}

static bool check(Op *op, OpContext *context, Error *error) {
    context->normalized_by_channel |= op->values[MEAN].count > 1 || op->values[STD].count > 1;
    return check_float(op, context, error);
}

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Normalization *normalization = &lowering->normalizations[lowering->normalization_count++];
    uint32_t fill[3];
    for (int channel = 0; channel < 3; channel++) {
        double mean = value_for_channel(op->values[MEAN], channel);
        normalization->mean[channel] = (float)mean;
        normalization->std[channel] = (float)value_for_channel(op->values[STD], channel);
        fill[channel] = (uint32_t)fmax(nearbyint(255 * mean), 0);
    }
    lowering->default_fill = pixel_of(fill[0], fill[1], fill[2]);
    return true;
}

const OpType NORMALIZE_OP = {
    "normalize",
    "Stores (value / 255 - mean) / std. It applies after the pixel ops, wherever it is listed.",
    PARAMS,
    .check = check,
    .lower = lower,
    .on_tensor = true,
    .rescales = true};

static bool check_standardize(Op *op, OpContext *context, Error *error) {
    if (context->standardized)
        return REFUSE(error, "op: the picture may be standardized already; keep one standardize");
    context->standardized = true;
    return check_float(op, context, error);
}

static bool lower_standardize(const Op *op, Lowering *lowering, Error *error) {
    (void)op, (void)error;
    lowering->standardizes = true;
    lowering->normalized_before_standardizing = lowering->normalization_count;
    return true;
}

const OpType STANDARDIZE_OP = {
    "standardize",
    "Gives each channel of each image mean 0 and deviation 1. It divides by no less than 1/255.",
    NO_PARAMS,
    .check = check_standardize,
    .lower = lower_standardize,
    .on_tensor = true,
    .rescales = true};
