#include "cl/context.h"

#include "base/util.h"
#include "cl/program.h"

#include <stdlib.h>
#include <sys/mman.h>

static bool create_buffer(ClContext *context, cl_mem_flags flags, Block *block, Error *error) {
    cl_int status;
    block->handle = opencl.CreateBuffer(context->handle, flags, block->size, block->bytes, &status);
    return cl_check(status, "allocate a buffer", error);
}

static bool create_on_device(void *context, Block *block, Error *error) {
    return create_buffer(context, CL_MEM_READ_WRITE, block, error);
}

static void destroy_on_device(void *context, Block *block) {
    (void)context;
    opencl.ReleaseMemObject(block->handle);
}

// A buffer that wraps our own memory makes the driver pin it; no command ever names that buffer.
// CL_MEM_ALLOC_HOST_PTR copies no faster, and takes far longer to allocate, one thread at a time.
static bool pin(ClContext *context, Block *block, Error *error) {
    madvise(block->bytes, block->size,
            MADV_POPULATE_WRITE); // page faults, outside the driver's lock
    return create_buffer(context, CL_MEM_USE_HOST_PTR, block, error);
}

static bool create_pinned(void *context, Block *block, Error *error) {
    if (!HEAP_ALLOCATOR.create(NULL, block, error))
        return false;
    if (pin(context, block, error))
        return true;
    HEAP_ALLOCATOR.destroy(NULL, block);
    return false;
}

static void destroy_pinned(void *context, Block *block) {
    destroy_on_device(context, block);
    HEAP_ALLOCATOR.destroy(NULL, block);
}

static bool open_handles(ClContext *context, Error *error) {
    cl_int status;
    context->handle = opencl.CreateContext(NULL, 1, &context->device.id, NULL, NULL, &status);
    return cl_check(status, "open the device", error) &&
           (context->program = cl_program_build(context->handle, &context->device, error));
}

ClContext *cl_context_open(const ClDevice *device, Error *error) {
    ClContext *context = allocate_zeroed(1, sizeof *context);
    context->device = *device;
    context->device_memory = (Allocator){create_on_device, destroy_on_device, context};
    context->pinned_memory = (Allocator){create_pinned, destroy_pinned, context};
    if (open_handles(context, error))
        return context;
    cl_context_close(context);
    return NULL;
}

void cl_context_close(ClContext *context) {
    if (!context)
        return;
    if (context->program)
        opencl.ReleaseProgram(context->program);
    if (context->handle)
        opencl.ReleaseContext(context->handle);
    free(context);
}

cl_mem cl_context_pin(ClContext *context, void *bytes, size_t count) {
    Block block = {.bytes = bytes, .size = count};
    return pin(context, &block, &(Error){0}) ? block.handle : NULL;
}

// The call is from OpenCL 3.0, which the extension implies and an older loader lacks.
cl_mem cl_context_import(ClContext *context, int descriptor, size_t bytes) {
    typedef cl_mem (*Create)(cl_context, const cl_ulong *, cl_mem_flags, size_t, void *, cl_int *);
    if (!context->device.imports_memory)
        return NULL;
    Create create = (Create)cl_driver_of(context->device.platform)->clCreateBufferWithProperties;
    cl_ulong properties[] = {CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, (cl_ulong)descriptor, 0};
    cl_int status;
    return create(context->handle, properties, CL_MEM_READ_WRITE, bytes, NULL, &status);
}

void cl_buffer_release(cl_mem buffer) {
    if (buffer)
        opencl.ReleaseMemObject(buffer);
}
