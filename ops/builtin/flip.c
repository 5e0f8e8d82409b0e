#include "ops/builtin/builtin.h"

enum { DIRECTION };
enum { HORIZONTAL, VERTICAL };

static const Param PARAMS[] = {
    [DIRECTION] = {"direction", "Horizontal swaps left and right.", "\"horizontal\"",
                   WORDS("horizontal", "vertical"), .kind = PARAM_CHOICE},
    {0},
};

static bool lower(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    lower_turn(lowering, op->values[DIRECTION].choice == HORIZONTAL ? TURN_MIRROR : TURN_FLIP);
    return true;
}

const OpType FLIP_OP = {"flip", "Mirrors the picture. With p 0.5 it is RandomHorizontalFlip.",
                        PARAMS, .lower = lower};
