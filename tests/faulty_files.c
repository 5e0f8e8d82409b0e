// For LD_PRELOAD. It puts a run's interruptions at known moments:
//   KILL_AT_CHANGE=N  kills the process just before its Nth rename or removal of a file
//   HOLD_AT_IMAGE=N   creates the file "held" before opening the Nth .jpg, and waits until that is
//                     removed. Until then it dawdles, so that there are checkpoints on the way
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Every argument is an integer or a pointer, and no call here has more than four.
#define ARGUMENTS void *a, void *b, void *c, void *d
typedef int (*Function)(ARGUMENTS);

enum { DAWDLE_EVERY = 120, DAWDLE_MICROSECONDS = 210000 };

static long setting(const char *name) {
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static void before_change(const char *unused) {
    (void)unused;
    static atomic_long changes;
    if (++changes == setting("KILL_AT_CHANGE"))
        raise(SIGKILL);
}

static void before_open(const char *path) {
    static atomic_long images;
    long number = strstr(path, ".jpg") ? ++images : -1, held = setting("HOLD_AT_IMAGE");
    if (number > 0 && number < held && number % DAWDLE_EVERY == 0)
        usleep(DAWDLE_MICROSECONDS);
    if (number != held)
        return;
    mknod("held", S_IFREG | 0600, 0);
    while (access("held", F_OK) == 0)
        usleep(1000);
}

#define DEFINE(name, before)                                                                       \
    int faulty_##name(ARGUMENTS) __asm__(#name);                                                   \
    int faulty_##name(ARGUMENTS) {                                                                 \
        before(a);                                                                                 \
        return ((Function)dlsym(RTLD_NEXT, #name))(a, b, c, d);                                    \
    }

DEFINE(rename, before_change)
DEFINE(renameat, before_change)
DEFINE(unlink, before_change)
DEFINE(unlinkat, before_change)
DEFINE(remove, before_change)
DEFINE(open, before_open)
