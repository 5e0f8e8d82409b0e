#include "ops/builtin.h"

#include <math.h>

enum { SCALE = AFTER_SIZE, RATIO, FILTER };
enum { ATTEMPTS = 10 };

static const Param PARAMS[] = {
    SIZE_PARAMS("Of the result. One number is a square."),
    [SCALE] = {"scale", "The crop's share of the picture's area.", "[0.08, 1]",
               .kind = PARAM_INTERVAL, .min = 0, .max = 100},
    [RATIO] = {"ratio", "The crop's width over its height, drawn on a log scale.",
               "[0.75, 1.3333333333333333]", .kind = PARAM_INTERVAL, .above_min = true, .min = 0,
               .max = 1000},
    [FILTER] = FILTER_PARAM,
    {0},
};

// The largest central rectangle whose shape is allowed.
static Rect central_rect(Size size, const double ratio[2]) {
    Size kept = size;
    double shape = (double)size.width / size.height;
    if (shape < ratio[0])
        kept.height = (int32_t)fmax(nearbyint(size.width / ratio[0]), 1);
    else if (shape > ratio[1])
        kept.width = (int32_t)fmax(nearbyint(size.height * ratio[1]), 1);
    return (Rect){(size.width - kept.width) / 2, (size.height - kept.height) / 2, kept.width,
                  kept.height};
}

static Rect draw_rect(const Op *op, Size size, Random *random) {
    const double *scale = op->values[SCALE].numbers, *ratio = op->values[RATIO].numbers;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double area = (double)size.width * size.height * random_uniform(random, scale[0], scale[1]);
        double shape = exp(random_uniform(random, log(ratio[0]), log(ratio[1])));
        double width = nearbyint(sqrt(area * shape)), height = nearbyint(sqrt(area / shape));
        if (width >= 1 && width <= size.width && height >= 1 && height <= size.height) {
            Rect rect = {.width = (int32_t)width, .height = (int32_t)height};
            rect.y = random_integer(random, 0, size.height - rect.height);
            rect.x = random_integer(random, 0, size.width - rect.width);
            return rect;
        }
    }
    return central_rect(size, ratio);
}

static size_t expand(const Op *op, Size size, Random *random, Op *ops) {
    ops[0] = crop_op(draw_rect(op, size, random));
    ops[1] = resize_op(size_read(op), (Filter)op->values[FILTER].choice);
    return 2;
}

const OpType RANDOM_RESIZED_CROP_OP = {
    "random_resized_crop", "Resizes a random rectangle, as torchvision's RandomResizedCrop.",
    PARAMS, .check = size_check, .expand = expand};
