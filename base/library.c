#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static bool load(const Library *library) {
    void *handle = dlopen(library->soname, RTLD_LAZY);
    for (size_t i = 0; handle && library->names[i]; i++) {
        void *function = dlsym(handle, library->names[i]);
        if (!function)
            return false;
        memcpy((void **)library->functions + i, &function, sizeof function);
    }
    return handle;
}

bool library_open(Library *library, Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool is_open = library->is_open = library->is_open || load(library);
    pthread_mutex_unlock(&lock);
    return is_open ||
           FAIL(error, "needs %s, which is missing or unusable (%s)", library->soname, dlerror());
}
