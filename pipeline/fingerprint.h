// What an output is made from, so that --resume continues only the same run.
#pragma once

#include "io/sink.h"
#include "pipeline/job.h"

typedef struct {
    uint64_t spec, draws, inputs;
} Fingerprint;

// The inputs' part covers each file's path, label, size and time of last change.
Fingerprint fingerprint_take(const Job *job, const SinkFormat *format, bool skips_existing);

// Names the first part that differs, or returns NULL.
const char *fingerprint_difference(Fingerprint a, Fingerprint b);

// Free the result.
char *fingerprint_stamp(Fingerprint fingerprint);
