#include "cl/lane.h"

#include "base/util.h"
#include "cl/work_list.h"

#include <stdlib.h>
#include <unistd.h>

// Waiting inside the driver would spin a core.
enum { POLL_MICROSECONDS = 100 };

const char *const DEVICE_STAGE_NAMES[] = {
    [KERNEL_JPEG_LOOKUPS] = "jpeg_lookups",
    [KERNEL_JPEG_SYNC] = "jpeg_sync",
    [KERNEL_JPEG_INDEX] = "jpeg_index",
    [KERNEL_JPEG_DC] = "jpeg_dc",
    [KERNEL_JPEG_BLOCKS] = "jpeg_blocks",
    [KERNEL_JPEG_COLOUR] = "jpeg_colour",
    [KERNEL_COUNT_LEVELS] = "count_levels",
    [KERNEL_MAKE_TABLE] = "make_table",
    [KERNEL_RESAMPLE] = "resample",
    [KERNEL_RUN_STEP] = "run_step",
    [KERNEL_STORE] = "store",
    [DEVICE_UPLOAD] = "upload",
    [DEVICE_DOWNLOAD] = "download",
};

typedef struct {
    cl_event event;
    int stage;
} Command;

struct Lane {
    ClContext *context;
    cl_command_queue queue;
    cl_kernel
        kernels[KERNEL_COUNT]; // arguments belong to a kernel object, so lanes cannot share one
    Pool *arenas, *lists;
    WorkList work;
    Block *arena, *list; // those of the current launch
    bool timed;
    Command *commands;
    size_t command_count, command_capacity;
    double seconds[DEVICE_STAGE_COUNT];
};

Lane *lane_create(ClContext *context, Pool *arenas, bool timed, Error *error) {
    Lane *lane = allocate_zeroed(1, sizeof *lane);
    lane->context = context;
    lane->arenas = arenas;
    lane->lists = pool_create(SIZE_MAX);
    lane->timed = timed;
    cl_int status;
    lane->queue = opencl.CreateCommandQueue(context->handle, context->device.id,
                                            timed ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    for (int i = 0; status == CL_SUCCESS && i < KERNEL_COUNT; i++)
        lane->kernels[i] = opencl.CreateKernel(context->program, DEVICE_STAGE_NAMES[i], &status);
    if (cl_check(status, "create a queue and its kernels", error))
        return lane;
    lane_destroy(lane);
    return NULL;
}

void lane_destroy(Lane *lane) {
    if (!lane)
        return;
    for (int i = 0; i < KERNEL_COUNT; i++)
        if (lane->kernels[i])
            opencl.ReleaseKernel(lane->kernels[i]);
    if (lane->queue)
        opencl.ReleaseCommandQueue(lane->queue);
    pool_destroy(lane->lists);
    free(lane->commands);
    free(lane->work.passes);
    free(lane);
}

// Where the next command puts its event; NULL if nobody will ask about it.
static cl_event *event_for(Lane *lane, int stage, bool awaited) {
    if (!lane->timed && !awaited)
        return NULL;
    lane->commands =
        array_grow(lane->commands, lane->command_count, &lane->command_capacity, sizeof(Command));
    lane->commands[lane->command_count] = (Command){.stage = stage};
    return &lane->commands[lane->command_count++].event;
}

static bool upload(Lane *lane, size_t offset, const void *source, size_t bytes, Error *error) {
    return cl_check(opencl.EnqueueWriteBuffer(lane->queue, lane->arena->handle, CL_FALSE, offset,
                                              bytes, source, 0, NULL,
                                              event_for(lane, DEVICE_UPLOAD, false)),
                    "copy to the device", error);
}

static bool download(Lane *lane, size_t offset, void *destination, size_t bytes, bool awaited,
                     Error *error) {
    return cl_check(opencl.EnqueueReadBuffer(lane->queue, lane->arena->handle, CL_FALSE, offset,
                                             bytes, destination, 0, NULL,
                                             event_for(lane, DEVICE_DOWNLOAD, awaited)),
                    "copy from the device", error);
}

static bool copy_out(Lane *lane, size_t offset, ClResult run, const ClMirror *mirror,
                     Error *error) {
    size_t mirrored = mirror ? (uintptr_t)run.destination - (uintptr_t)mirror->host : 0;
    if (!mirror || mirrored >= mirror->bytes)
        return download(lane, offset, run.destination, run.bytes, false, error);
    return cl_check(opencl.EnqueueCopyBuffer(lane->queue, lane->arena->handle, mirror->buffer,
                                             offset, mirrored, run.bytes, 0, NULL,
                                             event_for(lane, DEVICE_DOWNLOAD, false)),
                    "copy to the trainer's memory", error);
}

// Results that will be neighbours travel together.
static bool download_results(Lane *lane, const ClBatch *batch, size_t results_at, Error *error) {
    for (size_t i = 0; i < batch->image_count;) {
        ClResult run = batch->results[i++];
        while (i < batch->image_count &&
               batch->results[i].destination == run.destination + run.bytes)
            run.bytes += batch->results[i++].bytes;
        if (!copy_out(lane, results_at + run.offset, run, batch->mirror, error))
            return false;
    }
    return true;
}

static bool launch_pass(Lane *lane, Pass pass, cl_uint run, Error *error) {
    cl_kernel kernel = lane->kernels[pass.kernel];
    size_t group = pass.kernel == KERNEL_JPEG_BLOCKS ? BLOCK_GROUP_SIZE : GROUP_SIZE;
    size_t items = group * pass.count;
    cl_int status = opencl.SetKernelArg(kernel, 0, sizeof(cl_mem), &lane->arena->handle);
    status = status ? status : opencl.SetKernelArg(kernel, 1, sizeof pass.first, &pass.first);
    status = status ? status : opencl.SetKernelArg(kernel, 2, sizeof run, &run);
    status = status ? status
                    : opencl.EnqueueNDRangeKernel(lane->queue, kernel, 1, NULL, &items, &group, 0,
                                                  NULL, event_for(lane, (int)pass.kernel, false));
    return cl_check(status, "launch a kernel", error);
}

static bool enqueue(Lane *lane, const ClBatch *batches, Error *error) {
    const WorkList *work = &lane->work;
    bool queued = upload(lane, 0, lane->list->bytes, work->list_bytes, error);
    const BatchPlace *place = work->places;
    for (const ClBatch *batch = batches; queued && batch; batch = batch->next, place++)
        queued = upload(lane, place->base, batch->staging->bytes, batch->staged_bytes, error);
    for (const Pass *pass = work->passes; queued && pass < work->passes + work->pass_count;
         pass++) {
        bool joins_groups = pass->kernel == KERNEL_JPEG_SYNC && work->has_split_scan;
        queued = !pass->count || (launch_pass(lane, *pass, 0, error) &&
                                  (!joins_groups || launch_pass(lane, *pass, 1, error)));
    }
    place = work->places;
    for (const ClBatch *batch = batches; queued && batch; batch = batch->next, place++)
        queued = download_results(lane, batch, place->results, error);
    return queued &&
           download(lane, work->statuses_at, lane->list->bytes + work->statuses_at,
                    work->list_bytes - work->statuses_at, true, error) &&
           cl_check(opencl.Flush(lane->queue), "start a launch", error);
}

static bool await_last_command(Lane *lane, Error *error) {
    cl_event last = lane->commands[lane->command_count - 1].event;
    for (;;) {
        cl_int state, status = opencl.GetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                   sizeof state, &state, NULL);
        if (status != CL_SUCCESS || state <= CL_COMPLETE)
            return cl_check(status ? status : state, "finish a launch", error);
        usleep(POLL_MICROSECONDS);
    }
}

static void release_commands(Lane *lane) {
    for (; lane->command_count; lane->command_count--) {
        Command command = lane->commands[lane->command_count - 1];
        cl_ulong start, end;
        if (!command.event)
            continue;
        if (lane->timed &&
            !opencl.GetEventProfilingInfo(command.event, CL_PROFILING_COMMAND_START, sizeof start,
                                          &start, NULL) &&
            !opencl.GetEventProfilingInfo(command.event, CL_PROFILING_COMMAND_END, sizeof end, &end,
                                          NULL))
            lane->seconds[command.stage] += (double)(end - start) * 1e-9;
        opencl.ReleaseEvent(command.event);
    }
}

bool lane_run(Lane *lane, ClBatch *batches, Error *error) {
    WorkList *work = &lane->work;
    work_list_lay_out(work, batches);
    PoolRequest list = {.allocator = &lane->context->pinned_memory, .size = work->list_bytes};
    PoolRequest arena = {.allocator = &lane->context->device_memory, .size = work->arena_bytes};
    bool done = pool_acquire(lane->lists, list, &lane->list, error) == POOL_OK &&
                pool_acquire(lane->arenas, arena, &lane->arena, error) == POOL_OK;
    if (done) {
        work_list_write(work, batches, lane->list->bytes);
        done = enqueue(lane, batches, error) && await_last_command(lane, error);
    }
    // Also after success, when it returns at once: only this makes the copies visible to the host.
    cl_int finished = opencl.Finish(lane->queue);
    done = done && cl_check(finished, "finish a launch", error);
    if (done)
        work_list_read_statuses(work, batches, lane->list->bytes);
    release_commands(lane);
    pool_release(&lane->arena);
    pool_release(&lane->list);
    return done;
}

void lane_add_seconds(const Lane *lane, double seconds[DEVICE_STAGE_COUNT]) {
    for (int stage = 0; stage < DEVICE_STAGE_COUNT; stage++)
        seconds[stage] += lane->seconds[stage];
}
