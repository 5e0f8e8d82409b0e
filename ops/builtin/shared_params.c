#include "ops/builtin/builtin.h"

#include <math.h>

const Param NO_PARAMS[] = {{0}};
const char *const WARP_FILTER_NAMES[] = {"nearest", "bilinear", "bicubic", NULL};

bool size_check(Op *op, OpContext *context, Error *error) {
    (void)context;
    bool size = op->values[SIZE].count, width = op->values[SIZE_AS_WIDTH].count,
         height = op->values[SIZE_AS_HEIGHT].count;
    if (size && (width || height))
        return REFUSE(error, "size: give either size, or width and height, not both");
    if (width != height)
        return REFUSE(error, "%s: missing; width and height go together",
                      width ? "height" : "width");
    return size || width || REFUSE(error, "size: missing; give size, or width and height");
}

Size size_read(const Op *op) {
    Value size = op->values[SIZE];
    if (!size.count)
        return (Size){value_integer(op->values[SIZE_AS_WIDTH]),
                      value_integer(op->values[SIZE_AS_HEIGHT])};
    return (Size){.width = (int32_t)size.numbers[size.count - 1], .height = value_integer(size)};
}

void padding_read(Value padding, int32_t sides[4]) {
    for (int i = 0; i < 4; i++)
        sides[i] = padding.count ? (int32_t)padding.numbers[i % padding.count] : 0;
}

Pixel fill_read(Value fill, const Lowering *lowering) {
    return fill.count ? value_pixel(fill) : lowering->default_fill;
}

Value seed_draw(Value seed, Random *random) {
    return seed.count ? seed : value_of_number(floor(random_uniform(random, 0, 0x1p32)));
}

void sides_draw(Size size, Value scale, Value ratio, Random *random, double sides[2]) {
    double area = (double)size.width * size.height *
                  random_uniform(random, scale.numbers[0], scale.numbers[1]);
    double shape = exp(random_uniform(random, log(ratio.numbers[0]), log(ratio.numbers[1])));
    sides[0] = nearbyint(sqrt(area * shape));
    sides[1] = nearbyint(sqrt(area / shape));
}

Rect place_draw(Size size, Size kept, Random *random) {
    Rect rect = rect_of(kept);
    rect.y = random_integer(random, 0, size.height - kept.height);
    rect.x = random_integer(random, 0, size.width - kept.width);
    return rect;
}

bool refuse_after_normalize(const Op *op, const OpContext *context, Error *error) {
    return !context->normalized_by_channel ||
           REFUSE(error, "op: %s changes what the channels mean, so move it before normalize",
                  op->type->name);
}
