#include "cl/copy_rates.h"

#include "base/util.h"
#include "cl/context.h"

enum { ATTEMPTS = 8 };

static bool time_copies(ClContext *context, Block *host, Block *device, CopyRates *rates,
                        Error *error) {
    cl_int status;
    cl_command_queue queue =
        opencl.CreateCommandQueue(context->handle, context->device.id, 0, &status);
    *rates = (CopyRates){0};
    for (int attempt = 0; !status && attempt < ATTEMPTS; attempt++) {
        double began = seconds_now();
        status = opencl.EnqueueWriteBuffer(queue, device->handle, CL_TRUE, 0, host->size,
                                           host->bytes, 0, NULL, NULL);
        double turned = seconds_now();
        status = status ? status
                        : opencl.EnqueueReadBuffer(queue, device->handle, CL_TRUE, 0, host->size,
                                                   host->bytes, 0, NULL, NULL);
        double to_host = (double)host->size / (seconds_now() - turned);
        rates->to_host = MAX(rates->to_host, to_host);
        rates->to_device = MAX(rates->to_device, (double)host->size / (turned - began));
    }
    if (queue)
        opencl.ReleaseCommandQueue(queue);
    return cl_check(status, "copy a buffer", error);
}

bool cl_measure_copies(const ClDevice *device, CopyRates *rates, Error *error) {
    ClContext *context = cl_context_open(device, error);
    if (!context)
        return false;
    Pool *pool = pool_create(SIZE_MAX);
    Block *host = NULL, *remote = NULL;
    PoolRequest pinned = {.allocator = &context->pinned_memory, .size = 64 * MIB};
    PoolRequest on_device = {.allocator = &context->device_memory, .size = pinned.size};
    bool measured = pool_acquire(pool, pinned, &host, error) == POOL_OK &&
                    pool_acquire(pool, on_device, &remote, error) == POOL_OK &&
                    time_copies(context, host, remote, rates, error);
    pool_release(&host);
    pool_release(&remote);
    pool_destroy(pool);
    cl_context_close(context);
    return measured;
}
