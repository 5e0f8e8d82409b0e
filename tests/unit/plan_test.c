// Fused or not, on every instruction set and on the device, a plan gives the same bytes.
#include "base/util.h"
#include "pipeline/optimize.h"
#include "tests/unit/support.h"

#include <stdlib.h>

// Noise that depends on the position alone, so that any region can be made by itself.
static bool decode_noise(const Image *image, const DecodeRequest *request, Error *error) {
    (void)image, (void)error;
    Rect region = request->region;
    for (int32_t y = region.y; y < region.y + region.height; y++) {
        Picture row = {request->scratch, (size_t)region.width, {region.x, y, region.width, 1}};
        for (int32_t x = region.x; x < region.x + region.width; x++) {
            uint64_t mixed = ((uint64_t)y << 20 | (uint64_t)x) * 0x9E3779B97F4A7C15U;
            *picture_at(&row, x, y) = (Pixel)((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9U >> 32);
        }
        request->take_rows(request->receiver, &row);
    }
    return true;
}

static const Codec NOISE = {.decode = decode_noise};

static void add_random_op(Text *text, Random *random) {
    const char *filter = FILTER_NAMES[random_integer(random, 0, FILTER_LANCZOS)];
    switch (random_integer(random, 0, 4)) {
    case 0:
        text_printf(text, "{'op':'resize','width':[1,70],'height':[1,70],'filter':'%s'}", filter);
        break;
    case 1:
        text_add(text, "{'op':'crop','top':[-8,20],'left':[-8,20],'height':[1,40],'width':[1,40]}");
        break;
    case 2:
        text_printf(text, "{'op':'flip','direction':'%s'}",
                    random_integer(random, 0, 1) ? "vertical" : "horizontal");
        break;
    case 3:
        text_printf(text,
                    "{'op':'random_resized_crop','width':[1,600],'height':[1,50],'filter':'%s'}",
                    filter);
        break;
    default:
        text_add(text, "{'op':'center_crop','width':[1,50],'height':[1,50]}");
    }
}

static void describe_random_spec(Text *text, Random *random) {
    text_printf(text, "{'input':{'mode':'%s'},'output':{'dtype':'%s','layout':'%s'},'ops':[",
                random_integer(random, 0, 3) ? "rgb" : "gray",
                DTYPE_NAMES[random_integer(random, 0, DTYPE_INT32)],
                LAYOUT_NAMES[random_integer(random, 0, 1)]);
    for (int left = random_integer(random, 0, 5); left; left--) {
        add_random_op(text, random);
        text_add(text, left > 1 ? "," : "");
    }
    text_add(text, "]}");
}

static void check_everywhere(ClEngine *engine, const Image *image, const Plan *plan,
                             const uint8_t *expected, const char *spec) {
    const CpuLoops *sets[MAX_INSTRUCTION_SETS];
    size_t count = cpu_loops_supported(sets);
    for (size_t i = 0; i <= count; i++) {
        uint8_t *sample = i < count ? execute_on_cpu(sets[i], image, plan)
                                    : execute_on_device(engine, image, plan, false);
        cr_assert(sample && memcmp(sample, expected, tensor_bytes(plan->tensor)) == 0,
                  "%s differs on %s", spec, i < count ? sets[i]->name : "the device");
        free(sample);
    }
}

Test(plan, random_op_lists_give_the_same_bytes_everywhere) {
    ClEngine *engine = start_test_engine();
    for (uint64_t seed = 0; seed < 600; seed++) {
        SampleKey key = {.seed = seed};
        Random random = random_start(key, 0);
        Text text = {0};
        Spec spec;
        Error error;
        describe_random_spec(&text, &random);
        cr_assert(parse_quoted(&spec, text.bytes, &error), "%s", error.text);
        Image image = {.codec = &NOISE};
        image.size.width = random_integer(&random, 1, seed % 10 ? 60 : 1200);
        image.size.height = random_integer(&random, 1, 90);
        Planner *planner = planner_create(&spec);
        Plan *plan =
            planner_lower(planner, image.size, random_integer(&random, 1, 8), key, NULL, &error);
        cr_assert(plan && plan_narrow(plan, UINT64_MAX, &error));
        uint8_t *expected = execute_on_cpu(&PORTABLE_LOOPS, &image, plan);
        check_everywhere(engine, &image, plan, expected, text.bytes);
        plan_fuse(plan);
        cr_assert(plan_narrow(plan, UINT64_MAX, &error));
        check_everywhere(engine, &image, plan, expected, text.bytes);
        free(expected);
        planner_destroy(planner);
        spec_free(&spec);
        text_free(&text);
    }
    cl_engine_stop(engine);
}

Test(plan, crops_and_flips_cost_nothing_and_narrow_the_source) {
    Spec spec;
    Error error;
    cr_assert(parse_quoted(
        &spec, "{'ops':[{'op':'flip'},{'op':'resize','size':256},{'op':'center_crop','size':224}]}",
        &error));
    Planner *planner = planner_create(&spec);
    Plan *plan = planner_lower(planner, (Size){512, 1024}, 6, (SampleKey){0}, NULL, &error);
    plan_fuse(plan);
    cr_assert(plan_narrow(plan, UINT64_MAX, &error));
    cr_assert_eq(plan->step_count, 3); // two passes and the store
    // Twice the crop, and one pixel on each side for the filter.
    cr_assert_arr_eq(&plan->source_region, (&(Rect){31, 287, 450, 450}), sizeof(Rect));
    planner_destroy(planner);
    spec_free(&spec);
}
