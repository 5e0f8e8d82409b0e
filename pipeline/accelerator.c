#include "pipeline/accelerator.h"

#include "base/util.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef enum { UNWANTED, STARTING, ABSENT, READY, FAILING, FAILED } State;

struct Accelerator {
    DeviceChoice choice;
    ClEngineOptions options;
    _Atomic State state; // set last, so that it publishes the two below
    ClEngine *engine;
    Error excuse;
    pthread_t starter;
    bool has_starter;
};

static void *start_engine(void *argument) {
    Accelerator *accelerator = argument;
    ClDeviceList *list = cl_devices_find();
    const ClDevice *device = cl_devices_choose(list, accelerator->choice, &accelerator->excuse);
    if (device)
        accelerator->engine = cl_engine_start(device, accelerator->options, &accelerator->excuse);
    free(list);
    accelerator->state = accelerator->engine ? READY : ABSENT;
    return NULL;
}

Accelerator *accelerator_start(DeviceChoice choice, ClEngineOptions options) {
    Accelerator *accelerator = allocate_zeroed(1, sizeof *accelerator);
    accelerator->choice = choice;
    accelerator->options = options;
    if (choice.kind == DEVICE_CPU)
        return accelerator;
    accelerator->state = STARTING;
    accelerator->has_starter =
        pthread_create(&accelerator->starter, NULL, start_engine, accelerator) == 0;
    if (!accelerator->has_starter)
        start_engine(accelerator);
    return accelerator;
}

static void join_starter(Accelerator *accelerator) {
    if (accelerator->has_starter)
        pthread_join(accelerator->starter, NULL);
    accelerator->has_starter = false;
}

bool accelerator_await_named(Accelerator *accelerator, Error *error) {
    if (accelerator->choice.kind == DEVICE_AUTO || accelerator->choice.kind == DEVICE_CPU)
        return true;
    join_starter(accelerator);
    return accelerator->engine ||
           FAIL(error, "cannot use the device that was asked for: %s", accelerator->excuse.text);
}

ClEngine *accelerator_engine(Accelerator *accelerator) {
    return accelerator->state == READY ? accelerator->engine : NULL;
}

bool accelerator_is_starting(Accelerator *accelerator) {
    return accelerator->state == STARTING;
}

ClEngine *accelerator_started_engine(Accelerator *accelerator) {
    return accelerator->state >= READY ? accelerator->engine : NULL;
}

bool accelerator_fail(Accelerator *accelerator, const Error *error) {
    if (accelerator->choice.kind != DEVICE_AUTO)
        return false;
    State expected = READY;
    if (atomic_compare_exchange_strong(&accelerator->state, &expected, FAILING)) {
        error_set(&accelerator->excuse, "%s failed, and the CPU took over: %s",
                  cl_engine_context(accelerator->engine)->device.name, error->text);
        accelerator->state = FAILED;
    }
    return true;
}

const char *accelerator_excuse(Accelerator *accelerator) {
    State state = accelerator->state;
    return state == ABSENT || state == FAILED ? accelerator->excuse.text : NULL;
}

bool accelerator_stop(Accelerator *accelerator) {
    if (accelerator->state == STARTING)
        return false;
    join_starter(accelerator);
    cl_engine_stop(accelerator->engine);
    free(accelerator);
    return true;
}
