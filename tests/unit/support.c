#include "tests/unit/support.h"

#include "base/util.h"
#include "fallback/executor.h"

#include <semaphore.h>
#include <stdlib.h>

bool parse_quoted(Spec *spec, const char *text, Error *error) {
    char *json = checked(strdup(text));
    for (char *quote; (quote = strchr(json, '\''));)
        *quote = '"';
    bool parsed = spec_parse(spec, json, error);
    free(json);
    return parsed;
}

ClEngine *start_test_engine(void) {
    const char *name = getenv("GPUPREP_TEST_DEVICE");
    DeviceChoice choice;
    Error error;
    cr_assert(device_choice_parse(name ? name : "opencl", &choice, &error), "%s", error.text);
    ClDeviceList *list = cl_devices_find();
    const ClDevice *device = cl_devices_choose(list, choice, &error);
    ClEngine *engine = device ? cl_engine_start(device, (ClEngineOptions){0}, &error) : NULL;
    free(list);
    cr_assert_not_null(engine, "%s", error.text);
    return engine;
}

// Exactly as large as was asked for, so that the sanitizer sees any overrun, and never clean.
static void *allocate_dirty(size_t bytes) {
    void *memory = NULL;
    cr_assert_eq(posix_memalign(&memory, 64, bytes), 0);
    return memset(memory, 0xA5, bytes);
}

static uint8_t *keep_if(bool good, uint8_t *sample) {
    if (good)
        return sample;
    free(sample);
    return NULL;
}

uint8_t *execute_on_cpu(const CpuLoops *loops, const Image *image, const Plan *plan) {
    CpuJob job = {loops, image, .plan = plan,
                  .scratch = allocate_dirty(cpu_scratch_bytes(image, plan)),
                  .out = allocate_dirty(tensor_bytes(plan->tensor))};
    bool good = cpu_execute(&job, &(double){0}, &(Error){0});
    free(job.scratch);
    return keep_if(good, job.out);
}

static void signal_done(void *done, const Error *failure) {
    if (failure)
        abort(); // Criterion's assertions belong to the test's own thread
    sem_post(done);
}

uint8_t *execute_on_device(ClEngine *engine, const Image *image, const Plan *plan,
                           bool decode_on_device) {
    ClImage measured;
    cl_image_measure(&measured, image, plan, decode_on_device);
    if (measured.decode_on_device != decode_on_device)
        return NULL;
    sem_t done;
    sem_init(&done, 0, 0);
    Block staging = {.bytes = allocate_dirty(measured.staging_bytes),
                     .size = measured.staging_bytes};
    ClBatch batch = {.staging = &staging, .on_done = signal_done, .owner = &done};
    cl_batch_reset(&batch);
    uint8_t *sample = allocate_dirty(tensor_bytes(plan->tensor));
    void *scratch = allocate_dirty(image_scratch_bytes(image));
    bool good = decode_on_device ? cl_batch_add_encoded(&batch, &measured, sample)
                                 : cl_batch_add_decoded(&batch, &measured, (PixelRules){0}, scratch,
                                                        sample, &(Error){0});
    if (good) {
        cr_assert_leq(batch.staged_bytes, measured.staging_bytes);
        cr_assert_leq(cl_batch_device_bytes(&batch),
                      measured.device_bytes + cl_batch_device_bytes(&(ClBatch){0}));
        cl_engine_submit(engine, &batch);
        sem_wait(&done);
        good = !batch.results[0].irregular;
    }
    cl_batch_free(&batch);
    free(scratch);
    free(staging.bytes);
    return keep_if(good, sample);
}
