// A pipeline spec, parsed and checked.
#pragma once

#include "codecs/image.h"
#include "ops/op.h"

typedef enum { MODE_RGB, MODE_GRAY, MODE_INDEX } InputMode;

typedef struct {
    Op op; // its ranges are not drawn yet
    double chance;
    uint64_t random_key;
} SpecOp;

typedef struct {
    InputMode mode;
    bool upright; // obey the file's orientation
    PixelRules rules;
    int pillow_version;
    size_t op_count;
    SpecOp *ops;
    int channels;
    Dtype dtype;
    Layout layout;
    char *json; // the spec on one line
} Spec;

// The parts of a spec beside `ops`.
typedef struct {
    const char *name, *help;
    const Param *params;
} SpecSection;

extern const SpecSection SPEC_SECTIONS[]; // ends with an entry that has no name

// Call spec_free after either, also when it failed.
bool spec_parse(Spec *spec, const char *text, Error *error);
bool spec_load(Spec *spec, const char *path, Error *error);
void spec_free(Spec *spec);
