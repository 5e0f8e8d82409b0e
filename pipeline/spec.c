#include "pipeline/spec.h"

#include "base/util.h"
#include "pipeline/json_file.h"
#include "pipeline/params.h"
#include "pipeline/spec_ops.h"

enum { PILLOW };
enum { MODE, ORIENTATION, ALPHA };
enum { DTYPE, LAYOUT };
enum { INPUT, OUTPUT, TOP_LEVEL };

static const Param TOP_LEVEL_PARAMS[] = {
    [PILLOW] = {"pillow", "The version of Pillow whose pixels to give.", "12",
                .kind = PARAM_CONSTANT, .min = 12, .max = 13.1},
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

static bool read_section(const cJSON *root, SpecSection section, Value *values, Error *error) {
    const cJSON *object = cJSON_GetObjectItemCaseSensitive(root, section.name);
    if (object && !cJSON_IsObject(object))
        return REFUSE(error, "%s: expected an object, such as {\"%s\": %s}", section.name,
                      section.params->name, section.params->preset);
    return ((!object || params_check_keys(object, section.params, NULL, error)) &&
            params_read(section.params, object, values, error)) ||
           params_fail_inside(section.name, error);
}

static bool read_settings(Spec *spec, const cJSON *root, Error *error) {
    Value top[MAX_PARAMS] = {0}, input[MAX_PARAMS] = {0}, output[MAX_PARAMS] = {0};
    if (!params_check_keys(root, TOP_LEVEL_PARAMS, WORDS("input", "ops", "output"), error) ||
        !params_read(TOP_LEVEL_PARAMS, root, top, error) ||
        !read_section(root, SPEC_SECTIONS[INPUT], input, error) ||
        !read_section(root, SPEC_SECTIONS[OUTPUT], output, error))
        return false;
    spec->pillow_version = value_number(top[PILLOW]);
    spec->mode = (InputMode)input[MODE].choice;
    spec->upright = input[ORIENTATION].choice == 0;
    spec->rules.indices = spec->mode == MODE_INDEX;
    spec->rules.drop_alpha = input[ALPHA].is_choice;
    spec->rules.background = value_pixel(input[ALPHA]);
    spec->dtype = (Dtype)output[DTYPE].choice;
    spec->layout = (Layout)output[LAYOUT].choice;
    return true;
}

static bool read_spec(Spec *spec, cJSON *root, Error *error) {
    bool valid = read_settings(spec, root, error) &&
                 spec_read_ops(spec, cJSON_GetObjectItemCaseSensitive(root, "ops"), error);
    spec->json = checked(cJSON_PrintUnformatted(root));
    cJSON_Delete(root);
    return valid;
}

bool spec_parse(Spec *spec, const char *text, Error *error) {
    *spec = (Spec){0};
    cJSON *root = json_parse_object(text, error);
    return root && read_spec(spec, root, error);
}

bool spec_load(Spec *spec, const char *path, Error *error) {
    *spec = (Spec){0};
    cJSON *root = json_load_object(path, error);
    return root && (read_spec(spec, root, error) || FAIL_AT(error, "%s", path));
}

void spec_free(Spec *spec) {
    spec_free_ops(&spec->ops);
    cJSON_free(spec->json);
    *spec = (Spec){0};
}

TensorType spec_result_type(const Spec *spec, Size size) {
    if (spec->result == RESULT_HISTOGRAM)
        return (TensorType){DTYPE_INT32, LAYOUT_CHW, 3, {256, 1}};
    if (spec->result == RESULT_PICTURE)
        return (TensorType){DTYPE_UINT8, LAYOUT_HWC, spec->channels, size};
    return (TensorType){spec->dtype, spec->layout, spec->channels, size};
}
