// An open device: its compiled kernels, and allocators for its two kinds of memory.
#pragma once

#include "base/pool.h"
#include "cl/devices.h"

typedef struct {
    ClDevice device;
    cl_context handle;
    cl_program program;
    Allocator device_memory; // a block's handle is its cl_mem
    Allocator pinned_memory; // host memory that the device copies at full speed
} ClContext;

ClContext *cl_context_open(const ClDevice *device, Error *error);

// Accepts NULL. Pools that used its allocators must be destroyed first.
void cl_context_close(ClContext *context);
