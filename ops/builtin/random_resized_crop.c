#include "ops/builtin/builtin.h"

#include <math.h>

enum { SCALE = AFTER_SIZE, RATIO, FILTER };
enum { ATTEMPTS = 10 };

static const Param PARAMS[] = {
    SIZE_PARAMS("Of the result. One number is a square."),
    [SCALE] = {"scale", "The crop's share of the picture's area.", "[0.08, 1]",
               .kind = PARAM_INTERVAL, .min = 0, .max = 100},
    [RATIO] = RATIO_PARAM("The crop's width over its height, drawn on a log scale.",
                          "[0.75, 1.3333333333333333]"),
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
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        double sides[2];
        sides_draw(size, op->values[SCALE], op->values[RATIO], random, sides);
        if (sides[0] >= 1 && sides[0] <= size.width && sides[1] >= 1 && sides[1] <= size.height)
            return place_draw(size, (Size){(int32_t)sides[0], (int32_t)sides[1]}, random);
    }
    return central_rect(size, op->values[RATIO].numbers);
}

static bool expand(const Op *op, Expansion *expansion, Error *error) {
    (void)error;
    expansion_add(expansion, crop_op(draw_rect(op, expansion->picture->size, expansion->random)));
    expansion_add(expansion, resize_op(size_read(op), (Filter)op->values[FILTER].choice));
    return true;
}

const OpType RANDOM_RESIZED_CROP_OP = {
    "random_resized_crop", "Resizes a random rectangle, as torchvision's RandomResizedCrop.",
    PARAMS, .check = size_check, .expand = expand};
