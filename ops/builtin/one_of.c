// The spec reads this op's list, and the planner draws from it, since both deal with whole ops.
#include "ops/builtin/builtin.h"

static const Param PARAMS[] = {
    {"ops", "Each may have its own p.", .kind = PARAM_OPS, .required = true}, {0}};

const OpType ONE_OF_OP = {"one_of", "Applies one of several ops, chosen evenly.", .params = PARAMS};
