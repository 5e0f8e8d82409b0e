// The quick forms, against the doubles and integers that they stand in for.
#include "base/util.h"
#include "ops/arithmetic/measure.h"
#include "ops/tables.h"

#include <criterion/criterion.h>
#include <math.h>

Test(arithmetic, autocontrast_is_exact_or_rounds_as_doubles_for_every_range) {
    size_t wrong = 0, short_of_whole = 0;
    for (int32_t lowest = 0; lowest < 255; lowest++)
        for (int32_t highest = lowest + 1; highest < 256; highest++)
            for (int32_t level = 0; level < 256; level++) {
                double scale = 255.0 / (highest - lowest);
                int32_t expected = clamp_int((int32_t)(level * scale + -lowest * scale), 0, 255);
                wrong += stretched_level(level, lowest, highest, true) != (uint32_t)expected;
                int32_t exact = clamp_int((level - lowest) * 255 / (highest - lowest), 0, 255);
                wrong += stretched_level(level, lowest, highest, false) != (uint32_t)exact;
                short_of_whole += level == highest && expected == 254;
            }
    cr_assert(wrong == 0 && short_of_whole > 0, "%zu wrong", wrong);
}

Test(arithmetic, hsv_gives_the_nearest_level_for_every_colour) {
    size_t wrong = 0;
    for (Pixel hsv = 0; hsv < 1 << 24; hsv++)
        for (int32_t sixths = 1; sixths < 6; sixths += 2) {
            int32_t place = (6 * pixel_channel(hsv, 0) + 255 * sixths) % (6 * 255);
            int32_t dimming =
                clamp_int(min_int(place, 4 * 255 - place), 0, 255) * pixel_channel(hsv, 1);
            int32_t expected =
                (pixel_channel(hsv, 2) * (255 * 255 - dimming) + 255 * 255 / 2) / (255 * 255);
            wrong += hsv_channel(hsv, sixths) != (uint32_t)expected;
        }
    cr_assert_eq(wrong, 0);
}

Test(arithmetic, ycbcr_terms_round_as_integers_do) {
    static const int32_t FROM_RGB[] = {29900, 58700, 11400, -16874, -33126, 50000, -41869, -8131},
                         TO_RGB[] = {0, 140200, -34414, -71414, 177200};
    for (int32_t level = 0; level < 256; level++) {
        for (size_t i = 0; i < COUNT_OF(FROM_RGB); i++)
            cr_assert_eq(ycbcr_term(FROM_RGB[i], level),
                         (FROM_RGB[i] * 64 * level + 50000) / 100000);
        for (size_t i = 0; i < COUNT_OF(TO_RGB); i++)
            cr_assert_eq(ycbcr_term(TO_RGB[i], level - 128),
                         (TO_RGB[i] * 64 * (level - 128) + 50000) / 100000);
    }
}

Test(arithmetic, roots_are_nearly_exact) {
    for (int step = -400; step < 400; step++) {
        float value = (float)pow(1.07, step);
        cr_assert_float_eq(inverse_square_root(value) * sqrt((double)value), 1, 2e-7);
        cr_assert_float_eq(cube_root(value) / cbrt((double)value), 1, 1e-6);
    }
}

Test(arithmetic, gaussians_have_the_right_moments_and_no_pattern) {
    enum { COUNT = 1 << 20 };
    const float *quantiles = table_of_gaussian_quantiles().bytes;
    double sum = 0, squares = 0, fourths = 0, with_next = 0, with_other_seed = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        double value = gaussian(quantiles, 7, i);
        sum += value;
        squares += value * value;
        fourths += pow(value, 4);
        with_next += value * gaussian(quantiles, 7, i + 1);
        with_other_seed += value * gaussian(quantiles, 8, i);
    }
    cr_assert(fabs(sum) < 0.004 * COUNT && fabs(squares / COUNT - 1) < 0.005 &&
              fabs(fourths / COUNT - 3) < 0.05);
    cr_assert(fabs(with_next) < 0.004 * COUNT && fabs(with_other_seed) < 0.004 * COUNT);
}
