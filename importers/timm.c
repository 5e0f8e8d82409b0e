// A timm model's `pretrained_cfg`, read as timm.data.create_transform does for evaluation.
#include "base/names.h"
#include "importers/recipe.h"
#include "ops/op.h"

#include <math.h>

static bool read_input_size(const cJSON *config, Recipe *recipe, Error *error) {
    const cJSON *field = field_of(config, "input_size"), *item[3];
    if (!field)
        return REFUSE(error, "input_size: missing");
    for (int i = 0; i < 3; i++)
        if (!cJSON_IsArray(field) || cJSON_GetArraySize(field) != 3 ||
            !field_is_side(item[i] = cJSON_GetArrayItem(field, i)))
            return field_refuse(field, "expected [channels, height, width]", error);
    recipe->gray = item[0]->valueint == 1;
    recipe->crops[0] = (Size){item[2]->valueint, item[1]->valueint};
    return recipe->gray || item[0]->valueint == 3 ||
           field_refuse(field, "pictures have 1 or 3 channels", error);
}

static bool read_word(const cJSON *config, const char *name, const char *const *words, int *choice,
                      Error *error) {
    const cJSON *field = field_of(config, name);
    if (!field || (cJSON_IsString(field) && (*choice = names_find(words, field->valuestring)) >= 0))
        return true;
    Text reason = {0};
    text_add(&reason, "expected ");
    names_describe(words, &reason);
    field_refuse(field, reason.bytes, error);
    text_free(&reason);
    return false;
}

bool timm_read(const cJSON *config, Recipe *recipe, Error *error) {
    *recipe = (Recipe){.drops_alpha = true,
                       .normalizes = true,
                       .mean = {0.485, 0.456, 0.406},
                       .std = {0.229, 0.224, 0.225}};
    int filter = FILTER_BICUBIC, squashes = 0;
    double kept = 0.875;
    if (!read_input_size(config, recipe, error) ||
        !read_word(config, "interpolation", FILTER_NAMES, &filter, error) ||
        !read_word(config, "crop_mode", WORDS("center", "squash"), &squashes, error) ||
        !field_read_share(config, "crop_pct", &kept, error) ||
        !field_read_channels(config, "mean", recipe->mean, error) ||
        !field_read_channels(config, "std", recipe->std, error))
        return false;
    const cJSON *border = field_of(config, "crop_border_pixels");
    if (border && border->valuedouble != 0)
        return field_refuse(border, "no op trims a border", error);
    recipe->filter = (Filter)filter;
    Size resized = {(int32_t)floor(recipe->crops[0].width / kept),
                    (int32_t)floor(recipe->crops[0].height / kept)};
    if (squashes)
        recipe->resized = resized;
    else
        recipe->shorter_side = resized.width;
    return squashes || resized.width == resized.height ||
           field_refuse(field_of(config, "input_size"),
                        "no op resizes to cover a box that is not square", error);
}
