// usage: run_kernels SPEC JPEG
//
// Gives the file a launch of its own, in memory of exactly the size that it needs, and prints the
// device's name and a verdict.
//
// Oclgrind 21.10 cannot look for uninitialised values in gpuprep itself. That check crashes on any
// thread but the one that made the context, and loses track of a buffer that is partly written by
// the host or takes the place of another. Hence one thread, one file, and uploads by a kernel.
#include "cl/lane.h"
#include "io/image_file.h"
#include "pipeline/optimize.h"
#include "pipeline/planner.h"
#include "tests/fuzz/fuzz.h"

static const char COPY_SOURCE[] =
    "__kernel void copy(__global const uint *from, __global uint *to, ulong at, ulong count) {"
    "    for (ulong i = 0; i < count / 4; i++)"
    "        to[at / 4 + i] = from[i];"
    "}";

static ClContext *context;
static cl_kernel copy_kernel;
static Error error;

static void require(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "run_kernels: %s\n", error.text);
        exit(1);
    }
}

static cl_int upload(cl_command_queue queue, cl_mem arena, cl_bool blocking, size_t at,
                     size_t count, const void *bytes, cl_uint wait_count, const cl_event *waits,
                     cl_event *event) {
    (void)blocking;
    cl_mem source =
        opencl.CreateBuffer(context->handle, CL_MEM_COPY_HOST_PTR, count, (void *)bytes, NULL);
    opencl.SetKernelArg(copy_kernel, 0, sizeof(cl_mem), &source);
    opencl.SetKernelArg(copy_kernel, 1, sizeof(cl_mem), &arena);
    opencl.SetKernelArg(copy_kernel, 2, sizeof(cl_ulong), &(cl_ulong){at});
    opencl.SetKernelArg(copy_kernel, 3, sizeof(cl_ulong), &(cl_ulong){count});
    cl_int status = opencl.EnqueueNDRangeKernel(queue, copy_kernel, 1, NULL, &(size_t){1}, NULL,
                                                wait_count, waits, event);
    opencl.ReleaseMemObject(source);
    return status;
}

static void upload_through_a_kernel(void) {
    cl_program program = opencl.CreateProgramWithSource(context->handle, 1,
                                                        (const char *[]){COPY_SOURCE}, NULL, NULL);
    require(cl_check(opencl.BuildProgram(program, 0, NULL, "", NULL, NULL), "build", &error));
    copy_kernel = opencl.CreateKernel(program, "copy", NULL);
    opencl.EnqueueWriteBuffer = upload;
}

static const char *launch(const ClImage *image) {
    Block staging = {.bytes = allocate_dirty(image->staging_bytes, 0xA5),
                     .size = image->staging_bytes};
    ClBatch batch = {.staging = &staging};
    cl_batch_reset(&batch);
    uint8_t *sample = allocate_dirty(tensor_bytes(image->plan->tensor), 0xA5);
    const char *verdict = "declined";
    if (cl_batch_add_encoded(&batch, image, sample)) {
        Pool *arenas = pool_create(1); // sizes are not rounded up near the limit
        Lane *lane = lane_create(context, arenas, false, &error);
        require(lane && lane_run(lane, &batch, &error));
        verdict = batch.results->irregular ? "flagged" : "decoded";
        lane_destroy(lane);
        pool_destroy(arenas);
    }
    cl_batch_free(&batch);
    free(sample);
    free(staging.bytes);
    return verdict;
}

static const char *run_image(const Spec *spec, const Image *image) {
    Planner *planner = planner_create(spec);
    SampleKey key = {.seed = image->length};
    Plan *plan = planner_lower(planner, image->size, image->orientation, key, NULL, &error);
    require(plan);
    plan_fuse(plan);
    require(plan_narrow(plan, UINT64_MAX, &error));
    ClImage measured;
    cl_image_measure(&measured, image, plan, true);
    const char *verdict = measured.decode_on_device ? launch(&measured) : "declined";
    planner_destroy(planner);
    return verdict;
}

int main(int argc, char **argv) {
    Spec spec;
    ImageFile file;
    require(argc == 3 || REFUSE(&error, "expected a spec and a JPEG"));
    require(spec_load(&spec, argv[1], &error) && image_file_open(&file, argv[2], NULL, &error));
    uint8_t *bytes = allocate_zeroed(file.length, 1);
    require(image_file_read(&file, bytes, &error));
    image_file_close(&file);

    ClDeviceList *list = cl_devices_find();
    const ClDevice *device = cl_devices_choose(list, (DeviceChoice){.kind = DEVICE_OPENCL}, &error);
    require(device && (context = cl_context_open(device, &error)));
    upload_through_a_kernel();
    Image image;
    bool opened = image_open(&image, bytes, file.length, &error);
    printf("%s\n%s\n", device->name, opened ? run_image(&spec, &image) : "declined");
    cl_context_close(context);
    free(list);
    free(bytes);
    spec_free(&spec);
    return 0;
}
