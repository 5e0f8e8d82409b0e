// OpenCL, opened at run time so that the program starts without it.
#pragma once

#include "base/error.h"

#include <stddef.h>

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

// clang-format off
#define OPENCL_FUNCTIONS(X) \
    X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) \
    X(CreateContext) X(ReleaseContext) X(CreateCommandQueue) X(ReleaseCommandQueue) \
    X(CreateBuffer) X(ReleaseMemObject) \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) \
    X(GetProgramInfo) X(GetProgramBuildInfo) X(ReleaseProgram) \
    X(CreateKernel) X(SetKernelArg) X(ReleaseKernel) \
    X(EnqueueWriteBuffer) X(EnqueueReadBuffer) X(EnqueueCopyBuffer) \
    X(EnqueueNDRangeKernel) X(Flush) X(Finish) \
    X(GetEventInfo) X(GetEventProfilingInfo) X(ReleaseEvent)
// clang-format on

// `opencl.Flush` is clFlush. Usable once cl_list_platforms has returned a platform.
typedef struct {
#define DECLARE(name) __typeof__(cl##name) *(name);
    OPENCL_FUNCTIONS(DECLARE)
#undef DECLARE
} OpenClFunctions;

extern OpenClFunctions opencl;

enum { MAX_PLATFORMS = 16 };

// Returns how many there are. For none, `error` says why.
size_t cl_list_platforms(cl_platform_id platforms[MAX_PLATFORMS], Error *error);

// Every OpenCL object starts with a pointer to its driver's functions.
static inline const cl_icd_dispatch *cl_driver_of(cl_platform_id platform) {
    return *(const cl_icd_dispatch *const *)platform;
}

// `action` completes "OpenCL could not ...".
bool cl_check(cl_int status, const char *action, Error *error);
