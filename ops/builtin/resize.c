#include "base/util.h"
#include "ops/builtin/builtin.h"

#include <math.h>

enum { MAX_SIZE = AFTER_SIZE, FILTER };

static const Param PARAMS[] = {
    SIZE_PARAMS("One number is the shorter side, and keeps the aspect ratio."),
    [MAX_SIZE] = {"max_size", "A cap on the longer side; alone, the longer side.", SIDE_LIMITS},
    [FILTER] = FILTER_PARAM,
    {0},
};

Op resize_op(Size size, Filter filter) {
    return (Op){&RESIZE_OP,
                {[SIZE] = {.count = 2, .numbers = {size.height, size.width}},
                 [FILTER] = value_of_choice((int)filter)}};
}

static bool is_exact(const Op *op) {
    return op->values[SIZE].count == 2 || op->values[SIZE_AS_WIDTH].count ||
           op->values[SIZE_AS_HEIGHT].count;
}

static bool check(Op *op, OpContext *context, Error *error) {
    Value size = op->values[SIZE], max_size = op->values[MAX_SIZE];
    if (!max_size.count)
        return size_check(op, context, error);
    if (is_exact(op))
        return REFUSE(error, "max_size: needs size to be one number, the shorter side");
    if (size.count && max_size.numbers[0] <= size.numbers[0])
        return REFUSE(error, "max_size: must be greater than size (%d)", value_integer(size));
    return true;
}

// torchvision's rule, except that a side never shrinks to nothing.
static bool keep_aspect(const Op *op, Size from, Size *to, Error *error) {
    double shorter = MIN(from.width, from.height), longer = MAX(from.width, from.height);
    Value size = op->values[SIZE], max_size = op->values[MAX_SIZE];
    if (size.count) {
        longer = floor(size.numbers[0] * longer / shorter);
        shorter = size.numbers[0];
    }
    if (max_size.count && (!size.count || longer > max_size.numbers[0])) {
        shorter = fmax(floor(max_size.numbers[0] * shorter / longer), 1);
        longer = max_size.numbers[0];
    }
    if (!lowering_check_size(shorter, longer, error))
        return false;
    *to = from.width <= from.height ? (Size){(int32_t)shorter, (int32_t)longer}
                                    : (Size){(int32_t)longer, (int32_t)shorter};
    return true;
}

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    Size size;
    if (is_exact(op))
        size = size_read(op);
    else if (!keep_aspect(op, lowering->size, &size, error))
        return false;
    lower_resize(lowering, size, (Filter)op->values[FILTER].choice);
    return true;
}

const OpType RESIZE_OP = {"resize", "Resamples the picture, always antialiased.", PARAMS,
                          .check = check, .lower = lower};
