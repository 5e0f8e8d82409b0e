#include "pipeline/accelerator.h"

#include "base/util.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

// Inputs that take this long to list are many.
static const double LONG_LISTING_SECONDS = 0.25;

// A start that takes longer than this is probably compiling the kernels.
static const double USUAL_START_SECONDS = 0.4;

typedef enum { UNWANTED, LISTING, DORMANT, STARTING, ABSENT, READY, FAILING, FAILED } State;

struct Accelerator {
    DeviceChoice choice;
    ClEngineOptions options;
    _Atomic State state; // set last, so that it publishes the two below
    ClEngine *engine;
    Error excuse;
    pthread_t starter;
    bool has_starter;
    _Atomic double start_began;
    sem_t decided; // whether to start
};

static bool change_state(Accelerator *accelerator, State from, State to) {
    return atomic_compare_exchange_strong(&accelerator->state, &from, to);
}

static void decide(Accelerator *accelerator, State state) {
    if (change_state(accelerator, LISTING, state) || change_state(accelerator, DORMANT, state))
        sem_post(&accelerator->decided);
}

static void *start_engine(void *argument) {
    Accelerator *accelerator = argument;
    struct timespec deadline = deadline_after(LONG_LISTING_SECONDS);
    if (TEMP_FAILURE_RETRY(sem_timedwait(&accelerator->decided, &deadline)) != 0 &&
        !change_state(accelerator, LISTING, STARTING))
        TEMP_FAILURE_RETRY(sem_wait(&accelerator->decided));
    if (accelerator->state != STARTING)
        return NULL;
    accelerator->start_began = seconds_now();
    ClDeviceList *list = cl_devices_find();
    const ClDevice *device = cl_devices_choose(list, accelerator->choice, &accelerator->excuse);
    if (device)
        accelerator->engine = cl_engine_start(device, accelerator->options, &accelerator->excuse);
    free(list);
    accelerator->state = accelerator->engine ? READY : ABSENT;
    return NULL;
}

Accelerator *accelerator_create(DeviceChoice choice, ClEngineOptions options) {
    Accelerator *accelerator = allocate_zeroed(1, sizeof *accelerator);
    accelerator->choice = choice;
    accelerator->options = options;
    if (choice.kind == DEVICE_CPU)
        return accelerator;
    accelerator->state = LISTING;
    sem_init(&accelerator->decided, 0, 0);
    if (choice.kind != DEVICE_AUTO)
        accelerator_wake(accelerator);
    accelerator->has_starter =
        pthread_create(&accelerator->starter, NULL, start_engine, accelerator) == 0;
    if (!accelerator->has_starter) {
        error_set(&accelerator->excuse, "cannot start a thread");
        accelerator->state = ABSENT;
    }
    return accelerator;
}

void accelerator_note_listed(Accelerator *accelerator) {
    change_state(accelerator, LISTING, DORMANT);
}

bool accelerator_is_dormant(Accelerator *accelerator) {
    return accelerator->state == DORMANT;
}

void accelerator_wake(Accelerator *accelerator) {
    decide(accelerator, STARTING);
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

bool accelerator_wants_room(Accelerator *accelerator) {
    return accelerator_is_starting(accelerator) &&
           seconds_now() < accelerator->start_began + USUAL_START_SECONDS;
}

ClEngine *accelerator_started_engine(Accelerator *accelerator) {
    return accelerator->state >= READY ? accelerator->engine : NULL;
}

bool accelerator_fail(Accelerator *accelerator, const Error *error) {
    if (accelerator->choice.kind != DEVICE_AUTO)
        return false;
    if (change_state(accelerator, READY, FAILING)) {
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
    decide(accelerator, UNWANTED);
    if (accelerator->state == STARTING)
        return false;
    join_starter(accelerator);
    cl_engine_stop(accelerator->engine);
    free(accelerator);
    return true;
}
