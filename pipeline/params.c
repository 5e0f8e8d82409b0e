#include "pipeline/params.h"

#include "base/names.h"
#include "base/util.h"

#include <math.h>
#include <string.h>

// The lengths of list that each kind takes, and how to say so.
static const struct {
    bool bare; // a number outside any list
    int shortest, longest;
    const char *list_form;
} FORMS[] = {
    [PARAM_NUMBER] = {true, 2, 2, ", or [low, high] to draw one"},
    [PARAM_CONSTANT] = {true, 1, 0, ""},
    [PARAM_SIZE] = {true, 1, 2, ", or [height, width]"},
    [PARAM_INTERVAL] = {false, 2, 2, ""},
    [PARAM_CHANNELS] = {true, 1, 3, ", or a list of one for each channel"},
    [PARAM_CHOICE] = {false, 1, 0, ""},
};

void param_describe(const Param *param, Text *text) {
    if (param->kind != PARAM_CHOICE) {
        text_printf(text, "%s%s %s %.15g %s %.15g%s%s",
                    param->kind == PARAM_INTERVAL ? "[low, high], each " : "",
                    param->whole ? "an integer" : "a number", param->above_min ? "above" : "from",
                    param->min, param->above_min ? "and up to" : "to", param->max,
                    FORMS[param->kind].list_form, param->choices ? ", or " : "");
    }
    if (param->choices)
        names_describe(param->choices, text);
}

static bool read_number(const Param *param, const cJSON *json, Value *value) {
    double number = json->valuedouble;
    value->numbers[value->count++] = number;
    return cJSON_IsNumber(json) && number <= param->max &&
           (param->above_min ? number > param->min : number >= param->min) &&
           (!param->whole || number == floor(number));
}

static bool read_numbers(const Param *param, const cJSON *json, Value *value) {
    if (!cJSON_IsArray(json))
        return FORMS[param->kind].bare && read_number(param, json, value);
    int length = cJSON_GetArraySize(json);
    if (length < FORMS[param->kind].shortest || length > FORMS[param->kind].longest ||
        (param->kind == PARAM_CHANNELS && length == 2))
        return false;
    for (const cJSON *item = json->child; item; item = item->next)
        if (!read_number(param, item, value))
            return false;
    bool is_range = param->kind == PARAM_NUMBER || param->kind == PARAM_INTERVAL;
    return !is_range || value->numbers[0] <= value->numbers[1];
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
        return read_numbers(param, json, value) || refuse_value(param, json, error);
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

void op_write_json(const Op *op, Text *text) {
    text_printf(text, "{\"op\":\"%s\"", op->type->name);
    for (size_t i = 0; op->type->params[i].name; i++) {
        const Param *param = &op->type->params[i];
        Value value = op->values[i];
        if (!value_is_set(value))
            continue;
        text_printf(text, ",\"%s\":", param->name);
        if (value.is_choice)
            text_add_json_string(text, param->choices[value.choice]);
        for (int k = 0; k < value.count; k++) {
            text_add(text, k ? "," : value.count > 1 ? "[" : "");
            text_add_number(text, value.numbers[k]);
        }
        text_add(text, value.count > 1 ? "]" : "");
    }
    text_add(text, "}");
}
