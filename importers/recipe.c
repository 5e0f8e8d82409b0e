#include "importers/recipe.h"

#include "base/util.h"
#include "ops/op.h"

const cJSON *field_of(const cJSON *config, const char *name) {
    const cJSON *field = cJSON_GetObjectItemCaseSensitive(config, name);
    return cJSON_IsNull(field) ? NULL : field;
}

bool field_refuse(const cJSON *field, const char *reason, Error *error) {
    char *value = checked(cJSON_PrintUnformatted(field));
    error_set_usage(error, "%.100s: cannot honour %.200s: %s", field->string, value, reason);
    cJSON_free(value);
    return false;
}

bool field_read_flag(const cJSON *config, const char *name, bool *value, Error *error) {
    const cJSON *field = field_of(config, name);
    *value = field ? cJSON_IsTrue(field) : *value;
    return !field || cJSON_IsBool(field) || field_refuse(field, "expected true or false", error);
}

bool field_read_share(const cJSON *config, const char *name, double *value, Error *error) {
    const cJSON *field = field_of(config, name);
    *value = field ? field->valuedouble : *value;
    return !field || (*value >= 0.01 && *value <= 100) ||
           field_refuse(field, "expected a number near 1", error);
}

bool field_read_channels(const cJSON *config, const char *name, double values[3], Error *error) {
    const cJSON *field = field_of(config, name);
    int count = cJSON_IsArray(field) ? cJSON_GetArraySize(field) : 1;
    for (int i = 0; field && i < 3; i++) {
        const cJSON *number =
            cJSON_IsArray(field) ? cJSON_GetArrayItem(field, count == 3 ? i : 0) : field;
        if ((count != 1 && count != 3) || !cJSON_IsNumber(number))
            return field_refuse(field, "expected one number or three", error);
        values[i] = number->valuedouble;
    }
    return true;
}

bool field_is_side(const cJSON *field) {
    return cJSON_IsNumber(field) && field->valuedouble == field->valueint && field->valueint >= 1 &&
           field->valueint <= PARAM_MAX_SIDE;
}
