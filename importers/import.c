#include "importers/import.h"

#include "importers/recipe.h"
#include "pipeline/json_file.h"
#include "pipeline/spec.h"

static void add_size(Text *text, Size size) {
    text_printf(text, ", \"size\": [%d, %d]", size.height, size.width);
}

static void add_channels(Text *text, const char *key, const double values[3], int count) {
    text_printf(text, ", \"%s\": ", key);
    text_add_numbers(text, values, count, ", ");
}

static void start_op(Text *text, const char *name) {
    text_printf(text, "%s\n    {\"op\": \"%s\"", text->bytes[text->length - 1] == '}' ? "," : "",
                name);
}

// Neither library looks at a picture's orientation.
static void write_spec(const Recipe *recipe, Text *text) {
    text_printf(text, "{\n  \"input\": {%s\"orientation\": \"ignore\"%s},\n  \"ops\": [",
                recipe->gray ? "\"mode\": \"gray\", " : "",
                recipe->drops_alpha ? ", \"alpha\": \"drop\"" : "");
    if (recipe->shorter_side || recipe->resized.width) {
        start_op(text, "resize");
        if (recipe->shorter_side)
            text_printf(text, ", \"size\": %d", recipe->shorter_side);
        else
            add_size(text, recipe->resized);
        text_printf(text, ", \"filter\": \"%s\"}", FILTER_NAMES[recipe->filter]);
    }
    for (int i = 0; i < 2; i++)
        if (recipe->crops[i].width) {
            start_op(text, "center_crop");
            add_size(text, recipe->crops[i]);
            text_add(text, recipe->crops_round_down ? ", \"round\": \"down\"}" : "}");
        }
    if (recipe->normalizes) {
        start_op(text, "normalize");
        add_channels(text, "mean", recipe->mean, recipe->gray ? 1 : 3);
        add_channels(text, "std", recipe->std, recipe->gray ? 1 : 3);
        text_add(text, "}");
    }
    text_add(text, "\n  ]\n}\n");
}

bool import_config(const char *path, Text *text, Text *note, Error *error) {
    cJSON *config = json_load_object(path, error);
    if (!config)
        return false;
    const cJSON *timm = field_of(config, "pretrained_cfg");
    Recipe recipe = {0};
    bool imported = timm || field_of(config, "input_size")
                        ? timm_read(timm ? timm : config, &recipe, error)
                        : hugging_face_read(config, path, &recipe, note, error);
    cJSON_Delete(config);
    if (imported) {
        Spec spec;
        write_spec(&recipe, text);
        imported =
            spec_parse(&spec, text->bytes, error) || FAIL_AT(error, "its spec would be refused");
        spec_free(&spec);
    }
    return imported || FAIL_AT(error, "%s", path);
}
