// How fast a device copies, for `devices --bench`.
#pragma once

#include "cl/devices.h"

// In bytes a second, between pinned and device memory, one direction at a time.
typedef struct {
    double to_device, to_host;
} CopyRates;

bool cl_measure_copies(const ClDevice *device, CopyRates *rates, Error *error);
