// A pipeline spec, parsed and checked.
#pragma once

#include "codecs/image.h"
#include "ops/op.h"

typedef enum { MODE_RGB, MODE_GRAY, MODE_INDEX } InputMode;

static inline int mode_channels(InputMode mode) {
    return mode == MODE_RGB ? 3 : 1;
}

// What the last picture becomes. A command may change it after parsing.
typedef enum {
    RESULT_TENSOR,
    RESULT_PICTURE,   // uint8 and channels last, with normalization undone
    RESULT_HISTOGRAM, // a Histogram, before the tensor ops
} ResultKind;

typedef struct SpecOp SpecOp;

typedef struct {
    SpecOp *ops;
    size_t count;
} OpList;

struct SpecOp {
    Op op; // its ranges are not drawn yet
    double chance;
    uint64_t random_key;
    OpList choices; // of one_of
};

typedef struct {
    InputMode mode;
    bool upright; // obey the file's orientation
    PixelRules rules;
    double pillow_version;
    OpList ops;
    int channels;
    bool rescales; // it has normalize or standardize
    Dtype dtype;
    Layout layout;
    ResultKind result;
    char *json; // the spec on one line
} Spec;

// The parts of a spec beside `ops`.
typedef struct {
    const char *name, *help;
    const Param *params;
} SpecSection;

extern const SpecSection SPEC_SECTIONS[]; // ends with an entry that has no name

// Of a row whose last picture has that size.
TensorType spec_result_type(const Spec *spec, Size size);

// Call spec_free after either, also when it failed.
bool spec_parse(Spec *spec, const char *text, Error *error);
bool spec_load(Spec *spec, const char *path, Error *error);
void spec_free(Spec *spec);
