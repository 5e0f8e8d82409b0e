#include "cl/api.h"

#include "base/util.h"

#include <dlfcn.h>
#include <stdlib.h>

OpenClFunctions opencl;

typedef __typeof__(clGetPlatformIDs) *ListPlatforms;

static size_t list_through_loader(void *loader, cl_platform_id *platforms) {
    ListPlatforms list = (ListPlatforms)dlsym(loader, "clGetPlatformIDs");
    bool complete = list;
#define LOAD(name) complete &= !!(opencl.name = (__typeof__(opencl.name))dlsym(loader, "cl" #name));
    OPENCL_FUNCTIONS(LOAD)
#undef LOAD
    cl_uint count = 0;
    // The last place is kept for find_unregistered_nvidia.
    if (!complete || list(MAX_PLATFORMS - 1, platforms, &count) != CL_SUCCESS)
        return 0;
    return MIN(count, MAX_PLATFORMS - 1);
}

// Containers get NVIDIA's driver library, but often not the file that registers it with the loader.
static cl_platform_id find_unregistered_nvidia(const cl_platform_id *known, size_t known_count) {
    if (getenv("OCL_ICD_VENDORS")) // the user has said which drivers to use
        return NULL;
    void *driver = dlopen("libnvidia-opencl.so.1", RTLD_NOW);
    void *(*find)(const char *) =
        driver ? (void *(*)(const char *))dlsym(driver, "clGetExtensionFunctionAddress") : NULL;
    ListPlatforms list = find ? (ListPlatforms)find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS)
        return NULL;
    for (size_t i = 0; i < known_count; i++)
        if (known[i] == platform)
            return NULL;
    return platform;
}

static void call_driver_directly(cl_platform_id platform) {
    const cl_icd_dispatch *driver = cl_driver_of(platform);
#define TAKE(name) opencl.name = driver->cl##name;
    OPENCL_FUNCTIONS(TAKE)
#undef TAKE
}

size_t cl_list_platforms(cl_platform_id platforms[MAX_PLATFORMS], Error *error) {
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    size_t count = loader ? list_through_loader(loader, platforms) : 0;
    cl_platform_id nvidia = find_unregistered_nvidia(platforms, count);
    if (nvidia && !count)
        call_driver_directly(nvidia);
    if (nvidia)
        platforms[count++] = nvidia;
    if (!count)
        error_set(error, loader ? "no OpenCL driver is installed"
                                : "no OpenCL library is installed (libOpenCL.so.1)");
    return count;
}

bool cl_check(cl_int status, const char *action, Error *error) {
    if (status == CL_SUCCESS)
        return true;
    const char *meaning = status == CL_MEM_OBJECT_ALLOCATION_FAILURE
                              ? ", out of device memory; lower --device-memory"
                          : status == CL_OUT_OF_RESOURCES     ? ", out of resources"
                          : status == CL_OUT_OF_HOST_MEMORY   ? ", out of host memory"
                          : status == CL_DEVICE_NOT_AVAILABLE ? ", device not available"
                                                              : "";
    return FAIL(error, "OpenCL could not %s (error %d%s)", action, status, meaning);
}
