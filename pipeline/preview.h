// `gpuprep preview`: originals beside what the pipeline makes of them.
#pragma once

#include "pipeline/session.h"

typedef struct {
    const char *path;
    uint64_t images, draws; // both at least 1
} PreviewOptions;

// Draw n is what `run` gives n epochs on. Sets `spec->result`.
bool preview_write(Spec *spec, const RunOptions *options, PreviewOptions preview,
                   RunObserver observer, RunSummary *summary, Error *error);
