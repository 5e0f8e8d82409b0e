#include "base/parallel.h"

#include "base/util.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    ParallelTask task;
    void *context;
    pthread_mutex_t lock; // guards what follows
    size_t next, end;     // a failed task becomes the end
    Error *error;
} Tasks;

static void *run_tasks(void *argument) {
    Tasks *tasks = argument;
    pthread_mutex_lock(&tasks->lock);
    while (tasks->next < tasks->end) {
        size_t number = tasks->next++;
        pthread_mutex_unlock(&tasks->lock);
        Error error;
        bool done = tasks->task(tasks->context, number, &error);
        pthread_mutex_lock(&tasks->lock);
        if (!done && number < tasks->end) {
            tasks->end = number;
            *tasks->error = error;
        }
    }
    pthread_mutex_unlock(&tasks->lock);
    return NULL;
}

bool parallel_run(size_t count, size_t threads, ParallelTask task, void *context, Error *error) {
    Tasks tasks = {task, context, PTHREAD_MUTEX_INITIALIZER, 0, count, error};
    size_t wanted = MAX(MIN(threads, count), 1) - 1, started = 0;
    pthread_t *helpers = allocate_zeroed(wanted, sizeof *helpers);
    while (started < wanted && pthread_create(&helpers[started], NULL, run_tasks, &tasks) == 0)
        started++;
    run_tasks(&tasks);
    while (started)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return tasks.end == count;
}
