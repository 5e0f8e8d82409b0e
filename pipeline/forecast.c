#include "pipeline/forecast.h"

#include "base/util.h"
#include "pipeline/optimize.h"
#include "pipeline/planner.h"

enum { DRAWS = 16 };

// Between them, these give the smallest result that a spec can have.
static const Size TRIALS[] = {{500, 375}, {1, 1}, {333, 1000}, {3000, 31}, {4096, 4096}};

bool spec_forecast(const Spec *spec, uint64_t max_pixels, Forecast *forecast, Error *error) {
    Planner *planner = planner_create(spec);
    size_t planned = 0, refused = 0;
    bool fits = false;
    *forecast = (Forecast){0};
    for (size_t i = 0; i < DRAWS * COUNT_OF(TRIALS); i++) {
        Error problem;
        Plan *plan = planner_lower(planner, TRIALS[i % COUNT_OF(TRIALS)], TURN_NONE,
                                   (SampleKey){.index = i}, NULL, &problem);
        if (!plan)
            continue;
        Size size = plan->tensor.size;
        forecast->fixed_size =
            !planned++ || (forecast->fixed_size && size_equals(size, forecast->size));
        forecast->size = size;
        if (fits)
            continue;
        plan_fuse(plan);
        fits = plan_narrow(plan, max_pixels, &problem);
        if (!fits && !refused++)
            error_set_usage(error, "%s", problem.text);
    }
    planner_destroy(planner);
    return fits || !refused;
}
