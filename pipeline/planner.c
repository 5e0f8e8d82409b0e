#include "pipeline/planner.h"

#include "base/util.h"
#include "pipeline/params.h"

#include <stdlib.h>
#include <string.h>

struct Planner {
    const Spec *spec;
    Plan plan;
    Lowering lowering;
    ValueTable values;
    size_t tabled_count; // the normalizations that `values` was made from
    Normalization tabled[MAX_OPS];
};

Planner *planner_create(const Spec *spec) {
    Planner *planner = allocate_zeroed(1, sizeof *planner);
    planner->spec = spec;
    planner->plan.values = &planner->values;
    planner->lowering.plan = &planner->plan;
    planner->lowering.nearest_only = spec->mode == MODE_INDEX;
    planner->lowering.pillow_version = spec->pillow_version;
    value_table_fill(&planner->values, spec->dtype, NULL, 0);
    return planner;
}

void planner_destroy(Planner *planner) {
    free(planner);
}

static void draw_ranges(Op *op, Random *random) {
    for (size_t i = 0; op->type->params[i].name; i++) {
        const Param *param = &op->type->params[i];
        if (param->kind != PARAM_NUMBER || op->values[i].count != 2)
            continue;
        double low = op->values[i].numbers[0], high = op->values[i].numbers[1];
        op->values[i] =
            value_of_number(param->whole ? random_integer(random, (int32_t)low, (int32_t)high)
                                         : random_uniform(random, low, high));
    }
}

// Returns how many deterministic ops this one becomes.
static size_t draw_op(const SpecOp *listed, Size size, SampleKey key, Op ops[MAX_EXPANSION]) {
    Random random = random_start(key, listed->random_key);
    if (random_uniform(&random, 0, 1) >= listed->chance)
        return 0;
    Op op = listed->op;
    draw_ranges(&op, &random);
    if (op.type->expand)
        return op.type->expand(&op, size, &random, ops);
    ops[0] = op;
    return 1;
}

static bool lower_ops(Planner *planner, SampleKey key, Text *trace, Error *error) {
    const Spec *spec = planner->spec;
    size_t traced = 0;
    for (size_t i = 0; i < spec->op_count; i++) {
        Op ops[MAX_EXPANSION];
        size_t count = draw_op(&spec->ops[i], planner->lowering.size, key, ops);
        for (const Op *op = ops; op < ops + count; op++) {
            if (!op->type->lower(op, &planner->lowering, error))
                return FAIL_AT(error, "ops[%zu]", i);
            if (trace) {
                text_add(trace, traced++ ? "," : "[");
                op_write_json(op, trace);
            }
        }
    }
    if (trace)
        text_add(trace, traced ? "]" : "[]");
    return true;
}

static void update_values(Planner *planner) {
    const Lowering *lowering = &planner->lowering;
    size_t count = lowering->normalization_count, bytes = count * sizeof(Normalization);
    if (count == planner->tabled_count &&
        memcmp((const void *)planner->tabled, lowering->normalizations, bytes) == 0)
        return;
    memcpy(planner->tabled, lowering->normalizations, bytes);
    planner->tabled_count = count;
    value_table_fill(&planner->values, planner->spec->dtype, planner->tabled, count);
}

Plan *planner_lower(Planner *planner, Size stored, int orientation, SampleKey key, Text *trace,
                    Error *error) {
    const Spec *spec = planner->spec;
    Plan *plan = &planner->plan;
    Lowering *lowering = &planner->lowering;
    plan->source_size = lowering->size = stored;
    plan->step_count = lowering->normalization_count = 0;

    if (spec->mode == MODE_GRAY)
        lower_step(lowering, (Step){.kind = STEP_GRAY, .size = stored});
    if (spec->upright) {
        Size upright = stored;
        Remap turn = remap_orientation(orientation, &upright);
        lower_remap(lowering, turn, upright);
    }
    if (!lower_ops(planner, key, trace, error))
        return NULL;
    Size size = lowering->size;
    lower_step(lowering, (Step){.kind = STEP_STORE, .size = size, .remap = remap_identity(size)});
    plan->tensor = (TensorType){spec->dtype, spec->layout, spec->channels, size};
    update_values(planner);
    return plan;
}
