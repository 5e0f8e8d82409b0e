// OpenCL drivers replace signal handlers, so the signals are blocked and a thread waits for them.
#include "pipeline/signals.h"

#include "base/util.h"
#include "io/destination.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

static sigset_t watched;
static void (*tell_user)(const char *format, ...);

static void abandon_outputs(void) {
    const char *kept = destination_abandon_all();
    if (kept)
        tell_user("interrupted; " KEPT_WORK, kept);
}

static void *await_signal(void *unused) {
    int number = SIGTERM;
    sigwait(&watched, &number);
    abandon_outputs();
    signal(number, SIG_DFL); // so that the parent sees which signal it was
    pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    raise(number);
    return unused;
}

void signals_watch(void (*say)(const char *format, ...)) {
    static const int STOPPING[] = {SIGINT, SIGTERM, SIGHUP};
    tell_user = say;
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(STOPPING); i++) {
        struct sigaction current;
        if (sigaction(STOPPING[i], NULL, &current) == 0 && current.sa_handler != SIG_IGN) // nohup
            sigaddset(&watched, STOPPING[i]);
    }
    // With these two blocked, a closed pipe and a file size limit are ordinary write errors.
    sigset_t blocked = watched;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, await_signal, NULL) == 0)
        pthread_detach(watcher);
    else
        pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    at_quick_exit(abandon_outputs);
}
