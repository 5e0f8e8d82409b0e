#include "base/util.h"
#include "ops/builtin/builtin.h"

#include <math.h>

enum { PADDING, FILL, MODE };
enum { LEFT, TOP, RIGHT, BOTTOM };

static const Param PAD_PARAMS[] = {
    [PADDING] = PADDING_PARAM(true),
    [FILL] = FILL_PARAM,
    [MODE] = BORDER_PARAM("mode"),
    {0},
};

Op pad_op(const int32_t sides[4], Value fill, Value border) {
    Value padding = {.count = 4, .numbers = {sides[0], sides[1], sides[2], sides[3]}};
    return (Op){&PAD_OP, {[PADDING] = padding, [FILL] = fill, [MODE] = border}};
}

static bool lower_margins(Lowering *lowering, const int32_t sides[4], uint32_t border, Pixel fill,
                          Error *error) {
    Rect window = {-sides[LEFT], -sides[TOP], lowering->size.width + sides[LEFT] + sides[RIGHT],
                   lowering->size.height + sides[TOP] + sides[BOTTOM]};
    if (!lowering_check_size(window.width, window.height, error))
        return false;
    lower_window(lowering, window, border, fill);
    return true;
}

// Negative padding crops first, so a reflection never shows what was cut off.
static bool lower_pad(const Op *op, Lowering *lowering, Error *error) {
    int32_t sides[4], cut[4];
    padding_read(op->values[PADDING], sides);
    uint32_t border = (uint32_t)op->values[MODE].choice;
    for (int i = 0; i < 4; i++) {
        cut[i] = border == BORDER_CONSTANT ? 0 : MIN(sides[i], 0);
        sides[i] -= cut[i];
    }
    return lower_margins(lowering, cut, BORDER_CONSTANT, 0, error) &&
           lower_margins(lowering, sides, border, fill_read(op->values[FILL], lowering), error);
}

const OpType PAD_OP = {"pad", "Adds a border. Negative padding crops.", PAD_PARAMS,
                       .lower = lower_pad};

enum { LETTERBOX_FILL = AFTER_SIZE, FILTER };

static const Param LETTERBOX_PARAMS[] = {
    SIZE_PARAMS("One number is a square."),
    [LETTERBOX_FILL] = FILL_PARAM,
    [FILTER] = FILTER_PARAM,
    {0},
};

static bool lower_letterbox(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Size box = size_read(op), fitted = box;
    double width = lowering->size.width, height = lowering->size.height;
    if (width / height > (double)box.width / box.height)
        fitted.height = (int32_t)nearbyint(height / width * box.width);
    else if (width / height < (double)box.width / box.height)
        fitted.width = (int32_t)nearbyint(width / height * box.height);
    // For a side that rounds to nothing, Pillow 13 gives only the fill, and Pillow 12 fails.
    bool vanishes = lowering->pillow_version >= 13 && (!fitted.width || !fitted.height);
    fitted = (Size){MAX(fitted.width, 1), MAX(fitted.height, 1)};
    lower_resize(lowering, fitted, (Filter)op->values[FILTER].choice);
    Rect window = {-(int32_t)nearbyint((box.width - fitted.width) / 2.0),
                   -(int32_t)nearbyint((box.height - fitted.height) / 2.0), box.width, box.height};
    window.x = vanishes ? fitted.width : window.x;
    lower_window(lowering, window, BORDER_CONSTANT,
                 fill_read(op->values[LETTERBOX_FILL], lowering));
    return true;
}

const OpType LETTERBOX_OP = {
    "letterbox", "Fits the picture into a box and centres it, as Pillow's ImageOps.pad.",
    LETTERBOX_PARAMS, .check = size_check, .lower = lower_letterbox};
