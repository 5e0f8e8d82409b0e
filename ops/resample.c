// The order of the double operations here decides the last bit of a weight, so it is Pillow's.
#include "ops/resample.h"

#include "base/util.h"
#include "ops/weight_cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const FILTER_NAMES[] = {"nearest", "box",     "bilinear", "hamming",
                                    "bicubic", "lanczos", NULL};

static const double FILTER_RADIUS[] = {
    [FILTER_BOX] = 0.5,   [FILTER_BILINEAR] = 1, [FILTER_HAMMING] = 1,
    [FILTER_BICUBIC] = 2, [FILTER_LANCZOS] = 3,
};

// Responses up to this many are kept between summing and scaling them, rather than recomputed.
enum { KEPT_RESPONSES = 64 };

typedef struct {
    int32_t first, count;
} Span;

// Walks the outputs of a region in the order of the unmirrored resample.
typedef struct {
    const Resample *resample;
    Filter filter;
    int32_t input_length;
    double scale, radius, shrink;
    Span outputs;
    int32_t next;
    double centre; // of the output that was reached last
    double responses[KEPT_RESPONSES];
} Walk;

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static inline double filter_response(Filter filter, double offset) {
    double x = fabs(offset);
    switch (filter) {
    case FILTER_BOX:
        return offset > -0.5 && offset <= 0.5;
    case FILTER_BILINEAR:
        return x < 1 ? 1 - x : 0;
    case FILTER_HAMMING: // the two constants really are single precision
        return x == 0 ? 1 : x < 1 ? sinc(x) * (0.54F + 0.46F * cos(x * M_PI)) : 0;
    case FILTER_BICUBIC:
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
    case FILTER_LANCZOS:
        return offset >= -3 && offset < 3 ? sinc(offset) * sinc(offset / 3) : 0;
    case FILTER_NEAREST:
        break;
    }
    return 1;
}

static Span span_along(const Resample *resample, Rect rect) {
    return resample->vertical ? (Span){rect.y, rect.height} : (Span){rect.x, rect.width};
}

static Span mirror_if(bool mirrored, Span span, int32_t length) {
    return mirrored ? (Span){length - span.first - span.count, span.count} : span;
}

// The inputs of the next output. Nearest-neighbour positions come from repeated addition, whose
// rounding differs from that of a product.
static inline Span walk_step(Walk *walk) {
    int32_t output = walk->next++;
    if (walk->resample->kernel) {
        int32_t radius = walk->resample->kernel_radius, first = MAX(output - radius, 0);
        return (Span){first, MIN(output + radius + 1, walk->input_length) - first};
    }
    if (walk->filter == FILTER_NEAREST) {
        walk->centre = output ? walk->centre + walk->scale : walk->scale * 0.5;
        return (Span){MIN((int32_t)walk->centre, walk->input_length - 1), 1};
    }
    walk->centre = (output + 0.5) * walk->scale;
    double low = walk->centre - walk->radius + 0.5, high = walk->centre + walk->radius + 0.5;
    int32_t first = low < 0 ? 0 : (int32_t)low;
    return (Span){first, (high > walk->input_length ? walk->input_length : (int32_t)high) - first};
}

static Walk walk_start(const Resample *resample, Rect region) {
    Walk walk = {
        .resample = resample,
        .filter = resample->filter,
        .input_length = span_along(resample, resample->window).count,
        .outputs = mirror_if(resample->mirrored, span_along(resample, region), resample->length),
    };
    walk.scale = (double)(float)walk.input_length / resample->length;
    walk.radius = FILTER_RADIUS[walk.filter] * fmax(walk.scale, 1);
    walk.shrink = 1 / fmax(walk.scale, 1);
    walk.next = walk.filter == FILTER_NEAREST && !resample->kernel ? 0 : walk.outputs.first;
    while (walk.next < walk.outputs.first)
        walk_step(&walk);
    return walk;
}

// The inputs that the region needs, counted from the start of the window, and the most that any
// output does.
static Span find_inputs(const Resample *resample, Rect region, int32_t *taps) {
    Walk walk = walk_start(resample, region);
    int32_t first = INT32_MAX, end = 0;
    *taps = 1;
    for (int32_t i = 0; i < walk.outputs.count; i++) {
        Span inputs = walk_step(&walk);
        first = MIN(first, inputs.first);
        end = inputs.first + inputs.count;
        *taps = MAX(*taps, inputs.count);
    }
    return mirror_if(resample->mirrored, (Span){first, end - first}, walk.input_length);
}

static WeightLayout layout_of(const Resample *resample, Rect region, Span needed, int32_t taps) {
    Rect window = resample->window;
    needed.first += span_along(resample, window).first;
    return (WeightLayout){
        .outputs = (int32_t)round_up((size_t)span_along(resample, region).count, WEIGHT_GROUP),
        .stride = (int32_t)round_up((size_t)taps, WEIGHT_GROUP),
        .taps = taps,
        .input = resample->vertical
                     ? (Rect){window.x + region.x, needed.first, region.width, needed.count}
                     : (Rect){needed.first, window.y + region.y, needed.count, region.height},
    };
}

size_t resample_table_bytes(const WeightLayout *layout) {
    return (size_t)layout->outputs * (1 + (size_t)layout->stride) * sizeof(int32_t);
}

static inline double respond(const Walk *walk, int32_t input) {
    return filter_response(walk->filter, (input - walk->centre + 0.5) * walk->shrink);
}

static void fold_kernel(const Walk *walk, Span inputs, int32_t *weights, ptrdiff_t direction) {
    int32_t radius = walk->resample->kernel_radius, output = walk->next - 1;
    for (int32_t k = -radius; k <= radius; k++) {
        int32_t input = inputs.count > 2 * radius
                            ? output + k
                            : border_fold(BORDER_REFLECT, output + k, walk->input_length);
        weights[(input - inputs.first) * direction] += walk->resample->kernel[abs(k)];
    }
}

// Writes the weights of the output just reached, `direction` apart.
static inline void weigh(Walk *walk, Span inputs, int32_t *weights, ptrdiff_t direction) {
    if (walk->resample->kernel) {
        fold_kernel(walk, inputs, weights, direction);
        return;
    }
    double sum = 0;
    for (int32_t k = 0; k < inputs.count; k++)
        sum += walk->responses[k % KEPT_RESPONSES] = respond(walk, inputs.first + k);
    for (int32_t k = 0; k < inputs.count; k++) {
        double response =
            inputs.count <= KEPT_RESPONSES ? walk->responses[k] : respond(walk, inputs.first + k);
        double weight = sum == 0 ? response : response / sum;
        weights[k * direction] = (int32_t)(copysign(0.5, weight) + weight * WEIGHT_ONE);
    }
}

// For a window that starts at 0.
static void compute_table(const Resample *resample, Rect region, const WeightLayout *layout,
                          int32_t *table) {
    Walk walk = walk_start(resample, region);
    Span needed = span_along(resample, layout->input);
    needed.first -= span_along(resample, resample->window).first;
    memset(table, 0, resample_table_bytes(layout));
    for (int32_t i = 0; i < walk.outputs.count; i++) {
        Span inputs = walk_step(&walk),
             placed = mirror_if(resample->mirrored, inputs, walk.input_length);
        int32_t output = resample->mirrored ? walk.outputs.count - 1 - i : i;
        table[output] = MIN(placed.first, needed.first + needed.count - layout->taps);
        int32_t *weights = table + layout->outputs + (ptrdiff_t)output * layout->stride +
                           (placed.first - table[output]);
        if (resample->mirrored)
            weigh(&walk, inputs, weights + inputs.count - 1, -1);
        else
            weigh(&walk, inputs, weights, 1);
    }
    for (int32_t padding = walk.outputs.count; padding < layout->outputs; padding++)
        table[padding] = needed.first;
}

WeightLayout resample_layout(const Resample *resample, Rect region) {
    Span outputs = span_along(resample, region);
    WeightKey key = {
        (int32_t)resample->filter, resample->mirrored, span_along(resample, resample->window).count,
        resample->length,          outputs.first,      outputs.count};
    const CachedWeights *found = resample->kernel ? NULL : weight_cache_find(key);
    if (found) {
        WeightLayout layout = layout_of(
            resample, region, (Span){found->first_input, found->input_count}, found->taps);
        layout.cached = found->table;
        return layout;
    }
    int32_t taps;
    Span needed = find_inputs(resample, region, &taps);
    WeightLayout layout = layout_of(resample, region, needed, taps);
    CachedWeights *made =
        resample->kernel ? NULL : weight_cache_reserve(resample_table_bytes(&layout));
    if (made) {
        *made = (CachedWeights){key, needed.first, needed.count, taps};
        compute_table(resample, region, &layout, made->table);
        weight_cache_publish(made);
        layout.cached = made->table;
    }
    return layout;
}

void resample_fill_table(const Resample *resample, Rect region, const WeightLayout *layout,
                         int32_t *table) {
    if (layout->cached)
        memcpy(table, layout->cached, resample_table_bytes(layout));
    else
        compute_table(resample, region, layout, table);
    int32_t start = span_along(resample, resample->window).first;
    for (int32_t output = 0, count = layout->outputs; start && output < count; output++)
        table[output] += start;
}
