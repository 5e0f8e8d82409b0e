// Tables that are made from a picture's histogram. See numbers.h for the rules of this folder.
#ifndef GPUPREP_MEASURE_H
#define GPUPREP_MEASURE_H

#ifndef __OPENCL_VERSION__
#include "ops/arithmetic/colour.h"
#include "ops/arithmetic/store.h"
#endif

typedef struct {
    uint32_t counts[3][256];
} Histogram;

enum {
    MEASURE_NOTHING,
    MEASURE_CONTRAST,
    MEASURE_AUTOCONTRAST,
    MEASURE_EQUALIZE,
    MEASURE_STANDARDIZE,
    MEASURE_COUNTS
};

typedef struct {
    uint32_t kind;
    Blend blend;               // of contrast
    uint32_t imitates_doubles; // of autocontrast
    // Standardizing makes (level - mean) / deviation * scale + offset, as elements of `dtype`.
    uint32_t dtype;
    float inverse_count, least_variance[3], scale[3], offset[3];
} MeasureOp;

// What is counted for a pixel. Contrast needs only the first channel of that.
ALWAYS_INLINE Pixel measured_pixel(uint32_t kind, Pixel pixel) {
    return kind == MEASURE_CONTRAST ? rgb_to_gray(pixel) : pixel;
}

ALWAYS_INLINE int measured_channels(uint32_t kind) {
    return kind == MEASURE_CONTRAST ? 1 : 3;
}

// The other kinds need only the moments.
ALWAYS_INLINE bool measure_needs_counts(uint32_t kind) {
    return kind == MEASURE_EQUALIZE || kind == MEASURE_COUNTS;
}

typedef struct {
    uint64_t count, sum, squares;
    int32_t lowest, highest;
} Moments;

ALWAYS_INLINE Moments moments_start(void) {
    Moments moments = {0, 0, 0, 255, 0};
    return moments;
}

ALWAYS_INLINE Moments moments_of(ON_DEVICE const uint32_t *counts) {
    Moments moments = moments_start();
    for (int32_t level = 0; level < 256; level++) {
        moments.count += counts[level];
        moments.sum += (uint64_t)counts[level] * (uint32_t)level;
        moments.squares += (uint64_t)counts[level] * (uint32_t)(level * level);
        moments.lowest = counts[level] ? min_int(moments.lowest, level) : moments.lowest;
        moments.highest = counts[level] ? level : moments.highest;
    }
    return moments;
}

static inline int32_t rounded_mean(Moments moments) {
    return (int32_t)((2 * moments.sum + moments.count) / (2 * moments.count));
}

// What a double would keep of a number below 2^62: 53 bits, ties to even.
static inline uint64_t round_as_double(uint64_t value) {
    uint32_t shift = 0;
    while (value >> shift >> 53)
        shift++;
    uint64_t bias = shift ? ((uint64_t)1 << (shift - 1)) - 1 + (value >> shift & 1) : 0;
    return (value + bias) >> shift << shift;
}

// int(level * scale - lowest * scale), where scale = 255 / (highest - lowest). The rounding of
// doubles shows only where the exact result is a whole number, so only there is it imitated.
static inline uint32_t stretched_level(int32_t level, int32_t lowest, int32_t highest,
                                       bool imitates_doubles) {
    int32_t span = highest - lowest, above = clamp_int(level, lowest, highest) - lowest;
    int32_t whole = floor_quotient(255 * above, span);
    if (!imitates_doubles || whole * span != 255 * above || !above || level > highest)
        return (uint32_t)whole;
    uint32_t point = 52;
    while (span << (53 - point) <= 255)
        point--;
    uint64_t scale = (((uint64_t)255 << (point + 1)) / (uint64_t)span + 1) / 2;
    uint64_t difference =
        round_as_double(scale * (uint64_t)level) - round_as_double(scale * (uint64_t)lowest);
    return (uint32_t)(round_as_double(difference) >> point);
}

static inline void tabulate_equalized(ON_DEVICE const uint32_t *counts, Moments moments,
                                      ON_DEVICE uint32_t *table) {
    uint32_t step = (uint32_t)(moments.count - counts[moments.highest]) / 255, below = step / 2;
    for (uint32_t level = 0; level < 256; below += counts[level++])
        table[level] = !step ? level : below / step > 255 ? 255 : below / step;
}

// Sums are taken about a whole level near the mean, so that floats lose nothing to cancellation.
static inline void tabulate_standardized(const MeasureOp *op, int channel, Moments moments,
                                         ON_DEVICE uint32_t *table) {
    int32_t centre = rounded_mean(moments);
    int64_t squares = (int64_t)moments.squares +
                      ((int64_t)moments.count * centre - 2 * (int64_t)moments.sum) * centre;
    float off_centre =
        (float)((int64_t)moments.sum - (int64_t)moments.count * centre) * op->inverse_count;
    float variance = (float)squares * op->inverse_count - off_centre * off_centre;
    float least = op->least_variance[channel];
    float scale = inverse_square_root(variance > least ? variance : least) * op->scale[channel];
    for (int32_t level = 0; level < 256; level++)
        table[level] = element_bits(op->dtype, ((float)(level - centre) - off_centre) * scale +
                                                   op->offset[channel]);
}

static inline void tabulate_from_moments(const MeasureOp *op, int channel, Moments moments,
                                         ON_DEVICE uint32_t *table) {
    if (op->kind == MEASURE_STANDARDIZE) {
        tabulate_standardized(op, channel, moments, table);
        return;
    }
    int32_t mean = rounded_mean(moments);
    for (int32_t level = 0; level < 256; level++)
        table[level] =
            op->kind == MEASURE_CONTRAST ? level_blend(mean, level, op->blend)
            : moments.highest > moments.lowest
                ? stretched_level(level, moments.lowest, moments.highest, op->imitates_doubles)
                : (uint32_t)level;
}

// Fills one channel of a LevelTable; when standardizing, of a ValueTable; for MEASURE_COUNTS, of a
// Histogram.
static inline void tabulate(const MeasureOp *op, ON_DEVICE const Histogram *histogram, int channel,
                            ON_DEVICE uint32_t *table) {
    ON_DEVICE const uint32_t *counts = histogram->counts[channel % measured_channels(op->kind)];
    if (!measure_needs_counts(op->kind))
        tabulate_from_moments(op, channel, moments_of(counts), table);
    else if (op->kind == MEASURE_EQUALIZE)
        tabulate_equalized(counts, moments_of(counts), table);
    else
        for (int32_t level = 0; level < 256; level++)
            table[level] = counts[level];
}

#endif
