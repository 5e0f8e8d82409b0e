#include "cl/context.h"

#include "base/util.h"
#include "cl/program.h"

#include <stdlib.h>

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
static bool create_pinned(void *context, Block *block, Error *error) {
    if (!HEAP_ALLOCATOR.create(NULL, block, error))
        return false;
    for (size_t at = 0; at < block->size; at += PAGE) // page faults, outside the driver's lock
        block->bytes[at] = 0;
    if (create_buffer(context, CL_MEM_USE_HOST_PTR, block, error))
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
