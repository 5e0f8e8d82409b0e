// Histograms and moments, in plain C.
#pragma once

#include "fallback/plain_rows.h"

// Neighbours often have the same level, so they are counted apart, or each would wait for the last.
static inline void count_levels(const Picture *in, Rect rect, Histogram *histogram) {
    Histogram odd = {0};
    *histogram = odd;
    for (int32_t y = rect.y; y < rect.y + rect.height; y++) {
        const Pixel *row = picture_at(in, rect.x, y);
        for (int32_t x = 0; x + 1 < rect.width; x += 2) {
            Pixel left = row[x], right = row[x + 1];
            UNROLLED for (int channel = 0; channel < 3; channel++) {
                histogram->counts[channel][pixel_channel(left, channel)]++;
                odd.counts[channel][pixel_channel(right, channel)]++;
            }
        }
        for (int channel = 0; rect.width % 2 && channel < 3; channel++)
            odd.counts[channel][pixel_channel(row[rect.width - 1], channel)]++;
    }
    for (int channel = 0; channel < 3; channel++)
        for (int level = 0; level < 256; level++)
            histogram->counts[channel][level] += odd.counts[channel][level];
}

// So many squared levels fit 32 bits.
enum { LONGEST_SUM = 1 << 16 };

// `kind` is a constant, and only the moments that it needs are kept.
ALWAYS_INLINE void add_moments(uint32_t kind, int channel, const Pixel *in, int32_t count,
                               Moments *moments) {
    uint32_t sum = 0, squares = 0;
    int32_t lowest = moments->lowest, highest = moments->highest;
    for (int32_t i = 0; i < count; i++) {
        int32_t level = pixel_channel(measured_pixel(kind, in[i]), channel);
        sum += (uint32_t)level;
        squares += (uint32_t)(level * level);
        lowest = min_int(lowest, level);
        highest = max_int(highest, level);
    }
    moments->count += (uint64_t)count;
    moments->sum += kind != MEASURE_AUTOCONTRAST ? sum : 0;
    moments->squares += kind == MEASURE_STANDARDIZE ? squares : 0;
    moments->lowest = kind == MEASURE_AUTOCONTRAST ? lowest : 0;
    moments->highest = kind == MEASURE_AUTOCONTRAST ? highest : 0;
}

ALWAYS_INLINE void find_moments(uint32_t kind, const Picture *in, Rect rect, Moments moments[3]) {
    for (int32_t y = rect.y; y < rect.y + rect.height; y++)
        for (int32_t done = 0; done < rect.width; done += LONGEST_SUM) {
            UNROLLED for (int channel = 0; channel < measured_channels(kind); channel++)
                add_moments(kind, channel, picture_at(in, rect.x + done, y),
                            MIN(LONGEST_SUM, rect.width - done), &moments[channel]);
        }
}

// Sums become vector code, as counting cannot, so a histogram is made only where it is needed.
static inline void plain_measure(const Step *step, const Picture *in, LevelTable *table) {
    const MeasureOp *op = &step->measure;
    if (measure_needs_counts(op->kind)) {
        Histogram histogram;
        count_levels(in, step->measured, &histogram);
        for (int channel = 0; channel < 3; channel++)
            tabulate(op, &histogram, channel, table->levels[channel]);
        return;
    }
    Moments moments[3] = {moments_start(), moments_start(), moments_start()};
    if (op->kind == MEASURE_CONTRAST)
        find_moments(MEASURE_CONTRAST, in, step->measured, moments);
    else if (op->kind == MEASURE_AUTOCONTRAST)
        find_moments(MEASURE_AUTOCONTRAST, in, step->measured, moments);
    else
        find_moments(MEASURE_STANDARDIZE, in, step->measured, moments);
    for (int channel = 0; channel < 3; channel++)
        tabulate_from_moments(op, channel, moments[channel % measured_channels(op->kind)],
                              table->levels[channel]);
}
