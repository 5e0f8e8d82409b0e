// Ops that weigh a pixel's neighbours.
#include "ops/builtin/builtin.h"

#include <math.h>

static void lower_convolution(Lowering *lowering, ConvolveOp convolve, StepData weights) {
    Size size = convolve.size = lowering->size, kernel = convolve.extent;
    Rect padded = {-(kernel.width / 2), -(kernel.height / 2), size.width + kernel.width - 1,
                   size.height + kernel.height - 1};
    lower_window(lowering, padded, BORDER_REFLECT, 0);
    lower_step(lowering,
               (Step){.kind = STEP_CONVOLVE, .size = size, .convolve = convolve, .data = weights});
}

static const Param SHARPNESS_PARAMS[] = {
    FACTOR_PARAM("0 blurs, 1 changes nothing, and 2 sharpens."), {0}};

static bool lower_sharpness(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    ConvolveOp sharpen = {.extent = {3, 3},
                          .sharpens = true,
                          .blend = lowering_blend(lowering, value_number(op->values[0]))};
    lower_convolution(lowering, sharpen, (StepData){0});
    return true;
}

const OpType SHARPNESS_OP = {"sharpness", "Moves pixels away from a smoothed copy.",
                             SHARPNESS_PARAMS, .lower = lower_sharpness};

static const Param CONVOLVE_PARAMS[] = {
    {"kernel", "Up to 31 rows of up to 31 weights. It is neither flipped nor scaled.",
     .kind = PARAM_GRID, .min = -1000, .max = 1000, .required = true},
    {0},
};

static bool lower_convolve(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Value kernel = op->values[0];
    size_t count = rect_area(rect_of(kernel.grid_size));
    float *weights = plan_allocate(lowering->plan, count * sizeof *weights);
    for (size_t i = 0; i < count; i++)
        weights[i] = (float)kernel.grid[i];
    lower_convolution(lowering, (ConvolveOp){.extent = kernel.grid_size},
                      (StepData){weights, count * sizeof *weights, false});
    return true;
}

const OpType CONVOLVE_OP = {"convolve",
                            "Applies a kernel, reflecting at the edges, to within 1 level.",
                            CONVOLVE_PARAMS, .lower = lower_convolve};

enum { SIGMA, KERNEL_SIZE };

static const Param BLUR_PARAMS[] = {
    [SIGMA] = {"sigma", "In pixels.", .min = 0.001, .max = 100, .required = true},
    [KERNEL_SIZE] = {"kernel_size", "By default 2 * ceil(3 * sigma) + 1.", .whole = true,
                     .odd = true, .min = 1, .max = 1001},
    {0},
};

// Two resampling passes. Rounding between them moves the result by at most one level.
static bool lower_blur(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    double sigma = value_number(op->values[SIGMA]), sum = 1;
    int32_t radius = op->values[KERNEL_SIZE].count ? value_integer(op->values[KERNEL_SIZE]) / 2
                                                   : (int32_t)ceil(3 * sigma);
    double *bell = plan_allocate(lowering->plan, ((size_t)radius + 1) * sizeof *bell);
    int32_t *kernel = plan_allocate(lowering->plan, ((size_t)radius + 1) * sizeof *kernel);
    bell[0] = 1;
    for (int32_t i = 1; i <= radius; i++)
        sum += 2 * (bell[i] = exp(-0.5 * (i / sigma) * (i / sigma)));
    for (int32_t i = 0; i <= radius; i++)
        kernel[i] = (int32_t)(bell[i] / sum * WEIGHT_ONE + 0.5);
    while (radius && !kernel[radius]) // SimCLR's 23 taps are mostly zero
        radius--;
    Size size = lowering->size;
    for (int vertical = 0; vertical < 2 && radius; vertical++) {
        Resample pass = {.vertical = vertical,
                         .window = rect_of(size),
                         .length = vertical ? size.height : size.width,
                         .kernel = kernel,
                         .kernel_radius = radius};
        lower_step(lowering, (Step){.kind = STEP_RESAMPLE, .size = size, .resample = pass});
    }
    return true;
}

const OpType GAUSSIAN_BLUR_OP = {
    "gaussian_blur", "Blurs, reflecting at the edges, to within 1 level of torchvision.",
    BLUR_PARAMS, .lower = lower_blur};
