// JSON that a user wrote. Syntax errors give the line and column.
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>

// Both return an object, to be freed with cJSON_Delete, or NULL. The second names the file in its
// errors.
cJSON *json_parse_object(const char *text, Error *error);
cJSON *json_load_object(const char *path, Error *error);
