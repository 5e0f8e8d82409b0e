// A spec's plan, in words.
#pragma once

#include "pipeline/spec.h"

// `image_path` may be NULL, and a photograph of a usual size is then imagined.
bool explain_spec(const Spec *spec, const char *image_path, SampleKey key, uint64_t max_pixels,
                  Text *text, Error *error);
