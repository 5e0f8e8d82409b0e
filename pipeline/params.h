// Between JSON and the values of a parameter table, in both directions.
#pragma once

#include "base/text.h"
#include "ops/op.h"

#include <cjson/cJSON.h>

// Errors here start with the key at fault and a colon, so that callers can put its place first.

// Does that, and returns false.
bool params_fail_inside(const char *parent, Error *error);

// Refuses keys that are repeated, or neither in `params` nor in the NULL-terminated `other_keys`.
bool params_check_keys(const cJSON *object, const Param *params, const char *const *other_keys,
                       Error *error);

// Takes the default where the key is absent or null. `object` may be NULL.
bool param_read(const Param *param, const cJSON *object, Value *value, Error *error);
bool params_read(const Param *params, const cJSON *object, Value *values, Error *error);

// What the parameter accepts, such as "a number from 0 to 1".
void param_describe(const Param *param, Text *text);

// As it would be written in a spec.
void op_write_json(const Op *op, Text *text);
