#include "ops/builtin.h"

bool size_check(const Op *op, OpContext *context, Error *error) {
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
