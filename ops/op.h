// What an op is: a table of parameters, and a function that gives it meaning.
#pragma once

#include "base/names.h"
#include "ops/lowering.h"
#include "ops/random.h"

enum {
    MAX_PARAMS = 12,
    MAX_NUMBERS = 4,
    MAX_GRID_SIDE = 31,
    MAX_EXPANSION = 16,
    PARAM_MAX_SIDE = 1 << 20
};

typedef enum {
    PARAM_NUMBER,   // or [low, high], drawn for each sample
    PARAM_CONSTANT, // one number
    PARAM_SIZE,     // one number, or [height, width]
    PARAM_INTERVAL, // [low, high], handed to the op as it is
    PARAM_SPREAD,   // the same, or one number
    PARAM_CHANNELS, // one number, or one for each channel
    PARAM_SIDES,    // one number, two or four
    PARAM_POINT,    // [x, y]
    PARAM_GRID,     // a list of equally long lists
    PARAM_CHOICE,   // one of `choices`
    PARAM_BOOLEAN,  // `choice` is 0 or 1
    PARAM_OPS,      // a list of ops, which the spec keeps
} ParamKind;

typedef struct {
    const char *name;
    const char *help;
    const char *preset;         // the default, as JSON; NULL for none
    const char *const *choices; // NULL-terminated; numbers may accept these words too
    double min, max;
    ParamKind kind;
    bool whole;     // integers only
    bool odd;       // and odd ones at that
    bool above_min; // `min` itself is excluded
    bool required;
} Param;

// With no numbers, choice or grid, the parameter is absent.
typedef struct {
    int count;
    bool is_choice;
    int choice;
    double numbers[MAX_NUMBERS];
    double *grid; // row by row; the spec owns it
    Size grid_size;
} Value;

typedef struct OpType OpType;

typedef struct {
    const OpType *type;
    Value values[MAX_PARAMS]; // in the order of `type->params`
} Op;

// What is known before any image is read. Flags and `spaces` say what may have happened so far.
typedef struct {
    Dtype dtype;
    int channels;
    unsigned spaces; // one bit for each ColourSpace
    bool normalized_by_channel, standardized, erased;
    bool optional; // the op in hand is under `p` or `one_of`
} OpContext;

// The deterministic ops that a random one becomes.
typedef struct {
    const Lowering *picture;
    Random *random;
    size_t count;
    Op ops[MAX_EXPANSION];
} Expansion;

struct OpType {
    const char *name;
    const char *help;
    const Param *params; // ends with an entry that has no name

    // Optional. Refuses what the table cannot, such as parameters that exclude each other, and may
    // fill in a default. The message starts with the parameter at fault and a colon.
    bool (*check)(Op *op, OpContext *context, Error *error);

    // The next two get ranges already drawn, and fail only for a picture of an unfit size. A random
    // op has `expand`, and a deterministic one has `lower`. With both, `expand` adds a seed.
    bool (*expand)(const Op *op, Expansion *expansion, Error *error);
    bool (*lower)(const Op *op, Lowering *lowering, Error *error);

    const char *chance; // the default of `p`, if not 1
    bool on_tensor;     // it works on the numbers, after every pixel op
    bool rescales;      // and takes them off the scale of a picture
};

extern const OpType *const OP_TYPES[]; // NULL-terminated

// `p`, which every op takes.
Param op_chance_param(const OpType *type);

// NULL comes with an error that suggests a spelling.
const OpType *op_type_find(const char *name, Error *error);

static inline bool value_is_set(Value value) {
    return value.count || value.is_choice || value.grid;
}

static inline Value value_of_number(double number) {
    return (Value){.count = 1, .numbers = {number}};
}

static inline Value value_of_choice(int choice) {
    return (Value){.is_choice = true, .choice = choice};
}

static inline double value_number(Value value) {
    return value.numbers[0];
}

static inline int32_t value_integer(Value value) {
    return (int32_t)value.numbers[0];
}

// One number stands for all three channels.
static inline double value_for_channel(Value value, int channel) {
    return value.numbers[value.count > 1 ? channel : 0];
}

static inline Pixel value_pixel(Value value) {
    return pixel_of((uint32_t)value_for_channel(value, 0), (uint32_t)value_for_channel(value, 1),
                    (uint32_t)value_for_channel(value, 2));
}

static inline void expansion_add(Expansion *expansion, Op op) {
    expansion->ops[expansion->count++] = op;
}
