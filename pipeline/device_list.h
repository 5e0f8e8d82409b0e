// What `gpuprep devices` reports.
#pragma once

#include "base/error.h"

#include <cjson/cJSON.h>

// An object for the CPU and one for each OpenCL device. Each starts with `id` and `name`.
cJSON *device_list_describe(bool bench, Error *error);
