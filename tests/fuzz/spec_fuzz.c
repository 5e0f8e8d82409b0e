// Any text as a spec. What is accepted must plan, and where the pictures are small it must run, to
// the same bytes with and without fusion.
#include "fallback/executor.h"
#include "pipeline/forecast.h"
#include "pipeline/optimize.h"
#include "pipeline/planner.h"
#include "tests/fuzz/fuzz.h"

#include <cjson/cJSON.h>
#include <math.h>

enum { MAX_PIXELS = 1 << 12 };

static bool draw_picture(const Image *image, const DecodeRequest *request, Error *error) {
    (void)image, (void)error;
    Rect region = request->region;
    for (int32_t y = region.y; y < region.y + region.height; y++) {
        Picture row = {request->scratch, (size_t)region.width, {region.x, y, region.width, 1}};
        for (int32_t x = region.x; x < region.x + region.width; x++)
            *picture_at(&row, x, y) = (Pixel)(x * 97 + y + 1) * 0x9E3779B1;
        request->take_rows(request->receiver, &row);
    }
    return true;
}

// NULL if the plan is too large.
static uint8_t *execute(Plan *plan, int dirt) {
    if (!plan_narrow(plan, MAX_PIXELS, &(Error){0}))
        return NULL;
    Image image = {.codec = &(Codec){.decode = draw_picture}, .size = plan->source_size};
    CpuJob job = {&PORTABLE_LOOPS, &image, .plan = plan,
                  .scratch = allocate_dirty(cpu_scratch_bytes(&image, plan), dirt),
                  .out = allocate_dirty(tensor_bytes(plan->tensor), dirt)};
    cpu_execute(&job, &(double){0}, &(Error){0});
    free(job.scratch);
    return job.out;
}

static void run_on_a_picture(const Spec *spec, Random *random) {
    Size size = {.width = random_integer(random, 1, 40)};
    size.height = random_integer(random, 1, 40);
    SampleKey key = {.seed = (uint64_t)random_integer(random, 0, 1000)};
    Planner *planner = planner_create(spec);
    Text trace = {0};
    Plan *plan =
        planner_lower(planner, size, random_integer(random, 1, 8), key, &trace, &(Error){0});
    if (plan) {
        uint8_t *naive = execute(plan, 0xA5);
        plan_fuse(plan);
        uint8_t *fused = execute(plan, 0x5A);
        assert(!naive || !fused || memcmp(naive, fused, tensor_bytes(plan->tensor)) == 0);
        free(naive);
        free(fused);
    }
    text_free(&trace);
    planner_destroy(planner);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = checked(strndup((const char *)bytes, length));
    Random random = random_from(bytes, length);
    Spec spec;
    Error error = {0};
    if (!spec_parse(&spec, text, &error))
        assert(error.usage && *error.text);
    else if (!one_in(&random, 16) || spec_forecast(&spec, MAX_PIXELS, &(Forecast){0}, &error))
        run_on_a_picture(&spec, &random); // a forecast takes many times as long
    spec_free(&spec);
    free(text);
    return 0;
}

// Mostly at the limits, or small.
static cJSON *random_number(const Param *param, Random *random) {
    double small = random_uniform(random, fmax(param->min, -40), fmin(param->max, 40));
    double any = random_uniform(random, param->min, param->max);
    double lowest = param->above_min ? nextafter(param->min, INFINITY) : param->min;
    double choices[] = {lowest, param->max, any, small, small, small / 20, round(small), 1e-300};
    double number = choices[random_integer(random, 0, COUNT_OF(choices) - 1)];
    return cJSON_CreateNumber(param->whole ? ceil(number) : number);
}

static cJSON *random_list(const Param *param, int32_t count, Random *random) {
    cJSON *list = cJSON_CreateArray();
    while (count--)
        cJSON_AddItemToArray(list, random_number(param, random));
    return list;
}

static cJSON *random_value(const Param *param, Random *random) {
    int32_t count = 0;
    while (param->choices && param->choices[count])
        count++;
    if (count && (param->kind == PARAM_CHOICE || one_in(random, 3)))
        return cJSON_CreateString(param->choices[random_integer(random, 0, count - 1)]);
    if (param->kind == PARAM_BOOLEAN)
        return cJSON_CreateBool(one_in(random, 2));
    count = random_integer(random, 1, MAX_NUMBERS);
    if (param->kind != PARAM_GRID)
        return one_in(random, 2) ? random_number(param, random) : random_list(param, count, random);
    cJSON *grid = cJSON_CreateArray();
    for (int32_t rows = random_integer(random, 1, MAX_NUMBERS); rows--;)
        cJSON_AddItemToArray(grid, random_list(param, count, random));
    return grid;
}

static void change_parameter(cJSON *object, const Param *params, Random *random) {
    int32_t count = 0;
    while (params[count].name)
        count++;
    if (!count || !cJSON_IsObject(object))
        return;
    const Param *param = &params[random_integer(random, 0, count - 1)];
    cJSON_DeleteItemFromObject(object, param->name);
    cJSON_AddItemToObject(object, param->name, random_value(param, random));
}

static cJSON *random_op(const cJSON *spec, Random *random) {
    const cJSON *ops = cJSON_GetObjectItem(spec, "ops");
    return cJSON_GetArrayItem(ops, random_integer(random, 0, MAX(cJSON_GetArraySize(ops), 1) - 1));
}

// Frees `spec`. Returns 0, which libFuzzer takes as no mutation, if it does not fit.
static size_t print_spec(cJSON *spec, uint8_t *out, size_t room) {
    bool fits = cJSON_PrintPreallocated(spec, (char *)out, (int)room, false);
    cJSON_Delete(spec);
    return fits ? strlen((char *)out) : 0;
}

// Changed bytes seldom leave a valid spec, so most mutations follow the parameter tables instead.
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
    Random random = random_start((SampleKey){.seed = seed}, 0);
    cJSON *spec = one_in(&random, 4) ? NULL : cJSON_ParseWithLength((const char *)bytes, length);
    if (!spec)
        return LLVMFuzzerMutate(bytes, length, room);
    cJSON *op = random_op(spec, &random);
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(op, "op"));
    const OpType *type = name ? op_type_find(name, &(Error){0}) : NULL;
    SpecSection section = SPEC_SECTIONS[random_integer(&random, 0, 1)];
    if (type && !one_in(&random, 8))
        change_parameter(op, type->params, &random);
    else
        change_parameter(cJSON_GetObjectItem(spec, section.name), section.params, &random);
    return print_spec(spec, bytes, room);
}

// Appends one of the other spec's ops.
size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t length, const uint8_t *other_bytes,
                                 size_t other_length, uint8_t *out, size_t room, unsigned seed) {
    Random random = random_start((SampleKey){.seed = seed}, 0);
    cJSON *spec = cJSON_ParseWithLength((const char *)bytes, length);
    cJSON *other = cJSON_ParseWithLength((const char *)other_bytes, other_length);
    cJSON *ops = cJSON_GetObjectItem(spec, "ops"), *op = random_op(other, &random);
    if (cJSON_IsArray(ops) && op)
        cJSON_AddItemToArray(ops, cJSON_Duplicate(op, true));
    cJSON_Delete(other);
    return print_spec(spec, out, room);
}
