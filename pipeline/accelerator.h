// Carries out --device. Under `auto` the GPU starts in the background once the job shows that it
// is long enough, and is given up if it fails. A named device is waited for, and its failure ends
// the run.
#pragma once

#include "cl/engine.h"

typedef struct Accelerator Accelerator;

// Returns at once. `auto` starts the GPU when it is woken, or if the inputs take long to list.
Accelerator *accelerator_create(DeviceChoice choice, ClEngineOptions options);
void accelerator_note_listed(Accelerator *accelerator);
bool accelerator_is_dormant(Accelerator *accelerator);
void accelerator_wake(Accelerator *accelerator);

// Waits for a named device, and fails if it cannot be used. Under `auto` it does neither.
bool accelerator_await_named(Accelerator *accelerator, Error *error);

// Thread-safe, as is the next. NULL while work should go to the CPU.
ClEngine *accelerator_engine(Accelerator *accelerator);

// Returns whether the CPU may take over.
bool accelerator_fail(Accelerator *accelerator, const Error *error);

bool accelerator_is_starting(Accelerator *accelerator);

// A driver starts a third more slowly while every core is busy, which costs more than they gain.
bool accelerator_wants_room(Accelerator *accelerator);

// The engine if one was started, even if it has failed since.
ClEngine *accelerator_started_engine(Accelerator *accelerator);

// Why `auto` has no GPU to offer, or NULL.
const char *accelerator_excuse(Accelerator *accelerator);

// Never waits for a GPU that is still starting: then it returns false, and the
// process must end with _exit, because a driver's exit handlers would race with that start.
bool accelerator_stop(Accelerator *accelerator);
