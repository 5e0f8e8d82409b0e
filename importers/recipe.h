// The resize, crop and normalize that every supported config comes down to, and readers for the
// fields that describe them. Errors start with the field.
#pragma once

#include "base/text.h"
#include "ops/resample.h"

#include <cjson/cJSON.h>

typedef struct {
    bool gray, drops_alpha;
    int32_t shorter_side; // of the resize; or else `resized`, which may be empty too
    Size resized;
    Filter filter;
    Size crops[2]; // may be empty
    bool crops_round_down;
    bool normalizes;
    double mean[3], std[3];
} Recipe;

// NULL if it is absent or null.
const cJSON *field_of(const cJSON *config, const char *name);

// Says that this field's value cannot be honoured, and why. Returns false.
bool field_refuse(const cJSON *field, const char *reason, Error *error);

// These leave the value as it is if the field is absent.
bool field_read_flag(const cJSON *config, const char *name, bool *value, Error *error);
bool field_read_share(const cJSON *config, const char *name, double *value, Error *error);
bool field_read_channels(const cJSON *config, const char *name, double values[3], Error *error);

bool field_is_side(const cJSON *field);

bool hugging_face_read(const cJSON *config, const char *path, Recipe *recipe, Text *note,
                       Error *error);
bool timm_read(const cJSON *config, Recipe *recipe, Error *error);
