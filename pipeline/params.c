#include "pipeline/params.h"

#include "base/names.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

// The numbers that each kind takes, and how to say so.
static const struct {
    unsigned lengths; // of lists: one bit for each
    bool bare;        // a number outside any list
    bool ordered;
    const char *before, *after;
} FORMS[] = {
    [PARAM_NUMBER] = {1 << 2, true, true, "", ", or [low, high] to draw one"},
    [PARAM_CONSTANT] = {0, true, false, "", ""},
    [PARAM_SIZE] = {1 << 1 | 1 << 2, true, false, "", ", or [height, width]"},
    [PARAM_INTERVAL] = {1 << 2, false, true, "[low, high], each ", ""},
    [PARAM_SPREAD] = {1 << 2, true, true, "", ", or [low, high]"},
    [PARAM_CHANNELS] = {1 << 1 | 1 << 3, true, false, "", ", or a list of one for each channel"},
    [PARAM_SIDES] = {1 << 1 | 1 << 2 | 1 << 4, true, false, "", ", or a list of two or four"},
    [PARAM_POINT] = {1 << 2, false, false, "[x, y], each ", ""},
    [PARAM_GRID] = {0, false, false, "equally long rows, each entry ", ""},
    [PARAM_CHOICE] = {.before = ""},
    [PARAM_BOOLEAN] = {.before = "true or false"},
    [PARAM_OPS] = {.before = "a list of ops"},
};

bool params_fail_inside(const char *parent, Error *error) {
    Error inner = *error;
    return REFUSE(error, "%s.%s", parent, inner.text);
}

void param_describe(const Param *param, Text *text) {
    text_add(text, FORMS[param->kind].before);
    if (FORMS[param->kind].after)
        text_printf(text, "%s %s %.15g %s %.15g%s%s",
                    param->odd     ? "an odd integer"
                    : param->whole ? "an integer"
                                   : "a number",
                    param->above_min ? "above" : "from", param->min,
                    param->above_min ? "and up to" : "to", param->max, FORMS[param->kind].after,
                    param->choices ? ", or " : "");
    if (param->choices)
        names_describe(param->choices, text);
}

static bool read_number(const Param *param, const cJSON *json, double *out) {
    double number = *out = json->valuedouble;
    return cJSON_IsNumber(json) && number <= param->max &&
           (param->above_min ? number > param->min : number >= param->min) &&
           (!param->whole || number == floor(number)) && (!param->odd || fmod(number, 2) == 1);
}

static bool read_row(const Param *param, const cJSON *list, double *numbers) {
    for (const cJSON *item = list->child; item; item = item->next)
        if (!read_number(param, item, numbers++))
            return false;
    return true;
}

static int length_of(const cJSON *json) {
    return cJSON_IsArray(json) ? cJSON_GetArraySize(json) : 0;
}

static bool read_grid(const Param *param, const cJSON *json, Value *value) {
    Size size = value->grid_size = (Size){length_of(json->child), length_of(json)};
    if (!size.width || !size.height || size.width > MAX_GRID_SIDE || size.height > MAX_GRID_SIDE)
        return false;
    double *next = value->grid = allocate_zeroed(rect_area(rect_of(size)), sizeof(double));
    for (const cJSON *row = json->child; row; row = row->next, next += size.width)
        if (length_of(row) != size.width || !read_row(param, row, next))
            return false;
    return true;
}

static bool read_form(const Param *param, const cJSON *json, Value *value) {
    if (param->kind == PARAM_OPS)
        return cJSON_IsArray(json);
    if (param->kind == PARAM_GRID)
        return read_grid(param, json, value);
    if (param->kind == PARAM_BOOLEAN) {
        *value = value_of_choice(cJSON_IsTrue(json));
        return cJSON_IsBool(json);
    }
    value->count = cJSON_IsArray(json) ? length_of(json) : 1;
    if (!cJSON_IsArray(json))
        return FORMS[param->kind].bare && read_number(param, json, value->numbers);
    return value->count <= MAX_NUMBERS && FORMS[param->kind].lengths >> value->count & 1 &&
           read_row(param, json, value->numbers) &&
           (!FORMS[param->kind].ordered || value->numbers[0] <= value->numbers[1]);
}

static bool refuse_value(const Param *param, const cJSON *json, Error *error) {
    Text expected = {0};
    param_describe(param, &expected);
    char *found = json ? checked(cJSON_PrintUnformatted(json)) : NULL;
    if (found)
        error_set_usage(error, "%s: expected %s; found %.100s", param->name, expected.bytes, found);
    else
        error_set_usage(error, "%s: missing; expected %s", param->name, expected.bytes);
    cJSON_free(found);
    text_free(&expected);
    return false;
}

static bool read_value(const Param *param, const cJSON *json, Value *value, Error *error) {
    if (!param->choices || !cJSON_IsString(json))
        return read_form(param, json, value) || refuse_value(param, json, error);
    *value = value_of_choice(names_choose(param->choices, json->valuestring, "value", error));
    return value->choice >= 0 || FAIL_AT(error, "%s", param->name);
}

bool param_read(const Param *param, const cJSON *object, Value *value, Error *error) {
    *value = (Value){0};
    const cJSON *json = cJSON_GetObjectItemCaseSensitive(object, param->name);
    if (json && !cJSON_IsNull(json))
        return read_value(param, json, value, error);
    if (!param->preset)
        return !param->required || refuse_value(param, NULL, error);
    cJSON *preset = checked(cJSON_Parse(param->preset));
    bool read = read_value(param, preset, value, error);
    cJSON_Delete(preset);
    return read;
}

bool params_read(const Param *params, const cJSON *object, Value *values, Error *error) {
    for (size_t i = 0; params[i].name; i++)
        if (!param_read(&params[i], object, &values[i], error))
            return false;
    return true;
}

bool params_check_keys(const cJSON *object, const Param *params, const char *const *other_keys,
                       Error *error) {
    const char *keys[2 * MAX_PARAMS] = {0};
    size_t count = 0;
    for (; params->name; params++)
        keys[count++] = params->name;
    for (; other_keys && *other_keys; other_keys++)
        keys[count++] = *other_keys;
    for (const cJSON *item = object->child; item; item = item->next) {
        if (names_choose(keys, item->string, "key", error) < 0)
            return FAIL_AT(error, "%.100s", item->string);
        if (cJSON_GetObjectItemCaseSensitive(object, item->string) != item)
            return REFUSE(error, "%s: repeated key; give it once", item->string);
    }
    return true;
}

static void write_value(const Param *param, Value value, Text *text) {
    if (param->kind == PARAM_BOOLEAN) {
        text_add(text, value.choice ? "true" : "false");
    } else if (value.is_choice) {
        text_add_json_string(text, param->choices[value.choice]);
    } else if (value.grid) {
        for (ptrdiff_t row = 0; row < value.grid_size.height; row++) {
            text_add(text, row ? "," : "[");
            text_add_numbers(text, value.grid + row * value.grid_size.width, value.grid_size.width,
                             ",");
        }
        text_add(text, "]");
    } else if (value.count > 1) {
        text_add_numbers(text, value.numbers, value.count, ",");
    } else {
        text_add_number(text, value.numbers[0]);
    }
}

void op_write_json(const Op *op, Text *text) {
    text_printf(text, "{\"op\":\"%s\"", op->type->name);
    for (size_t i = 0; op->type->params[i].name; i++)
        if (value_is_set(op->values[i])) {
            text_printf(text, ",\"%s\":", op->type->params[i].name);
            write_value(&op->type->params[i], op->values[i], text);
        }
    text_add(text, "}");
}
