// From a spec, an image's header and a sample's random key to that sample's plan.
#pragma once

#include "base/text.h"
#include "pipeline/spec.h"

typedef struct Planner Planner;

// For one thread. `spec` must outlive it.
Planner *planner_create(const Spec *spec);
void planner_destroy(Planner *planner);

// Draws the random ops and lowers them naively, with no regions yet. The plan lasts until the next
// call. `trace`, unless NULL, gets the deterministic ops as a JSON list.
Plan *planner_lower(Planner *planner, Size stored, int orientation, SampleKey key, Text *trace,
                    Error *error);
