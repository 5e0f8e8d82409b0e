// The numbers that an 8-bit picture becomes.
#pragma once

#include "ops/arithmetic/store.h"

typedef struct {
    float mean[3], std[3];
} Normalization;

Strides tensor_strides(TensorType type);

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
