// Stands in for libOpenCL.so.1 and passes calls on to FAULTY_REAL_LOADER, except that:
//   FAULTY_<name>=N      cl<name> fails from its Nth call on; with "hang" it never returns
//   FAULTY_PRETEND_GPU   if not empty, every device is a GPU. Its queues are all one, since
//                        PoCL 3 aborts when two run the same kernel
//   FAULTY_STARTED_FILE  is created once the device has a kernel, or a call has failed
#include "cl/api.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every argument in OpenCL is an integer or a pointer, and no call here has more than nine.
#define ARGUMENTS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i
typedef intptr_t (*Function)(ARGUMENTS);

static void mark_started(void) {
    const char *path = getenv("FAULTY_STARTED_FILE");
    if (path)
        close(creat(path, 0600));
}

static intptr_t intercept(const char *name, const char *fault, long number, ARGUMENTS) {
    while (fault && strcmp(fault, "hang") == 0)
        pause();
    bool fails = fault && number >= strtol(fault, NULL, 10);
    if (fails || strcmp(name, "clCreateKernel") == 0)
        mark_started();
    if (fails && strcmp(name, "clCreateBuffer") == 0) {
        *(cl_int *)e = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return 0;
    }
    if (fails)
        return CL_OUT_OF_RESOURCES;
    static intptr_t queue;
    const char *pretend = getenv("FAULTY_PRETEND_GPU");
    bool pretends = pretend && *pretend;
    if (pretends && strcmp(name, "clReleaseCommandQueue") == 0)
        return CL_SUCCESS;
    Function real = (Function)dlsym(dlopen(getenv("FAULTY_REAL_LOADER"), RTLD_NOW), name);
    intptr_t result = real(a, b, c, d, e, f, g, h, i);
    if (pretends && strcmp(name, "clCreateCommandQueue") == 0)
        return queue = queue ? queue : result;
    if (pretends && strcmp(name, "clGetDeviceInfo") == 0 &&
        (cl_device_info)(uintptr_t)b == CL_DEVICE_TYPE)
        *(cl_device_type *)d = CL_DEVICE_TYPE_GPU;
    return result;
}

#define DEFINE(name)                                                                               \
    intptr_t faulty_##name(ARGUMENTS) __asm__("cl" #name);                                         \
    intptr_t faulty_##name(ARGUMENTS) {                                                            \
        static atomic_long calls;                                                                  \
        return intercept("cl" #name, getenv("FAULTY_" #name), ++calls, a, b, c, d, e, f, g, h, i); \
    }

OPENCL_FUNCTIONS(DEFINE)
DEFINE(GetPlatformIDs)
