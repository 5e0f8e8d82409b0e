// A run's sink and trace together: started afresh or resumed, checkpointed, and published.
#pragma once

#include "pipeline/journal.h"

// Zero or NULL means the default, except for the path.
typedef struct {
    const char *path, *format, *trace, *report;
    bool overwrite, resume, skip_existing;
} OutputOptions;

// Zero-initialise to start.
typedef struct {
    Session *session;
    Sink *sink;
    Destination *trace;
    Journal *journal; // NULL in place
    Fingerprint fingerprint;
    char *stamp;
    bool holds_work; // that --resume would not have to do again
} Output;

// Refuses what may not be written, and changes nothing.
bool output_open(Output *output, Session *session, const SinkFormat *format,
                 const OutputOptions *options, Error *error);

// Moves the session's order and tally on if there is something to resume.
bool output_start(Output *output, Error *error);

// After each sample, in order.
bool output_end_turn(Output *output, Sample sample, Error *error);

bool output_publish(Output *output, Error *error);

// `failure` is NULL after success. If it is a passing one, work is kept, and it says so.
void output_close(Output *output, Error *failure);
