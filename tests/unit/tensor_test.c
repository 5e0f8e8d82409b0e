#include "base/util.h"
#include "ops/tensor.h"

#include <criterion/criterion.h>

// Level 0 becomes -mean.
static uint32_t bits_of(float value, Dtype dtype) {
    ValueTable table;
    value_table_fill(&table, dtype, &(Normalization){{-value}, {1, 1, 1}}, 1);
    return table.bits[0][0];
}

Test(tensor, narrow_floats_round_to_nearest_even) {
    static const struct {
        float value;
        uint32_t half, brain;
    } CASES[] = {
        {0, 0, 0},
        {1, 0x3C00, 0x3F80},
        {-2.5F, 0xC100, 0xC020},
        {1 + 0x1p-11F, 0x3C00, 0x3F80}, // ties
        {1 + 0x3p-11F, 0x3C02, 0x3F80},
        {1 + 0x1p-8F, 0x3C04, 0x3F80},
        {1 + 0x3p-8F, 0x3C0C, 0x3F82},
        {2 - 0x1p-12F, 0x4000, 0x4000}, // a carry into the exponent
        {65519, 0x7BFF, 0x4780},
        {65520, 0x7C00, 0x4780},    // overflow
        {0x1p-24F, 0x0001, 0x3380}, // subnormal
        {0x1p-25F, 0x0000, 0x3300},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        cr_expect_eq(bits_of(CASES[i].value, DTYPE_FLOAT16), CASES[i].half, "case %zu", i);
        cr_expect_eq(bits_of(CASES[i].value, DTYPE_BFLOAT16), CASES[i].brain, "case %zu", i);
    }
}

Test(tensor, the_formula_fits_the_usual_tables_and_no_table_that_differs) {
    static const Normalization IMAGENET = {{0.485F, 0.456F, 0.406F}, {0.229F, 0.224F, 0.225F}};
    for (Dtype dtype = DTYPE_FLOAT32; dtype <= DTYPE_INT32; dtype++)
        for (size_t count = 0; count < 2; count++) {
            ValueTable table;
            ValueFormula formula;
            value_table_fill(&table, dtype, &IMAGENET, count);
            cr_expect_eq(value_formula_fit(&formula, &table, dtype, &IMAGENET, count),
                         dtype_is_float(dtype));
            table.bits[2][255] ^= 1;
            cr_expect_not(value_formula_fit(&formula, &table, dtype, &IMAGENET, count));
        }
}
