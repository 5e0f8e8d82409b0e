#include "pipeline/spec.h"

#include "base/util.h"
#include "io/text_file.h"
#include "pipeline/params.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MAX_SPEC_BYTES MIB

enum { PILLOW };
enum { MODE, ORIENTATION, ALPHA };
enum { DTYPE, LAYOUT };
enum { INPUT, OUTPUT, TOP_LEVEL };

static const Param TOP_LEVEL_PARAMS[] = {
    [PILLOW] = {"pillow", "The major version of Pillow whose pixels to give.", "12",
                .kind = PARAM_CONSTANT, .whole = true, .min = 12, .max = 13},
    {0},
};

static const Param INPUT_PARAMS[] = {
    [MODE] = {"mode", "For masks, index keeps the stored values and resamples with nearest.",
              "\"rgb\"", WORDS("rgb", "gray", "index"), .kind = PARAM_CHOICE},
    [ORIENTATION] = {"orientation", "Whether to turn the picture as its metadata asks.", "\"exif\"",
                     WORDS("exif", "ignore"), .kind = PARAM_CHOICE},
    [ALPHA] = {"alpha", "The colour that transparency is laid over.", "[255, 255, 255]",
               WORDS("drop"), .kind = PARAM_CHANNELS, .whole = true, .min = 0, .max = 255},
    {0},
};

static const Param OUTPUT_PARAMS[] = {
    [DTYPE] = {"dtype", "Floats hold 0..1 before normalize; integers hold 0..255.", "\"float32\"",
               DTYPE_NAMES, .kind = PARAM_CHOICE},
    [LAYOUT] = {"layout", "Channels first or last.", "\"chw\"", LAYOUT_NAMES, .kind = PARAM_CHOICE},
    {0},
};

const SpecSection SPEC_SECTIONS[] = {
    [INPUT] = {"input", "How a file becomes a picture.", INPUT_PARAMS},
    [OUTPUT] = {"output", "How the last picture becomes a tensor.", OUTPUT_PARAMS},
    [TOP_LEVEL] = {"top level", "Beside input, ops and output.", TOP_LEVEL_PARAMS},
    {0},
};

// For an error that starts with a key of `parent`.
static bool fail_inside(const char *parent, Error *error) {
    Error inner = *error;
    return REFUSE(error, "%s.%s", parent, inner.text);
}

static bool read_section(const cJSON *root, SpecSection section, Value *values, Error *error) {
    const cJSON *object = cJSON_GetObjectItemCaseSensitive(root, section.name);
    if (object && !cJSON_IsObject(object))
        return REFUSE(error, "%s: expected an object, such as {\"%s\": %s}", section.name,
                      section.params->name, section.params->preset);
    return ((!object || params_check_keys(object, section.params, NULL, error)) &&
            params_read(section.params, object, values, error)) ||
           fail_inside(section.name, error);
}

static bool read_settings(Spec *spec, const cJSON *root, Error *error) {
    Value top[MAX_PARAMS], input[MAX_PARAMS], output[MAX_PARAMS];
    if (!params_check_keys(root, TOP_LEVEL_PARAMS, WORDS("input", "ops", "output"), error) ||
        !params_read(TOP_LEVEL_PARAMS, root, top, error) ||
        !read_section(root, SPEC_SECTIONS[INPUT], input, error) ||
        !read_section(root, SPEC_SECTIONS[OUTPUT], output, error))
        return false;
    spec->pillow_version = value_integer(top[PILLOW]);
    spec->mode = (InputMode)input[MODE].choice;
    spec->upright = input[ORIENTATION].choice == 0;
    spec->rules.indices = spec->mode == MODE_INDEX;
    spec->rules.drop_alpha = input[ALPHA].is_choice;
    spec->rules.background = pixel_of((uint32_t)value_for_channel(input[ALPHA], 0),
                                      (uint32_t)value_for_channel(input[ALPHA], 1),
                                      (uint32_t)value_for_channel(input[ALPHA], 2));
    spec->dtype = (Dtype)output[DTYPE].choice;
    spec->layout = (Layout)output[LAYOUT].choice;
    return true;
}

static bool read_op(Spec *spec, const cJSON *json, OpContext *context, Error *error) {
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, "op"));
    if (!name)
        return REFUSE(error, "op: expected the name of an op; `gpuprep ops` lists them");
    const OpType *type = op_type_find(name, error);
    if (!type)
        return FAIL_AT(error, "op");
    Op op = {.type = type};
    Value chance;
    if (!params_check_keys(json, type->params, WORDS("p", "op"), error) ||
        !params_read(type->params, json, op.values, error) ||
        !param_read(&CHANCE_PARAM, json, &chance, error) ||
        (type->check && !type->check(&op, context, error)))
        return false;
    unsigned occurrence = 0;
    for (size_t i = 0; i < spec->op_count; i++)
        occurrence += spec->ops[i].op.type == type;
    spec->ops[spec->op_count++] = (SpecOp){op, chance.numbers[0], random_op_key(name, occurrence)};
    return true;
}

static bool read_ops(Spec *spec, const cJSON *list, Error *error) {
    if (!cJSON_IsArray(list))
        return REFUSE(error,
                      "ops: %sexpected a list, such as [{\"op\": \"resize\", \"size\": 256}]",
                      list ? "" : "missing; ");
    int count = cJSON_GetArraySize(list);
    if (count > MAX_OPS)
        return REFUSE(error, "ops: %d ops, and the limit is %d", count, MAX_OPS);
    spec->ops = allocate_zeroed((size_t)count, sizeof *spec->ops);
    OpContext context = {.channels = spec->mode == MODE_RGB ? 3 : 1, .dtype = spec->dtype};
    for (const cJSON *json = list->child; json; json = json->next) {
        char place[32];
        snprintf(place, sizeof place, "ops[%zu]", spec->op_count);
        if (!cJSON_IsObject(json))
            return REFUSE(error, "%s: expected an object, such as {\"op\": \"flip\"}", place);
        if (!read_op(spec, json, &context, error))
            return fail_inside(place, error);
    }
    spec->channels = context.channels;
    return true;
}

static bool refuse_syntax(const char *text, const char *stop, Error *error) {
    size_t line = 1, column = 1;
    for (; text < stop; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + ((*text & 0xC0) != 0x80);
    }
    if (!stop[strspn(stop, " \t\r\n")])
        return REFUSE(error, "line %zu, column %zu: the JSON ends too early", line, column);
    return REFUSE(error,
                  "line %zu, column %zu: not valid JSON, which needs straight double quotes and "
                  "allows no comments or trailing commas",
                  line, column);
}

bool spec_parse(Spec *spec, const char *text, Error *error) {
    *spec = (Spec){0};
    const char *stop = text;
    cJSON *root = cJSON_ParseWithOpts(text, &stop, true);
    if (!root)
        return refuse_syntax(text, stop, error);
    bool valid = (cJSON_IsObject(root) || REFUSE(error, "expected an object: {\"ops\": [...]}")) &&
                 read_settings(spec, root, error) &&
                 read_ops(spec, cJSON_GetObjectItemCaseSensitive(root, "ops"), error);
    spec->json = checked(cJSON_PrintUnformatted(root));
    cJSON_Delete(root);
    return valid;
}

bool spec_load(Spec *spec, const char *path, Error *error) {
    *spec = (Spec){0};
    Text text = {0};
    bool loaded = text_file_read(path, MAX_SPEC_BYTES, &text, error) &&
                  (spec_parse(spec, text.bytes, error) || FAIL_AT(error, "%s", path));
    text_free(&text);
    return loaded;
}

void spec_free(Spec *spec) {
    free(spec->ops);
    cJSON_free(spec->json);
    *spec = (Spec){0};
}
