// Reads and checks a spec's list of ops.
#pragma once

#include "pipeline/spec.h"

#include <cjson/cJSON.h>

// The spec's mode and dtype must be set.
bool spec_read_ops(Spec *spec, const cJSON *list, Error *error);
void spec_free_ops(OpList *list);
