// A preprocessor_config.json, read as the Pillow-based image processors of transformers do.
#include "base/names.h"
#include "base/util.h"
#include "importers/recipe.h"
#include "io/paths.h"
#include "ops/op.h"
#include "pipeline/json_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What each processor does for a field that its config leaves out.
typedef struct {
    const char *name;
    const char *const *model_types;
    int32_t side;
    Filter filter;
    bool square_by_default, square_from_number;
    bool like_clip; // it crops, and has CLIP's mean
    bool has_crop_pct;
} Processor;

static const Processor PROCESSORS[] = {
    {"ViT", WORDS("vit", "vit_mae", "vit_msn", "swin", "swinv2"), 224, FILTER_BILINEAR,
     .square_by_default = true, .square_from_number = true},
    {"CLIP", WORDS("clip", "clip_vision_model"), 224, FILTER_BICUBIC, .like_clip = true},
    {"Siglip", WORDS("siglip", "siglip_vision_model"), 224, FILTER_BICUBIC,
     .square_by_default = true},
    {"Bit", WORDS("bit", "dinov2"), 224, FILTER_BICUBIC, .like_clip = true},
    {"ConvNext", WORDS("convnext", "convnextv2", "resnet", "regnet"), 384, FILTER_BICUBIC,
     .has_crop_pct = true},
};

static const char SUPPORTED[] =
    "the ViT, CLIP, Siglip, Bit (DINOv2) and ConvNext (ResNet) processors can be imported";

// Any other field must be null or false, since it may change pixels.
static const char *const KNOWN_FIELDS[] = {
    "image_processor_type", "feature_extractor_type", "processor_class", "do_resize", "size",
    "resample", "do_center_crop", "crop_size", "do_rescale", "rescale_factor", "do_normalize",
    "image_mean", "image_std", "default_to_square",
    // These change nothing in an RGB picture.
    "do_convert_rgb", "_valid_processor_keys", "transformers_version", "return_tensors", "device",
    "disable_grouping", "input_data_format", NULL};

static const Processor *find_by_class(const char *class) {
    const char *const *endings =
        WORDS("ImageProcessor", "ImageProcessorPil", "ImageProcessorFast", "FeatureExtractor");
    for (const Processor *processor = PROCESSORS;
         class && processor < PROCESSORS + COUNT_OF(PROCESSORS); processor++) {
        size_t length = strlen(processor->name);
        if (strncmp(class, processor->name, length) == 0 &&
            names_find(endings, class + length) >= 0)
            return processor;
    }
    return NULL;
}

static const Processor *find_by_model(const char *model_type) {
    for (const Processor *processor = PROCESSORS;
         model_type && processor < PROCESSORS + COUNT_OF(PROCESSORS); processor++)
        if (names_find(processor->model_types, model_type) >= 0)
            return processor;
    return NULL;
}

// An old config names no class. transformers then asks the model's config.json, which lies beside
// it.
static const Processor *find_unnamed(const cJSON *config, const char *path, Text *note,
                                     Error *error) {
    char *folder = path_folder_prefix(path), *sibling = format_string("%sconfig.json", folder);
    cJSON *model = json_load_object(sibling, &(Error){0});
    const cJSON *type = field_of(model, "model_type");
    const Processor *processor = find_by_model(cJSON_GetStringValue(type));
    if (!field_of(config, "size") && !field_of(config, "image_mean")) {
        error_set_usage(
            error, "not a preprocessor_config.json of Hugging Face, nor a config.json of timm");
        processor = NULL;
    } else if (type && !processor) {
        field_refuse(type, SUPPORTED, error);
    } else if (!type && (field_of(config, "crop_size") || field_of(config, "do_center_crop") ||
                         field_of(config, "crop_pct"))) {
        error_set_usage(error, "image_processor_type: missing, and processors crop differently; "
                               "add it, or put the model's config.json beside this file");
    } else if (!type) {
        text_add(note, "the config names no processor, so it was read as ViT's");
        processor = PROCESSORS;
    }
    cJSON_Delete(model);
    free(sibling);
    free(folder);
    return processor;
}

static const Processor *find_processor(const cJSON *config, const char *path, Text *note,
                                       Error *error) {
    const cJSON *class = field_of(config, "image_processor_type");
    class = class ? class : field_of(config, "feature_extractor_type");
    if (!class)
        return find_unnamed(config, path, note, error);
    const Processor *processor = find_by_class(cJSON_GetStringValue(class));
    if (!processor)
        field_refuse(class, SUPPORTED, error);
    return processor;
}

static bool check_other_fields(const cJSON *config, const Processor *processor, Error *error) {
    for (const cJSON *field = config->child; field; field = field->next) {
        bool known = names_find(KNOWN_FIELDS, field->string) >= 0 ||
                     (processor->has_crop_pct && strcmp(field->string, "crop_pct") == 0) ||
                     (strcmp(field->string, "data_format") == 0 && cJSON_IsString(field) &&
                      strcmp(field->valuestring, "channels_first") == 0);
        if (!known && !cJSON_IsNull(field) && !cJSON_IsFalse(field))
            return field_refuse(field, "it may change pixels, and has no equivalent", error);
    }
    return true;
}

// Sets `*size`, or else `*shorter_side`.
static bool read_size(const cJSON *field, bool square_from_number, Size *size,
                      int32_t *shorter_side, Error *error) {
    const cJSON *height = cJSON_IsArray(field) ? field->child : field_of(field, "height");
    const cJSON *width =
        cJSON_IsArray(field) ? cJSON_GetArrayItem(field, 1) : field_of(field, "width");
    const cJSON *shorter = cJSON_IsNumber(field) ? field : field_of(field, "shortest_edge");
    int given = 0;
    for (const cJSON *item = field->child; item; item = item->next)
        given += !cJSON_IsNull(item);
    *size = (Size){0};
    *shorter_side = 0;
    if (given == 2 && field_is_side(height) && field_is_side(width))
        *size = (Size){width->valueint, height->valueint};
    else if (given > 1 || !field_is_side(shorter))
        return field_refuse(field, "expected one number, shortest_edge alone, or height and width",
                            error);
    else if (shorter == field && square_from_number)
        *size = (Size){shorter->valueint, shorter->valueint};
    else
        *shorter_side = shorter->valueint;
    return true;
}

// ConvNext crops part of a small size, and squashes to a large one.
static bool apply_crop_pct(const cJSON *config, Recipe *recipe, Error *error) {
    double kept = 224.0 / 256;
    Size square = {recipe->shorter_side, recipe->shorter_side};
    if (!recipe->shorter_side)
        return field_refuse(field_of(config, "size"), "this processor needs shortest_edge", error);
    if (!field_read_share(config, "crop_pct", &kept, error))
        return false;
    *(square.width < 384 ? &recipe->crops[0] : &recipe->resized) = square;
    recipe->shorter_side = square.width < 384 ? (int32_t)(square.width / kept) : 0;
    return true;
}

static bool read_resize(const cJSON *config, const Processor *processor, Recipe *recipe,
                        Error *error) {
    static const Filter PILLOW_FILTERS[] = {FILTER_NEAREST, FILTER_LANCZOS, FILTER_BILINEAR,
                                            FILTER_BICUBIC, FILTER_BOX,     FILTER_HAMMING};
    const cJSON *size = field_of(config, "size"), *resample = field_of(config, "resample");
    if (resample && (!cJSON_IsNumber(resample) || resample->valuedouble != resample->valueint ||
                     (size_t)resample->valueint >= COUNT_OF(PILLOW_FILTERS)))
        return field_refuse(resample, "expected one of Pillow's filters 0 to 5", error);
    recipe->filter = resample ? PILLOW_FILTERS[resample->valueint] : processor->filter;
    if (processor->square_by_default)
        recipe->resized = (Size){processor->side, processor->side};
    else
        recipe->shorter_side = processor->side;
    bool square = processor->square_from_number;
    return field_read_flag(config, "default_to_square", &square, error) &&
           (!size || read_size(size, square, &recipe->resized, &recipe->shorter_side, error)) &&
           (!processor->has_crop_pct || apply_crop_pct(config, recipe, error));
}

static bool read_crop(const cJSON *config, const Processor *processor, Recipe *recipe,
                      Error *error) {
    const cJSON *size = field_of(config, "crop_size");
    int32_t shorter_side = 0;
    recipe->crops[1] = (Size){processor->side, processor->side};
    if (!size)
        return processor->like_clip ||
               REFUSE(error, "crop_size: missing, though do_center_crop is true");
    return read_size(size, true, &recipe->crops[1], &shorter_side, error) &&
           (!shorter_side || field_refuse(size, "expected height and width", error));
}

static bool read_numbers(const cJSON *config, const Processor *processor, Recipe *recipe,
                         Error *error) {
    static const double CLIP_MEAN[] = {0.48145466, 0.4578275, 0.40821073},
                        CLIP_STD[] = {0.26862954, 0.26130258, 0.27577711};
    for (int i = 0; i < 3; i++) {
        recipe->mean[i] = processor->like_clip ? CLIP_MEAN[i] : 0.5;
        recipe->std[i] = processor->like_clip ? CLIP_STD[i] : 0.5;
    }
    const cJSON *rescales = field_of(config, "do_rescale"),
                *factor = field_of(config, "rescale_factor");
    if (rescales && !cJSON_IsTrue(rescales))
        return field_refuse(rescales, "floats are always on the 0..1 scale", error);
    if (factor && fabs(factor->valuedouble * 255 - 1) > 1e-12)
        return field_refuse(factor, "the factor is always 1/255", error);
    return field_read_flag(config, "do_normalize", &recipe->normalizes, error) &&
           field_read_channels(config, "image_mean", recipe->mean, error) &&
           field_read_channels(config, "image_std", recipe->std, error);
}

bool hugging_face_read(const cJSON *config, const char *path, Recipe *recipe, Text *note,
                       Error *error) {
    const Processor *processor = find_processor(config, path, note, error);
    if (!processor)
        return false;
    *recipe = (Recipe){.crops_round_down = true, .normalizes = true};
    bool resizes = true, crops = processor->like_clip;
    return check_other_fields(config, processor, error) &&
           field_read_flag(config, "do_resize", &resizes, error) &&
           field_read_flag(config, "do_center_crop", &crops, error) &&
           (!resizes || read_resize(config, processor, recipe, error)) &&
           (!crops || read_crop(config, processor, recipe, error)) &&
           read_numbers(config, processor, recipe, error);
}
