// What the unit tests share.
#pragma once

#include "cl/engine.h"
#include "fallback/loops.h"
#include "pipeline/planner.h"

#include <criterion/criterion.h>

// Parses a spec in which ' stands for ".
bool parse_quoted(Spec *spec, const char *text, Error *error);

// The device that GPUPREP_TEST_DEVICE names, or any. The test fails if there is none.
ClEngine *start_test_engine(void);

// The sample, to be freed; NULL for a bad file.
uint8_t *execute_on_cpu(const CpuLoops *loops, const Image *image, const Plan *plan);

// The same; also NULL if `decode_on_device` and the device declines the file or flags it.
uint8_t *execute_on_device(ClEngine *engine, const Image *image, const Plan *plan,
                           bool decode_on_device);
