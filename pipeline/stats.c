#include "pipeline/stats.h"

#include "base/util.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_FORMATS = 16 };

typedef struct {
    const Listing *listing;
    uint64_t counts[3][256];
    Size smallest, largest;
    struct {
        const char *name;
        size_t count;
    } formats[MAX_FORMATS];
    int64_t *labels; // of the good images
    size_t images;
} Stats;

static bool take_good(void *context, const Row *row, Error *error) {
    (void)error;
    Stats *stats = context;
    const Histogram *histogram = (const Histogram *)row->values;
    for (int channel = 0; channel < 3; channel++)
        for (int level = 0; level < 256; level++)
            stats->counts[channel][level] += histogram->counts[channel][level];
    Size size = row->source_size;
    stats->smallest =
        (Size){MIN(stats->smallest.width, size.width), MIN(stats->smallest.height, size.height)};
    stats->largest =
        (Size){MAX(stats->largest.width, size.width), MAX(stats->largest.height, size.height)};
    size_t format = 0;
    while (stats->formats[format].name && stats->formats[format].name != row->format)
        format++;
    stats->formats[format].name = row->format;
    stats->formats[format].count++;
    stats->labels[stats->images++] = stats->listing->images[row->sample.index].label;
    return true;
}

// The counts are exact, so the result does not depend on the device or the order.
static uint64_t measure(const uint64_t counts[256], double *mean, double *deviation) {
    uint64_t pixels = 0, sum = 0;
    for (uint64_t level = 0; level < 256; level++) {
        pixels += counts[level];
        sum += counts[level] * level;
    }
    double centre = (double)sum / (double)pixels, squares = 0;
    for (int level = 0; level < 256; level++)
        squares += (double)counts[level] * (level - centre) * (level - centre);
    *mean = centre / 255;
    *deviation = sqrt(squares / (double)pixels) / 255;
    return pixels;
}

static void describe_levels(const Stats *stats, int channels, Text *text) {
    double values[2][3];
    uint64_t pixels = 0;
    for (int channel = 0; channel < 3; channel++)
        pixels = measure(stats->counts[channel], &values[0][channel], &values[1][channel]);
    text_printf(text, "  \"pixels\": %" PRIu64 ",\n", pixels);
    for (int i = 0; i < 2; i++) {
        text_printf(text, "  \"%s\": ", i ? "std" : "mean");
        text_add_numbers(text, values[i], MIN(channels, 3), ", ");
        text_add(text, ",\n");
    }
}

static int compare_labels(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

// A label without a class name goes by its number. An empty class is listed too.
static void describe_classes(Stats *stats, Text *text) {
    const Listing *listing = stats->listing;
    qsort(stats->labels, stats->images, sizeof *stats->labels, compare_labels);
    const char *separator = "";
    text_add(text, "  \"classes\": {");
    for (size_t at = 0, named = 0;
         listing->labelled && (at < stats->images || named < listing->classes.count);
         separator = ",") {
        bool has_name = named < listing->classes.count &&
                        (at == stats->images || stats->labels[at] >= (int64_t)named);
        int64_t label = has_name ? (int64_t)named++ : stats->labels[at];
        size_t first = at;
        while (at < stats->images && stats->labels[at] == label)
            at++;
        text_printf(text, "%s\n    ", separator);
        if (has_name)
            text_add_json_string(text, string_list_at(&listing->classes, (size_t)label));
        else
            text_printf(text, "\"%" PRId64 "\"", label);
        text_printf(text, ": %zu", at - first);
    }
    text_add(text, *separator ? "\n  }\n" : "}\n");
}

static void describe(Stats *stats, const Spec *spec, size_t bad, Text *text) {
    text_printf(text, "{\n  \"images\": %zu,\n  \"bad\": %zu,\n", stats->images, bad);
    describe_levels(stats, spec->channels, text);
    text_printf(text,
                "  \"width\": {\"min\": %d, \"max\": %d},\n  \"height\": {\"min\": %d, \"max\": "
                "%d},\n  \"formats\": {",
                stats->smallest.width, stats->largest.width, stats->smallest.height,
                stats->largest.height);
    for (size_t i = 0; stats->formats[i].name; i++)
        text_printf(text, "%s\"%s\": %zu", i ? ", " : "", stats->formats[i].name,
                    stats->formats[i].count);
    text_add(text, "},\n");
    describe_classes(stats, text);
    text_add(text, "}\n");
}

bool stats_describe(Spec *spec, const RunOptions *options, RunObserver observer,
                    RunSummary *summary, Text *text, Error *error) {
    spec->result = RESULT_HISTOGRAM;
    Session session;
    Stats stats = {.listing = &session.listing, .smallest = {INT32_MAX, INT32_MAX}};
    bool done = session_open(&session, spec, options, observer, summary, error);
    stats.labels = allocate_zeroed(session.listing.count, sizeof *stats.labels);
    done = done && session_process(&session, (RowHandler){&stats, .take_good = take_good}, error);
    if (done)
        describe(&stats, spec, summary->tally.bad, text);
    free(stats.labels);
    session_close(&session);
    return done;
}
