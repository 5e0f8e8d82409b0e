#include "pipeline/planner.h"

#include "base/util.h"
#include "pipeline/params.h"

#include <stdlib.h>
#include <string.h>

struct Planner {
    const Spec *spec;
    Plan plan;
    Lowering lowering;
    Expansion expansion;
    ValueTable values;
    ValueFormula formula;
    bool formula_fits;
    size_t tabled_count; // the normalizations that `values` was made from
    Normalization tabled[MAX_OPS];
};

static void make_values(Planner *planner) {
    Dtype dtype = planner->spec->dtype;
    value_table_fill(&planner->values, dtype, planner->tabled, planner->tabled_count);
    planner->formula_fits = value_formula_fit(&planner->formula, &planner->values, dtype,
                                              planner->tabled, planner->tabled_count);
}

Planner *planner_create(const Spec *spec) {
    Planner *planner = allocate_zeroed(1, sizeof *planner);
    planner->spec = spec;
    planner->lowering.plan = &planner->plan;
    planner->lowering.is_mask = spec->mode == MODE_INDEX;
    planner->lowering.pillow_version = spec->pillow_version;
    planner->expansion.picture = &planner->lowering;
    make_values(planner);
    return planner;
}

void planner_destroy(Planner *planner) {
    plan_free(&planner->plan);
    free(planner);
}

static void draw_ranges(Op *op, Random *random) {
    for (size_t i = 0; op->type->params[i].name; i++) {
        const Param *param = &op->type->params[i];
        if (param->kind != PARAM_NUMBER || op->values[i].count != 2)
            continue;
        double low = op->values[i].numbers[0], high = op->values[i].numbers[1],
               step = 1 + param->odd;
        op->values[i] = value_of_number(
            param->whole ? low + step * random_integer(random, 0, (int32_t)((high - low) / step))
                         : random_uniform(random, low, high));
    }
}

// Leaves in `expansion` the deterministic ops that this one becomes.
static bool draw_op(const SpecOp *listed, SampleKey key, Expansion *expansion, Error *error) {
    Random random;
    expansion->count = 0;
    for (;;) {
        random = random_start(key, listed->random_key);
        if (random_uniform(&random, 0, 1) >= listed->chance)
            return true;
        if (!listed->choices.count)
            break;
        listed =
            &listed->choices.ops[random_integer(&random, 0, (int32_t)listed->choices.count - 1)];
    }
    Op op = listed->op;
    draw_ranges(&op, &random);
    if (!op.type->expand) {
        expansion_add(expansion, op);
        return true;
    }
    expansion->random = &random;
    bool expanded = op.type->expand(&op, expansion, error);
    expansion->random = NULL;
    return expanded;
}

static bool lower_ops(Planner *planner, SampleKey key, Text *trace, Error *error) {
    Expansion *expansion = &planner->expansion;
    size_t traced = 0;
    for (size_t i = 0; i < planner->spec->ops.count; i++) {
        planner->lowering.op = (int)i;
        if (!draw_op(&planner->spec->ops.ops[i], key, expansion, error))
            return FAIL_AT(error, "ops[%zu]", i);
        for (const Op *op = expansion->ops; op < expansion->ops + expansion->count; op++) {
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

static StepData current_values(Planner *planner) {
    const Lowering *lowering = &planner->lowering;
    size_t count = lowering->normalization_count, bytes = count * sizeof(Normalization);
    if (count != planner->tabled_count ||
        memcmp((const void *)planner->tabled, lowering->normalizations, bytes) != 0) {
        memcpy(planner->tabled, lowering->normalizations, bytes);
        planner->tabled_count = count;
        make_values(planner);
    }
    return (StepData){&planner->values, sizeof planner->values, false};
}

// A normalize before standardize only moves the floor under the deviation.
static MeasureOp standardizing(const Lowering *lowering, Dtype dtype) {
    MeasureOp op = {.kind = MEASURE_STANDARDIZE,
                    .dtype = dtype,
                    .inverse_count = (float)(1 / (double)rect_area(rect_of(lowering->size)))};
    for (int channel = 0; channel < 3; channel++) {
        double least = 1, scale = 1, offset = 0;
        for (size_t i = 0; i < lowering->normalization_count; i++) {
            const Normalization *next = &lowering->normalizations[i];
            if (i < lowering->normalized_before_standardizing) {
                least *= next->std[channel];
            } else {
                scale /= next->std[channel];
                offset = (offset - next->mean[channel]) / next->std[channel];
            }
        }
        op.least_variance[channel] = (float)MIN(MAX(least * least, 1e-30), 1e30);
        op.scale[channel] = (float)scale;
        op.offset[channel] = (float)offset;
    }
    return op;
}

// Takes erased values back to levels. Standardizing is taken to have met a typical photograph.
static void show_erasures(const Lowering *lowering, Dtype dtype) {
    static const Normalization TYPICAL = {{0.5F, 0.5F, 0.5F}, {0.25F, 0.25F, 0.25F}};
    size_t first = lowering->standardizes ? lowering->normalized_before_standardizing : 0;
    for (size_t e = 0; e < lowering->plan->erasure_count && dtype_is_float(dtype); e++)
        for (int channel = 0; channel < 3; channel++) {
            float *mean = &lowering->plan->erasures[e].mean[channel],
                  *deviation = &lowering->plan->erasures[e].deviation[channel];
            for (size_t i = lowering->normalization_count + lowering->standardizes; i > first;
                 i--) {
                const Normalization *undone =
                    lowering->standardizes && i == first + 1
                        ? &TYPICAL
                        : &lowering->normalizations[i - 1 - lowering->standardizes];
                *mean = *mean * undone->std[channel] + undone->mean[channel];
                *deviation *= undone->std[channel];
            }
            *mean *= 255;
            *deviation *= 255;
        }
}

static void lower_store(Planner *planner) {
    const Spec *spec = planner->spec;
    Plan *plan = &planner->plan;
    Lowering *lowering = &planner->lowering;
    Step store = {
        .kind = STEP_STORE, .size = lowering->size, .remap = remap_identity(lowering->size)};
    plan->tensor = spec_result_type(spec, lowering->size);
    if (spec->result == RESULT_HISTOGRAM) {
        store.measure.kind = MEASURE_COUNTS;
    } else if (spec->result == RESULT_PICTURE) {
        show_erasures(lowering, spec->dtype);
    } else if (lowering->standardizes) {
        store.measure = standardizing(lowering, spec->dtype);
    } else if (spec->dtype != DTYPE_UINT8) {
        store.data = current_values(planner);
        plan->formula = planner->formula_fits ? &planner->formula : NULL;
    }
    // Whatever gave the picture its size answers for it.
    lowering->op = NO_OP;
    Size size = plan->source_size;
    for (const Step *step = plan->steps; step && step < plan->steps + plan->step_count;
         size = step++->size)
        if (!size_equals(step->size, size))
            lowering->op = step->op;
    lower_step(lowering, store);
}

Plan *planner_lower(Planner *planner, Size stored, int orientation, SampleKey key, Text *trace,
                    Error *error) {
    const Spec *spec = planner->spec;
    Lowering *lowering = &planner->lowering;
    plan_reset(&planner->plan, stored);
    lowering->op = NO_OP;
    lowering->size = stored;
    lowering->channels = mode_channels(spec->mode);
    lowering->space = SPACE_RGB;
    lowering->default_fill = 0;
    lowering->normalization_count = 0;
    lowering->standardizes = false;

    if (spec->mode == MODE_GRAY)
        lower_point(lowering, (PointOp){.kind = POINT_GRAY}, (StepData){0});
    if (orientation != TURN_NONE)
        lower_turn(lowering, orientation);
    if (!lower_ops(planner, key, trace, error))
        return NULL;
    lower_store(planner);
    return &planner->plan;
}
