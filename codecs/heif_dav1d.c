// libheif opens dav1d, its AV1 decoder, with the default settings and offers no others: a thread
// for each core, started for every picture, and complaints on stderr. The Makefile exports the two
// functions below, and the loader prefers them to the library's, so they change what passes
// through.
#if defined(WITH_LIBHEIF) && __has_include(<dav1d/dav1d.h>)
#include <dav1d/dav1d.h>
#endif

#if DAV1D_API_VERSION_MAJOR >= 6
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

static __typeof__(dav1d_open) *open_in_library;
static __typeof__(dav1d_send_data) *send_in_library;
static __typeof__(dav1d_data_unref) *release_in_library;
static bool has_these_settings; // another version of the library may lay them out differently

static _Thread_local void *caller;

// Among the dependencies of the caller, which is libheif or one of its plugins.
static void find_library(void) {
    Dl_info found;
    dladdr(caller, &found);
    void *user = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    open_in_library = dlsym(user, "dav1d_open");
    send_in_library = dlsym(user, "dav1d_send_data");
    release_in_library = dlsym(user, "dav1d_data_unref");
    char name[32];
    snprintf(name, sizeof name, "libdav1d.so.%d", DAV1D_API_VERSION_MAJOR);
    has_these_settings = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

int dav1d_open(Dav1dContext **const c_out, const Dav1dSettings *const s) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    caller = __builtin_return_address(0);
    pthread_once(&once, find_library);
    if (!has_these_settings)
        return open_in_library(c_out, s);
    Dav1dSettings settings = *s;
    settings.n_threads = 1;
    settings.logger.callback = NULL;
    return open_in_library(c_out, &settings);
}

// dav1d complains of an empty item on stderr, whatever its settings, and libheif then leaks it.
int dav1d_send_data(Dav1dContext *const c, Dav1dData *const in) {
    if (!in->data || in->sz)
        return send_in_library(c, in);
    release_in_library(in);
    return DAV1D_ERR(EINVAL);
}
#endif
