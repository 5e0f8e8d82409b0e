// `gpuprep stats`: a dataset's statistics, from each picture's exact histogram.
#pragma once

#include "pipeline/session.h"

// Sets `spec->result`, and adds the JSON to `text`.
bool stats_describe(Spec *spec, const RunOptions *options, RunObserver observer,
                    RunSummary *summary, Text *text, Error *error);
