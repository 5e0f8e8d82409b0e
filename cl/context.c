#include "cl/context.h"

#include "base/util.h"
#include "cl/program.h"

#include <stdlib.h>

static bool create_buffer(ClContext *context, cl_mem_flags flags, Block *block, Error *error) {
    cl_int status;
    block->handle = opencl.CreateBuffer(context->handle, flags, block->size, NULL, &status);
    return cl_check(status, "allocate a buffer", error);
}

static bool create_on_device(void *context, Block *block, Error *error) {
    return create_buffer(context, CL_MEM_READ_WRITE, block, error);
}

static void destroy_on_device(void *context, Block *block) {
    (void)context;
    opencl.ReleaseMemObject(block->handle);
}

static bool create_pinned(void *owner, Block *block, Error *error) {
    ClContext *context = owner;
    if (!create_buffer(context, CL_MEM_ALLOC_HOST_PTR, block, error))
        return false;
    cl_int status;
    block->bytes = opencl.EnqueueMapBuffer(context->mapping_queue, block->handle, CL_TRUE,
                                           CL_MAP_WRITE_INVALIDATE_REGION, 0, block->size, 0, NULL,
                                           NULL, &status);
    if (status != CL_SUCCESS)
        opencl.ReleaseMemObject(block->handle);
    return cl_check(status, "pin host memory", error);
}

static void destroy_pinned(void *owner, Block *block) {
    ClContext *context = owner;
    opencl.EnqueueUnmapMemObject(context->mapping_queue, block->handle, block->bytes, 0, NULL,
                                 NULL);
    opencl.Finish(context->mapping_queue);
    opencl.ReleaseMemObject(block->handle);
}

static bool open_handles(ClContext *context, Error *error) {
    cl_int status;
    context->handle = opencl.CreateContext(NULL, 1, &context->device.id, NULL, NULL, &status);
    if (!cl_check(status, "open the device", error))
        return false;
    context->mapping_queue =
        opencl.CreateCommandQueue(context->handle, context->device.id, 0, &status);
    return cl_check(status, "create a queue", error) &&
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
    if (context->mapping_queue)
        opencl.ReleaseCommandQueue(context->mapping_queue);
    if (context->handle)
        opencl.ReleaseContext(context->handle);
    free(context);
}

bool cl_context_measure_copies(ClContext *context, CopyRates *rates, Error *error) {
    Block host = {.size = MIN(64 * MIB, context->device.largest_buffer)}, device = host;
    if (!create_pinned(context, &host, error))
        return false;
    bool measured = create_on_device(context, &device, error);
    *rates = (CopyRates){0};
    for (int attempt = 0; measured && attempt < 8; attempt++) {
        double began = seconds_now();
        cl_int up = opencl.EnqueueWriteBuffer(context->mapping_queue, device.handle, CL_TRUE, 0,
                                              host.size, host.bytes, 0, NULL, NULL);
        double turned = seconds_now();
        cl_int down = opencl.EnqueueReadBuffer(context->mapping_queue, device.handle, CL_TRUE, 0,
                                               host.size, host.bytes, 0, NULL, NULL);
        rates->to_host = MAX(rates->to_host, (double)host.size / (seconds_now() - turned));
        rates->to_device = MAX(rates->to_device, (double)host.size / (turned - began));
        measured = cl_check(up ? up : down, "copy a buffer", error);
    }
    if (device.handle)
        destroy_on_device(context, &device);
    destroy_pinned(context, &host);
    return measured;
}
