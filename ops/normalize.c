#include "ops/builtin.h"

enum { MEAN, STD };

static const Param PARAMS[] = {
    [MEAN] = {"mean", "Subtracted first. On the 0..1 scale.", .kind = PARAM_CHANNELS, .min = -1,
              .max = 1, .required = true},
    [STD] = {"std", "The divisor. On the 0..1 scale.", .kind = PARAM_CHANNELS, .above_min = true,
             .min = 0, .max = 1000, .required = true},
    {0},
};

static bool check(const Op *op, OpContext *context, Error *error) {
    if (!dtype_is_float(context->dtype))
        return REFUSE(error, "op: normalize needs a float output.dtype, not %s; remove one of them",
                      DTYPE_NAMES[context->dtype]);
    for (int i = MEAN; i <= STD; i++)
        if (op->values[i].count > context->channels)
            return REFUSE(error, "%s: the picture has one channel here, so give one number",
                          PARAMS[i].name);
    for (int channel = 0; channel < 3; channel++)
        if ((float)value_for_channel(op->values[STD], channel) == 0)
            return REFUSE(error, "std: too small for float32");
    return true;
}

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Normalization *normalization = &lowering->normalizations[lowering->normalization_count++];
    for (int channel = 0; channel < 3; channel++) {
        normalization->mean[channel] = (float)value_for_channel(op->values[MEAN], channel);
        normalization->std[channel] = (float)value_for_channel(op->values[STD], channel);
    }
    return true;
}

const OpType NORMALIZE_OP = {
    "normalize", "Stores (value / 255 - mean) / std. It applies last, wherever it is listed.",
    PARAMS, .check = check, .lower = lower};
