#include "pipeline/explain.h"

#include "base/util.h"
#include "io/image_file.h"
#include "io/paths.h"
#include "pipeline/forecast.h"
#include "pipeline/optimize.h"
#include "pipeline/planner.h"

#include <stdlib.h>

#define POINT_NAME(constant, name) [constant] = (name),
static const char *const POINT_NAMES[] = {POINT_KINDS(POINT_NAME)};

static const char *const MEASURE_NAMES[] = {[MEASURE_CONTRAST] = "contrast",
                                            [MEASURE_AUTOCONTRAST] = "autocontrast",
                                            [MEASURE_EQUALIZE] = "equalize",
                                            [MEASURE_STANDARDIZE] = "standardize"};

static void describe_remap(const Step *step, Text *text) {
    Remap remap = step->remap;
    bool transposes = !remap.right.x, mirrors = remap.right.x + remap.right.y < 0,
         flips = remap.below.x + remap.below.y < 0;
    text_printf(text, "%s%s%s", transposes ? ", transposed" : "", mirrors ? ", mirrored" : "",
                flips ? ", upside down" : "");
    if (remap_pads(remap, step->region))
        text_printf(text, ", padded (%s)", BORDER_NAMES[remap.border]);
}

static void describe_work(const Plan *plan, const Step *step, Text *text) {
    static const char *const WARP_NAMES[] = {"nearest", "nearest, axis-aligned", "bilinear",
                                             "bicubic"};
    switch (step->kind) {
    case STEP_REMAP:
        text_add(text, "copy");
        describe_remap(step, text);
        break;
    case STEP_RESAMPLE:
        text_printf(text, "resample %s, %s, %d tap%s", step->resample.vertical ? "down" : "across",
                    step->resample.kernel ? "Gaussian" : FILTER_NAMES[step->resample.filter],
                    step->weights.taps, step->weights.taps == 1 ? "" : "s");
        break;
    case STEP_WARP:
        text_printf(text, "warp, %s", WARP_NAMES[step->warp.op.kind]);
        break;
    case STEP_CONVOLVE:
        text_printf(text, "convolve %dx%d%s", step->convolve.extent.width,
                    step->convolve.extent.height, step->convolve.sharpens ? ", blend" : "");
        break;
    case STEP_POINT:
        text_add(text, POINT_NAMES[step->point.kind]);
        break;
    case STEP_STORE:
        text_printf(text, "store %s%s", DTYPE_NAMES[plan->tensor.dtype],
                    step->data.length ? " through a table" : "");
        describe_remap(step, text);
        text_add(text, plan->erasure_count ? ", erasing" : "");
        break;
    }
    if (step->measure.kind)
        text_printf(text, ", from a histogram (%s)", MEASURE_NAMES[step->measure.kind]);
}

static void describe_line(Text *text, const char *work, Rect region, Size size) {
    text_printf(text, "  %-60s %dx%d", work, region.width, region.height);
    if (rect_area(region) < rect_area(rect_of(size)))
        text_printf(text, " at %d,%d of %dx%d", region.x, region.y, size.width, size.height);
    text_add(text, "\n");
}

static void describe_output(TensorType type, bool fixed_size, Text *text) {
    int32_t sides[3];
    tensor_dimensions(type, sides);
    text_printf(text, "output: [%d, %d, %d] %s, %s, ", sides[0], sides[1], sides[2],
                DTYPE_NAMES[type.dtype], LAYOUT_NAMES[type.layout]);
    text_add_size(text, tensor_bytes(type));
    text_add(text, fixed_size
                       ? " for every image\n"
                       : " here; the size differs between samples, so use --format files or png\n");
}

// Traced ops hold no objects, so each one runs from a brace to the next.
static void describe_ops(const char *list, Text *text) {
    text_add(text, "ops, as drawn for the first sample:\n");
    for (; (list = strchr(list, '{')); list++)
        text_printf(text, "  %.*s}\n", (int)strcspn(list, "}"), list);
}

static bool read_header(const char *path, Image *image, Error *error) {
    ImageFile file;
    if (!image_file_open(&file, path, NULL, error))
        return false;
    uint8_t *bytes = checked(malloc(MAX(file.length, 1)));
    bool read =
        image_file_read(&file, bytes, error) && image_open(image, bytes, file.length, error);
    image_file_close(&file);
    free(bytes);
    return read;
}

static bool describe_plan(Plan *plan, const char *ops, bool fixed_size, uint64_t max_pixels,
                          Text *text, Error *error) {
    size_t unfused = plan->step_count;
    plan_fuse(plan);
    if (!plan_narrow(plan, max_pixels, error))
        return false;
    describe_output(plan->tensor, fixed_size, text);
    describe_ops(ops, text);
    text_printf(text, "plan, %zu step%s fused into %zu; sizes are width x height:\n", unfused,
                unfused == 1 ? "" : "s", plan->step_count);
    describe_line(text, "decode", plan->source_region, plan->source_size);
    for (const Step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        Text work = {0};
        describe_work(plan, step, &work);
        describe_line(text, work.bytes, step->region, step->size);
        text_free(&work);
    }
    return true;
}

bool explain_spec(const Spec *spec, const char *image_path, SampleKey key, uint64_t max_pixels,
                  Text *text, Error *error) {
    Forecast forecast;
    if (!spec_forecast(spec, max_pixels, &forecast, error))
        return false;
    Image image = {.size = {500, 375}, .orientation = TURN_NONE};
    if (image_path && !read_header(image_path, &image, error)) {
        error->usage = !path_exists(image_path);
        return FAIL_AT(error, "%s", image_path);
    }
    int turn = image_turn(&image, spec->upright);
    Planner *planner = planner_create(spec);
    Text ops = {0};
    Plan *plan = planner_lower(planner, image.size, turn, key, &ops, error);
    while (!plan && !image_path &&
           image.size.width < IMAGE_MAX_SIDE / 2) { // a crop may want a larger one
        image.size = (Size){2 * image.size.width, 2 * image.size.height};
        ops.length = 0;
        plan = planner_lower(planner, image.size, turn, key, &ops, error);
    }
    text_printf(text, "input: %s of %dx%d%s\n",
                image_path ? image.codec->name : "an imagined picture", image.size.width,
                image.size.height, turn != TURN_NONE ? ", to be turned upright" : "");
    bool described =
        plan && describe_plan(plan, ops.bytes, forecast.fixed_size, max_pixels, text, error);
    text_free(&ops);
    planner_destroy(planner);
    return described;
}
