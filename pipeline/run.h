// `gpuprep run`: samples go to an output, which is published when it is whole.
#pragma once

#include "pipeline/session.h"

// Zero or NULL means the default, except for the path.
typedef struct {
    const char *path, *format, *trace, *report;
    bool overwrite;
    uint64_t batch_size;
} OutputOptions;

// `summary` is filled as far as the run got. The format may change `spec->result`.
bool run_pipeline(Spec *spec, const RunOptions *options, const OutputOptions *output,
                  RunObserver observer, RunSummary *summary, Error *error);
