#include "ops/builtin.h"

enum { DIRECTION };
enum { HORIZONTAL, VERTICAL };
enum { EXIF_MIRRORED = 2, EXIF_FLIPPED = 4 };

static const Param PARAMS[] = {
    [DIRECTION] = {"direction", "Horizontal swaps left and right.", "\"horizontal\"",
                   (const char *const[]){"horizontal", "vertical", NULL}, .kind = PARAM_CHOICE},
    {0},
};

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    Size size = lowering->size;
    bool horizontal = op->values[DIRECTION].choice == HORIZONTAL;
    Remap remap = remap_orientation(horizontal ? EXIF_MIRRORED : EXIF_FLIPPED, &size);
    lower_remap(lowering, remap, size);
    return true;
}

const OpType FLIP_OP = {"flip", "Mirrors the picture. With p 0.5 it is RandomHorizontalFlip.",
                        PARAMS, .lower = lower};
