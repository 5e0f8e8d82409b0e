// The numbers that an 8-bit picture becomes.
#pragma once

#include "ops/arithmetic/store.h"

typedef enum { LAYOUT_CHW, LAYOUT_HWC } Layout;

// By enum value, and NULL-terminated.
extern const char *const DTYPE_NAMES[], *const LAYOUT_NAMES[];

// One sample.
typedef struct {
    Dtype dtype;
    Layout layout;
    int channels;
    Size size;
} TensorType;

typedef struct {
    float mean[3], std[3];
} Normalization;

size_t dtype_bytes(Dtype dtype);
bool dtype_is_float(Dtype dtype);

size_t tensor_bytes(TensorType type);
Strides tensor_strides(TensorType type);
void tensor_dimensions(TensorType type, int32_t dimensions[3]); // in the order of the layout

// The shape of that many samples, such as "256, 3, 224, 224". Free it.
char *tensor_describe_rows(TensorType type, size_t rows);

void value_table_fill(ValueTable *table, Dtype dtype, const Normalization *normalizations,
                      size_t count);

// One over a number, as the sum of two floats.
typedef struct {
    float high, low;
} Reciprocal;

static inline Reciprocal reciprocal_of(float divisor) {
    double whole = 1 / (double)divisor;
    return (Reciprocal){(float)whole, (float)(whole - (float)whole)};
}

// Stands for (level / 255 - mean) / std, where `x` over a number is fma(x, high, x * low) with its
// Reciprocal. That is quicker than dividing, and nearly always rounds alike.
typedef struct {
    float mean[3];
    Reciprocal inverse_std[3];
} ValueFormula;

// Takes what value_table_fill took. Fails unless the formula gives every bit of the table.
bool value_formula_fit(ValueFormula *formula, const ValueTable *table, Dtype dtype,
                       const Normalization *normalizations, size_t count);
