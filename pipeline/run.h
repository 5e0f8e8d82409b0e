// `gpuprep run`: samples go to an output, which is published when it is whole.
#pragma once

#include "pipeline/output.h"

// `summary` is filled as far as the run got. The format may change `spec->result`.
bool run_pipeline(Spec *spec, const RunOptions *options, const OutputOptions *output,
                  RunObserver observer, RunSummary *summary, Error *error);
