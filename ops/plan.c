#include "ops/plan.h"

#include "base/util.h"

#include <stdlib.h>

void plan_reset(Plan *plan, Size source_size) {
    while (plan->allocation_count)
        free(plan->allocations[--plan->allocation_count]);
    plan->source_size = source_size;
    plan->formula = NULL;
    plan->step_count = plan->erasure_count = 0;
}

void plan_free(Plan *plan) {
    plan_reset(plan, (Size){0});
    free(plan->steps);
    free(plan->erasures);
    free(plan->allocations);
}

void *plan_allocate(Plan *plan, size_t bytes) {
    plan->allocations = array_grow(plan->allocations, plan->allocation_count,
                                   &plan->allocation_capacity, sizeof(void *));
    return plan->allocations[plan->allocation_count++] = checked(malloc(bytes));
}

void plan_add_step(Plan *plan, Step step) {
    plan->steps = array_grow(plan->steps, plan->step_count, &plan->step_capacity, sizeof step);
    plan->steps[plan->step_count++] = step;
}

size_t step_table_bytes(const Step *step) {
    return step->kind == STEP_RESAMPLE ? resample_table_bytes(&step->weights)
           : step->kind == STEP_WARP   ? warp_table_bytes(&step->warp, step->region)
                                       : 0;
}

void step_fill_table(const Step *step, void *table) {
    if (step->kind == STEP_RESAMPLE)
        resample_fill_table(&step->resample, step->region, &step->weights, table);
    else if (step->kind == STEP_WARP)
        warp_fill_table(&step->warp, step->region, table);
}

size_t plan_pitch(Rect region) {
    return round_up((size_t)region.width, 8);
}

size_t plan_picture_bytes(Rect region) {
    return round_up((plan_pitch(region) * (size_t)region.height + PICTURE_SLACK) * sizeof(Pixel),
                    64);
}

void plan_measure_areas(const Plan *plan, Rect source, size_t area_bytes[2]) {
    area_bytes[0] = plan_picture_bytes(source);
    area_bytes[1] = 0;
    for (size_t i = 1; i < plan->step_count; i++)
        area_bytes[i % 2] = MAX(area_bytes[i % 2], plan_picture_bytes(plan->steps[i - 1].region));
}
