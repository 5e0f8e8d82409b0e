// Independent tasks, spread over threads.
#pragma once

#include "base/error.h"

#include <stddef.h>

typedef bool (*ParallelTask)(void *context, size_t number, Error *error);

// The calling thread is one of `threads`. After a failure no later task is started, and the error
// is that of the lowest number, as on one thread.
bool parallel_run(size_t count, size_t threads, ParallelTask task, void *context, Error *error);
