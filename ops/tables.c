#include "ops/tables.h"

#include "ops/arithmetic/colour.h"

#include <math.h>
#include <pthread.h>

static uint32_t hue_ties[HUE_TIE_WORDS];
static float linear_srgb[256], gaussian_quantiles[GAUSSIAN_QUANTILES];

// Pillow's hue, with its mix of single and double precision. `numerator` is as from hue_numerator.
static int32_t hue_in_floats(int32_t numerator, int32_t chroma) {
    int32_t primary = (numerator + chroma) / (2 * chroma) % 3; // the largest channel
    int32_t offset = numerator - 2 * chroma * primary - (numerator >= 5 * chroma ? 6 * chroma : 0);
    float toward = offset >= 0 ? 1 : (float)(chroma + offset) / (float)chroma;
    float away = offset >= 0 ? (float)(chroma - offset) / (float)chroma : 1;
    float sixths = primary ? (float)(2.0 * primary + toward - away) : toward - away;
    return (int32_t)((float)fmod(sixths / 6.0 + 1, 1) * 255.0);
}

static void make_hue_ties(void) {
    for (int32_t chroma = 1; chroma < 256; chroma++)
        for (int32_t hue = 1; hue < 255; hue++)
            if (hue * 6 * chroma % 255 == 0 && hue_in_floats(hue * 6 * chroma / 255, chroma) < hue)
                hue_ties[(chroma << 8 | hue) >> 5] |= 1U << (hue & 31);
}

// Coarse enough that no two C libraries' last digits could show.
static float settle(double value) {
    return (float)ldexp(nearbyint(ldexp(value, 20)), -20);
}

static void make_linear_srgb(void) {
    for (int level = 0; level < 256; level++) {
        double value = level / 255.0;
        linear_srgb[level] =
            settle(value > 0.04045 ? pow((value + 0.055) / 1.055, 2.4) : value / 12.92);
    }
}

// The middles of equally likely bins, scaled so that the sum of two has a variance of 1.
static void make_gaussian_quantiles(void) {
    enum { HALF = GAUSSIAN_QUANTILES / 2 };
    double upper[HALF], x = 0, squares = 0;
    for (int i = 0; i < HALF; i++) {
        for (int step = 0; step < 8; step++) // Newton's method, from the quantile before
            x -= (erf(x) - (i + 0.5) / HALF) / (M_2_SQRTPI * exp(-x * x));
        upper[i] = x;
        squares += x * x;
    }
    for (int i = 0; i < HALF; i++) {
        gaussian_quantiles[i] = settle(upper[i] / sqrt(2 * squares / HALF));
        gaussian_quantiles[HALF + i] = -gaussian_quantiles[i];
    }
}

static StepData made_once(pthread_once_t *once, void (*make)(void), const void *table,
                          size_t length) {
    pthread_once(once, make);
    return (StepData){table, length, true};
}

StepData table_of_hue_ties(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return made_once(&once, make_hue_ties, hue_ties, sizeof hue_ties);
}

StepData table_of_linear_srgb(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return made_once(&once, make_linear_srgb, linear_srgb, sizeof linear_srgb);
}

StepData table_of_gaussian_quantiles(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    return made_once(&once, make_gaussian_quantiles, gaussian_quantiles, sizeof gaussian_quantiles);
}
