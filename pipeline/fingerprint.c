#include "pipeline/fingerprint.h"

#include "base/parallel.h"
#include "base/util.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { FILES_AT_A_TIME = 512 };

// A sum does not depend on which thread took which file.
typedef struct {
    const Job *job;
    bool follows_order; // so that a shard looks only at its own files
    size_t count;
    _Atomic uint64_t sum;
} Survey;

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH64(text, strlen(text), seed);
}

static bool survey_part(void *context, size_t part, Error *error) {
    (void)error;
    Survey *survey = context;
    size_t first = part * FILES_AT_A_TIME, end = MIN(first + FILES_AT_A_TIME, survey->count);
    const Listing *listing = survey->job->listing;
    const Order *order = &survey->job->order;
    uint64_t sum = 0;
    const char *measured = NULL;
    struct stat status = {0};
    for (size_t i = first; i < end; i++) {
        size_t index = survey->follows_order ? order_sample(order, order->first + i).index : i;
        const char *file = listing_file(listing, index);
        if (file != measured && stat(measured = file, &status) != 0)
            status = (struct stat){.st_size = -1};
        int64_t facts[] = {(int64_t)index, listing->images[index].label, status.st_size,
                           status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        sum += hash_text(listing_path(listing, index), XXH64(facts, sizeof facts, 0));
    }
    survey->sum += sum;
    return true;
}

static uint64_t hash_inputs(const Job *job) {
    const Listing *listing = job->listing;
    size_t samples = job->order.end - job->order.first;
    Survey survey = {job, samples < listing->count, .count = MIN(samples, listing->count)};
    parallel_run(divide_up(survey.count, FILES_AT_A_TIME), (size_t)job->threads, survey_part,
                 &survey, &(Error){0});
    return XXH64(listing->classes.bytes.bytes, listing->classes.bytes.length,
                 survey.sum + listing->count);
}

Fingerprint fingerprint_take(const Job *job, const SinkFormat *format, bool skips_existing) {
    const OrderOptions *order = &job->order.options;
    uint64_t batch_size = format->end_batch ? order->batch_size : 0;
    uint64_t draws[] = {job->key.seed,    job->key.view,      job->key.epoch,     order->shuffle,
                        order->drop_last, order->shard.index, order->shard.count, job->order.first,
                        job->order.end,   job->order.turns,   batch_size,         job->max_pixels,
                        job->traced,      skips_existing};
    return (Fingerprint){hash_text(job->spec->json, hash_text(format->name, FORMAT_VERSION)),
                         XXH64(draws, sizeof draws, 0), hash_inputs(job)};
}

// A longer listing also changes the order, so the inputs come before the draws.
const char *fingerprint_difference(Fingerprint a, Fingerprint b) {
    return a.spec != b.spec       ? "the spec or the format"
           : a.inputs != b.inputs ? "the inputs"
           : a.draws != b.draws   ? "the seed, the order or another option"
                                  : NULL;
}

char *fingerprint_stamp(Fingerprint fingerprint) {
    return format_string("%016" PRIx64 "%016" PRIx64 "%016" PRIx64, fingerprint.spec,
                         fingerprint.draws, fingerprint.inputs);
}
