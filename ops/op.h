// What an op is: a table of parameters, and a function that gives it meaning.
#pragma once

#include "ops/plan.h"
#include "ops/random.h"

enum { MAX_PARAMS = 12, MAX_NUMBERS = 3, MAX_EXPANSION = 2, PARAM_MAX_SIDE = 1 << 20 };

typedef enum {
    PARAM_NUMBER,   // or [low, high], drawn for each sample
    PARAM_CONSTANT, // one number
    PARAM_SIZE,     // one number, or [height, width]
    PARAM_INTERVAL, // [low, high], handed to the op as it is
    PARAM_CHANNELS, // one number, or one for each channel
    PARAM_CHOICE,   // one of `choices`
} ParamKind;

typedef struct {
    const char *name;
    const char *help;
    const char *preset;         // the default, as JSON; NULL for none
    const char *const *choices; // NULL-terminated; numbers may accept these words too
    double min, max;
    ParamKind kind;
    bool whole;     // integers only
    bool above_min; // `min` itself is excluded
    bool required;
} Param;

// With neither numbers nor a choice, the parameter is absent.
typedef struct {
    int count;
    bool is_choice;
    int choice;
    double numbers[MAX_NUMBERS];
} Value;

typedef struct OpType OpType;

typedef struct {
    const OpType *type;
    Value values[MAX_PARAMS]; // in the order of `type->params`
} Op;

// What is known of the picture before any image is read.
typedef struct {
    int channels;
    Dtype dtype;
} OpContext;

// A random op has `expand`, and a deterministic one has `lower`.
struct OpType {
    const char *name;
    const char *help;
    const Param *params; // ends with an entry that has no name

    // Optional. Refuses what the table cannot, such as parameters that exclude each other. The
    // message starts with the parameter at fault and a colon.
    bool (*check)(const Op *op, OpContext *context, Error *error);

    // Writes up to MAX_EXPANSION deterministic ops and returns how many.
    size_t (*expand)(const Op *op, Size size, Random *random, Op *ops);

    // Ranges have been drawn. Fails only if the op cannot apply to a picture of this size.
    bool (*lower)(const Op *op, Lowering *lowering, Error *error);
};

extern const OpType *const OP_TYPES[]; // NULL-terminated
extern const Param CHANCE_PARAM;       // `p`, which every op takes

// NULL comes with an error that suggests a spelling.
const OpType *op_type_find(const char *name, Error *error);

static inline bool value_is_set(Value value) {
    return value.count || value.is_choice;
}

static inline Value value_of_number(double number) {
    return (Value){.count = 1, .numbers = {number}};
}

static inline Value value_of_choice(int choice) {
    return (Value){.is_choice = true, .choice = choice};
}

static inline int32_t value_integer(Value value) {
    return (int32_t)value.numbers[0];
}

// One number stands for all three channels.
static inline double value_for_channel(Value value, int channel) {
    return value.numbers[value.count > 1 ? channel : 0];
}
