#include "base/util.h"
#include "ops/builtin/builtin.h"

enum { PADDING = AFTER_SIZE, PAD_IF_NEEDED, FILL, PADDING_MODE };

static const Param PARAMS[] = {
    SIZE_PARAMS("One number is a square."),
    [PADDING] = PADDING_PARAM(false),
    [PAD_IF_NEEDED] = {"pad_if_needed", "Pads a picture that is too small, which is otherwise bad.",
                       "false", .kind = PARAM_BOOLEAN},
    [FILL] = FILL_PARAM,
    [PADDING_MODE] = BORDER_PARAM("padding_mode"),
    {0},
};

static bool expand(const Op *op, Expansion *expansion, Error *error) {
    Size kept = size_read(op), size = expansion->picture->size;
    int32_t sides[4], lengths[2] = {size.width, size.height}, wanted[2] = {kept.width, kept.height};
    padding_read(op->values[PADDING], sides);
    for (int axis = 0; axis < 2; axis++) {
        lengths[axis] += sides[axis] + sides[axis + 2];
        int32_t lacking =
            op->values[PAD_IF_NEEDED].choice ? MAX(wanted[axis] - lengths[axis], 0) : 0;
        sides[axis] += lacking;
        sides[axis + 2] += lacking;
        lengths[axis] += 2 * lacking;
    }
    if (lengths[0] < kept.width || lengths[1] < kept.height)
        return FAIL(error,
                    "a crop of %dx%d does not fit in %dx%d; set pad_if_needed, or resize first",
                    kept.width, kept.height, lengths[0], lengths[1]);
    if (sides[0] || sides[1] || sides[2] || sides[3])
        expansion_add(expansion, pad_op(sides, op->values[FILL], op->values[PADDING_MODE]));
    expansion_add(expansion,
                  crop_op(place_draw((Size){lengths[0], lengths[1]}, kept, expansion->random)));
    return true;
}

const OpType RANDOM_CROP_OP = {"random_crop",
                               "Keeps a rectangle at a random place, as torchvision's RandomCrop.",
                               PARAMS, .check = size_check, .expand = expand};
