// Fused or not, on every instruction set and on the device, a plan gives the same bytes.
#include "base/util.h"
#include "pipeline/optimize.h"
#include "tests/unit/support.h"

#include <stdlib.h>

// It depends on the position alone, so that any region can be made by itself.
static Pixel noise_at(int32_t x, int32_t y) {
    uint64_t mixed = ((uint64_t)y << 20 | (uint64_t)x) * 0x9E3779B97F4A7C15U;
    return (Pixel)((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9U >> 32);
}

// The height of its strips varies from image to image.
static bool decode_noise(const Image *image, const DecodeRequest *request, Error *error) {
    (void)error;
    Rect region = request->region;
    int32_t strip_rows = STRIP_ROWS - image->size.width % STRIP_ROWS,
            end = region.y + region.height;
    for (int32_t top = region.y; top < end; top += strip_rows) {
        Picture strip = {request->scratch,
                         (size_t)region.width,
                         {region.x, top, region.width, MIN(strip_rows, end - top)}};
        for (int32_t y = top; y < top + strip.region.height; y++)
            for (int32_t x = region.x; x < region.x + region.width; x++)
                *picture_at(&strip, x, y) = noise_at(x, y);
        request->take_rows(request->receiver, &strip);
    }
    return true;
}

static const Codec NOISE = {.decode = decode_noise};

// Ranges make every sample differ. None of these changes the number of channels or needs three.
static const char *const PIXEL_OPS[] = {
    "'resize','width':[1,70],'height':[1,70],'filter':'nearest'",
    "'resize','width':[1,70],'height':[1,70],'filter':'box'",
    "'resize','width':[1,70],'height':[1,70],'filter':'lanczos'",
    "'random_resized_crop','width':[1,600],'height':[1,50]",
    "'random_resized_crop','width':[1,60],'height':[1,50],'filter':'bicubic'",
    "'letterbox','width':[1,50],'height':[1,50],'filter':'hamming','fill':9",
    "'crop','top':[-8,20],'left':[-8,20],'height':[1,40],'width':[1,40]",
    "'center_crop','width':[1,50],'height':[1,50]",
    "'random_crop','width':[1,50],'height':[1,50],'pad_if_needed':true,'padding_mode':'symmetric'",
    "'pad','padding':[1,0,30,7],'mode':'reflect'",
    "'pad','padding':[9,0],'mode':'symmetric'",
    "'pad','padding':[2,5],'mode':'edge'",
    "'pad','padding':3,'fill':200",
    "'flip'",
    "'flip','direction':'vertical'",
    "'rotate','angle':90,'expand':true",
    "'rotate','angle':-90,'expand':true",
    "'rotate','angle':[-180,180],'expand':true",
    "'rotate','angle':[-30,30],'filter':'bilinear','fill':77",
    "'affine','scale':[0.3,3],'translate_x':[-0.3,0.3]",
    "'affine','angle':[-90,90],'scale':[0.5,2],'shear_y':[-30,30],'filter':'bicubic'",
    "'color_jitter','brightness':0.5,'contrast':0.5,'saturation':0.9,'hue':0.4",
    "'rand_augment','num_ops':3,'magnitude':[0,30]",
    "'trivial_augment','filter':'bilinear'",
    "'gamma','gamma':[0.2,4]",
    "'invert'",
    "'equalize'",
    "'autocontrast'",
    "'grayscale','p':0.5",
    "'sharpness','factor':[0,3]",
    "'gaussian_blur','sigma':[0.1,4]",
    "'convolve','kernel':[[0.3,-0.2,0.1,0.4],[0.11,0.7,-0.3,0]]",
    "'convolve','kernel':[[0.5],[0.1],[-0.2],[0.3],[0.1],[0.1],[0.2],[-0.3],[0.1],[0.1]]",
    "'convolve','kernel':[[0.5,0.1,-0.2,0.3,0.1,0.1,0.2,-0.3,0.1,0.1]]",
    "'noise','sigma':[0,0.3]",
    "'one_of','ops':[{'op':'solarize','threshold':[0,255]},{'op':'posterize','bits':[0,8]}]",
};

static const char *const COLOUR_OPS[] = {
    "'convert','to':'hsv'",
    "'convert','to':'ycbcr'",
    "'convert','to':'bgr'",
    "'convert','to':'rgb'",
    "'color_matrix','matrix':[[0.3,0.5,0.2,9],[0,1.1,0,0],[-1,1,1,0.5]]",
};

// In this order, each by chance. All but the first need a float dtype.
static const char *const LAST_OPS[] = {
    "'random_erase','value':3,'p':1",
    "'normalize','mean':0.4,'std':0.2",
    "'standardize'",
    "'random_erase','value':'random'",
};

static bool by_chance(Random *random, int32_t one_in) {
    return random_integer(random, 1, one_in) == 1;
}

static void describe_random_spec(Text *text, Random *random) {
    bool gray = by_chance(random, 4);
    Dtype dtype = (Dtype)random_integer(random, 0, DTYPE_INT32);
    text_printf(text, "{'input':{'mode':'%s'},'output':{'dtype':'%s','layout':'%s'},'ops':[",
                gray ? "gray" : "rgb", DTYPE_NAMES[dtype],
                LAYOUT_NAMES[random_integer(random, 0, 1)]);
    for (int left = random_integer(random, 0, 6); left; left--)
        text_printf(text, "{'op':%s},",
                    !gray && by_chance(random, 7)
                        ? COLOUR_OPS[random_integer(random, 0, COUNT_OF(COLOUR_OPS) - 1)]
                        : PIXEL_OPS[random_integer(random, 0, COUNT_OF(PIXEL_OPS) - 1)]);
    if (!gray && by_chance(random, 10))
        text_add(text, "{'op':'convert','to':'lab'},");
    if (!gray && dtype_is_float(dtype) && by_chance(random, 3))
        text_add(text, "{'op':'normalize','mean':[0.485,0.456,0.406],'std':[0.229,0.224,0.225]},");
    for (size_t i = 0; i < (dtype_is_float(dtype) ? COUNT_OF(LAST_OPS) : 1); i++)
        if (by_chance(random, 4))
            text_printf(text, "{'op':%s},", LAST_OPS[i]);
    text->length -= text->bytes[text->length - 1] == ',';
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

static void check_spec(ClEngine *engine, const char *text, ResultKind result, Size size, int turn,
                       SampleKey key) {
    Spec spec;
    Error error;
    cr_assert(parse_quoted(&spec, text, &error), "%s", error.text);
    spec.result = result;
    Image image = {.codec = &NOISE, .size = size};
    Planner *planner = planner_create(&spec);
    Plan *plan = planner_lower(planner, size, turn, key, NULL, &error);
    cr_assert(plan && plan_narrow(plan, UINT64_MAX, &error));
    uint8_t *expected = execute_on_cpu(&PORTABLE_LOOPS, &image, plan);
    check_everywhere(engine, &image, plan, expected, text);
    plan_fuse(plan);
    cr_assert(plan_narrow(plan, UINT64_MAX, &error));
    check_everywhere(engine, &image, plan, expected, text);
    free(expected);
    planner_destroy(planner);
    spec_free(&spec);
}

Test(plan, random_op_lists_give_the_same_bytes_everywhere) {
    ClEngine *engine = start_test_engine();
    for (uint64_t seed = 0; seed < 2000; seed++) {
        SampleKey key = {.seed = seed};
        Random random = random_start(key, 0);
        Text text = {0};
        describe_random_spec(&text, &random);
        ResultKind result = seed % 16 == 1   ? RESULT_HISTOGRAM
                            : seed % 16 == 2 ? RESULT_PICTURE
                                             : RESULT_TENSOR;
        Size size;
        size.width = random_integer(&random, 1, seed % 10 ? 60 : 1200);
        size.height = random_integer(&random, 1, 90);
        check_spec(engine, text.bytes, result, size, random_integer(&random, 1, 8), key);
        text_free(&text);
    }
    cl_engine_stop(engine);
}

Test(plan, sizes_around_the_limits_of_the_loops_give_the_same_bytes_everywhere) {
    static const struct {
        const char *op;
        Size size;
    } CASES[] = {
        {"'resize','width':[4,40],'height':3", {9000, 3}}, // taps that fill a tile, or overflow it
        {"'resize','width':[4,40],'height':3,'filter':'box'", {18000, 3}},
        {"'resize','width':9,'height':[1,3],'filter':'lanczos'", {9, 5000}},
        {"'resize','width':[9000,9100],'height':2,'filter':'bicubic'",
         {700, 2}}, // too long to cache
        {"'gaussian_blur','sigma':[40,100]", {1100, 2}},
        {"'standardize'", {70000, 1}}, // squares that pass 32 bits
        {"'convert','to':'lab'", {700, 2}},
    };
    ClEngine *engine = start_test_engine();
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *text = format_string("{'ops':[{'op':%s}]}", CASES[i].op);
        for (uint64_t seed = 0; seed < 16; seed++)
            check_spec(engine, text, RESULT_TENSOR, CASES[i].size, 1 + (int)seed % 4,
                       (SampleKey){.seed = seed});
        free(text);
    }
    cl_engine_stop(engine);
}

// Each resample differs from the one before in one way, and there are more than the cache holds.
Test(plan, cached_weights_are_those_that_would_be_computed) {
    Random random = random_start((SampleKey){0}, 0);
    int32_t choices[7] = {0};
    size_t uncached = 0;
    for (int i = 0; i < 3000; i++) {
        choices[random_integer(&random, 0, COUNT_OF(choices) - 1)] = random_integer(&random, 0, 5);
        Resample resample = {(Filter)choices[0], .mirrored = choices[1] % 2,
                             .window = {choices[2], 0, 400 + choices[3], 1},
                             .length = 300 + choices[4]};
        Rect region = {choices[5], 0, 280 + choices[6], 1};
        WeightLayout layout = resample_layout(&resample, region);
        size_t bytes = resample_table_bytes(&layout);
        int32_t *found = allocate_zeroed(bytes, 1), *computed = allocate_zeroed(bytes, 1);
        resample_fill_table(&resample, region, &layout, found);
        uncached += !layout.cached;
        layout.cached = NULL;
        resample_fill_table(&resample, region, &layout, computed);
        cr_assert(memcmp(found, computed, bytes) == 0);
        free(found);
        free(computed);
    }
    cr_assert(uncached > 0 && uncached < 2800);
}

Test(plan, tables_compose_and_the_last_joins_the_store) {
    Spec spec;
    Error error;
    cr_assert(parse_quoted(
        &spec,
        "{'ops':[{'op':'invert'},{'op':'flip'},{'op':'gamma','gamma':2},{'op':'hue','shift':0.1},"
        "{'op':'brightness','factor':2},{'op':'posterize','bits':3}]}",
        &error));
    Planner *planner = planner_create(&spec);
    Plan *plan = planner_lower(planner, (Size){9, 9}, 1, (SampleKey){0}, NULL, &error);
    plan_fuse(plan);
    cr_assert_eq(plan->step_count, 3); // a table, the hue and the store
    planner_destroy(planner);
    spec_free(&spec);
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
