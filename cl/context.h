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

// These two return NULL if the driver declines.

// Lets the device copy to these bytes at full speed, until the result is released.
cl_mem cl_context_pin(ClContext *context, void *bytes, size_t count);

// Memory on this device that another process has exported. The driver takes the descriptor.
cl_mem cl_context_import(ClContext *context, int descriptor, size_t bytes);

void cl_buffer_release(cl_mem buffer); // accepts NULL
