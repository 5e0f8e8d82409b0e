// Stands in for libOpenCL.so.1 and passes calls on to FAULTY_REAL_LOADER, except that:
//   FAULTY_<name>=N        cl<name> fails from its Nth call on; with "hang" it never returns
//   FAULTY_DeviceBuffer=N  the same for clCreateBuffer, but only for memory on the device
//   FAULTY_LOST=WHERE      kernels do nothing, and only "event" statuses or "finish" say so
//   FAULTY_AFTER=N         the above wait until N launches have finished
//   FAULTY_PRETEND_GPU     if not empty, every device is a GPU. Its queues are all one, since
//                          PoCL 3 aborts when two run the same kernel
//   FAULTY_STARTED_FILE    is created when the thread that starts the device has ended or hangs
#include "cl/api.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Every argument in OpenCL is an integer or a pointer, and no call here has more than nine.
#define ARGUMENTS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i
typedef intptr_t (*Function)(ARGUMENTS);

static atomic_long finished_launches;

static bool is(const char *text, const char *wanted) {
    return text && strcmp(text, wanted) == 0;
}

static void create_file(void *path) {
    close(creat(path, 0600));
}

static void mark_when_thread_ends(void) {
    pthread_key_t key;
    pthread_key_create(&key, create_file);
    pthread_setspecific(key, getenv("FAULTY_STARTED_FILE"));
}

// The variable's value, once its time has come.
static const char *fault_of(const char *variable) {
    const char *after = getenv("FAULTY_AFTER");
    return after && finished_launches < strtol(after, NULL, 10) ? NULL : getenv(variable);
}

static bool fails(const char *variable, atomic_long *calls) {
    const char *fault = fault_of(variable);
    char *started = is(fault, "hang") ? getenv("FAULTY_STARTED_FILE") : NULL;
    if (started)
        create_file(started);
    while (is(fault, "hang"))
        pause();
    return fault && ++*calls >= strtol(fault, NULL, 10);
}

// A call that makes an object reports through its last argument.
static intptr_t refuse(const char *name, void *c, void *d, void *e, void *f, void *g) {
    if (strncmp(name, "clCreate", strlen("clCreate")) != 0)
        return CL_OUT_OF_RESOURCES;
    cl_int *status = is(name, "clCreateKernel")              ? c
                     : is(name, "clCreateCommandQueue")      ? d
                     : is(name, "clCreateContext")           ? f
                     : is(name, "clCreateProgramWithBinary") ? g
                                                             : e;
    if (status)
        *status =
            is(name, "clCreateBuffer") ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_OUT_OF_RESOURCES;
    return 0;
}

static intptr_t pass_on(const char *name, ARGUMENTS) {
    static intptr_t queue;
    const char *pretend = getenv("FAULTY_PRETEND_GPU");
    bool pretends = pretend && *pretend;
    if (pretends && is(name, "clReleaseCommandQueue"))
        return CL_SUCCESS;
    Function real = (Function)dlsym(dlopen(getenv("FAULTY_REAL_LOADER"), RTLD_NOW), name);
    intptr_t result = real(a, b, c, d, e, f, g, h, i);
    if (pretends && is(name, "clCreateCommandQueue"))
        return queue = queue ? queue : result;
    if (pretends && is(name, "clGetDeviceInfo") && (cl_device_info)(uintptr_t)b == CL_DEVICE_TYPE)
        *(cl_device_type *)d = CL_DEVICE_TYPE_GPU;
    return result;
}

static intptr_t intercept(const char *name, bool fail, ARGUMENTS) {
    static atomic_long device_buffers;
    if (fail || (is(name, "clCreateBuffer") && !d && fails("FAULTY_DeviceBuffer", &device_buffers)))
        return refuse(name, c, d, e, f, g);
    if (is(name, "clGetPlatformIDs"))
        mark_when_thread_ends();
    const char *lost = fault_of("FAULTY_LOST");
    if (lost && is(name, "clEnqueueNDRangeKernel"))
        return CL_SUCCESS;
    intptr_t result = pass_on(name, a, b, c, d, e, f, g, h, i);
    if (is(lost, "event") && is(name, "clGetEventInfo"))
        *(cl_int *)d = CL_OUT_OF_RESOURCES;
    if (is(lost, "finish") && is(name, "clFinish"))
        return CL_INVALID_COMMAND_QUEUE;
    finished_launches += is(name, "clFinish");
    return result;
}

#define DEFINE(name)                                                                               \
    intptr_t faulty_##name(ARGUMENTS) __asm__("cl" #name);                                         \
    intptr_t faulty_##name(ARGUMENTS) {                                                            \
        static atomic_long calls;                                                                  \
        return intercept("cl" #name, fails("FAULTY_" #name, &calls), a, b, c, d, e, f, g, h, i);   \
    }

OPENCL_FUNCTIONS(DEFINE)
DEFINE(GetPlatformIDs)
