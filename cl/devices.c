#include "cl/devices.h"

#include "base/machine.h"
#include "base/names.h"
#include "base/util.h"
#include "cl/tasks.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NEEDED_LOCAL_MEMORY (24 * KIB)

bool device_choice_parse(const char *text, DeviceChoice *choice, Error *error) {
    static const char *const NAMES[] = {"auto", "cpu", "gpu", "opencl", "opencl:N", NULL};
    size_t prefix = strlen("opencl:");
    if (strncmp(text, "opencl:", prefix) == 0) {
        char *end;
        *choice = (DeviceChoice){DEVICE_NUMBERED, strtoul(text + prefix, &end, 10), NULL};
        return (isdigit((unsigned char)text[prefix]) && !*end) ||
               REFUSE(error, "in opencl:N, N is a number from `gpuprep devices`");
    }
    int kind = names_choose(NAMES, text, "device", error);
    *choice = (DeviceChoice){.kind = (DeviceKind)kind};
    return kind >= 0;
}

// Of any width up to 64 bits; 0 if the driver does not say.
static uint64_t query_number(cl_device_id id, cl_device_info name) {
    uint64_t value = 0;
    opencl.GetDeviceInfo(id, name, sizeof value, &value, NULL);
    return value;
}

static bool has_extension(cl_device_id id, const char *extension) {
    size_t length = 0;
    opencl.GetDeviceInfo(id, CL_DEVICE_EXTENSIONS, 0, NULL, &length);
    char *extensions = allocate_zeroed(length + 1, 1);
    opencl.GetDeviceInfo(id, CL_DEVICE_EXTENSIONS, length, extensions, NULL);
    bool found = strstr(extensions, extension);
    free(extensions);
    return found;
}

static const char *find_obstacle(const ClDevice *device) {
    if (!query_number(device->id, CL_DEVICE_AVAILABLE))
        return "the driver reports it as unavailable";
    if (!query_number(device->id, CL_DEVICE_COMPILER_AVAILABLE))
        return "its driver has no compiler";
    if (strcmp(device->version, "OpenCL 1.2") < 0)
        return "it needs OpenCL 1.2 or later";
    if (!query_number(device->id, CL_DEVICE_ENDIAN_LITTLE))
        return "it is big-endian";
    if (device->largest_group < GROUP_SIZE || device->local_memory < NEEDED_LOCAL_MEMORY)
        return "it needs work-groups of 256 and 24 KiB of local memory";
    return NULL;
}

static void describe(ClDevice *device, cl_platform_id platform, cl_device_id id) {
    uint64_t type = query_number(id, CL_DEVICE_TYPE);
    // Simulators claim every type at once.
    bool is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    *device = (ClDevice){
        .platform = platform,
        .id = id,
        .is_gpu = is_gpu,
        .kind = is_gpu                      ? "gpu"
                : type & CL_DEVICE_TYPE_CPU ? "cpu"
                                            : "accelerator",
        .shares_host_memory = query_number(id, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .has_fp16 = has_extension(id, "cl_khr_fp16"),
        .has_fp64 = has_extension(id, "cl_khr_fp64"),
        .imports_memory = has_extension(id, "cl_khr_external_memory_opaque_fd"),
        .memory = query_number(id, CL_DEVICE_GLOBAL_MEM_SIZE),
        .largest_buffer = query_number(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .local_memory = query_number(id, CL_DEVICE_LOCAL_MEM_SIZE),
        .largest_group = query_number(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
        .compute_units = (unsigned)query_number(id, CL_DEVICE_MAX_COMPUTE_UNITS),
    };
    size_t room = sizeof device->name - 1;
    opencl.GetPlatformInfo(platform, CL_PLATFORM_NAME, room, device->platform_name, NULL);
    opencl.GetDeviceInfo(id, CL_DEVICE_NAME, room, device->name, NULL);
    opencl.GetDeviceInfo(id, CL_DEVICE_VERSION, room, device->version, NULL);
    opencl.GetDeviceInfo(id, CL_DRIVER_VERSION, room, device->driver, NULL);
    cl_uchar uuid[CL_UUID_SIZE_KHR];
    if (opencl.GetDeviceInfo(id, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < sizeof uuid; i++)
            snprintf(device->uuid + 2 * i, 3, "%02x", uuid[i]);
    device->unusable = find_obstacle(device);
}

ClDeviceList *cl_devices_find(void) {
    ClDeviceList *list = allocate_zeroed(1, sizeof *list);
    cl_platform_id platforms[MAX_PLATFORMS];
    size_t platform_count = cl_list_platforms(platforms, &list->why_none);
    for (size_t p = 0; p < platform_count; p++) {
        cl_device_id ids[MAX_DEVICES];
        cl_uint count = 0;
        if (opencl.GetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, &count))
            continue;
        for (size_t d = 0; d < count && list->count < MAX_DEVICES; d++)
            describe(&list->devices[list->count++], platforms[p], ids[d]);
    }
    if (platform_count && !list->count)
        error_set(&list->why_none, "OpenCL has no device");
    return list;
}

// NVIDIA's driver applies the variable's list by itself. Hiding every GPU holds for all makers.
static bool gpus_are_hidden(void) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && (!*visible || *visible == '-');
}

// Ranks share out the usable GPUs of the best platform: the first that has a discrete one.
static const ClDevice *choose_gpu(const ClDeviceList *list, const char *uuid, Error *error) {
    if (gpus_are_hidden()) {
        error_set(error, "CUDA_VISIBLE_DEVICES hides every GPU");
        return NULL;
    }
    const ClDevice *candidates[MAX_DEVICES];
    size_t count = 0;
    *error = list->why_none;
    if (list->count)
        error_set(error,
                  uuid ? "OpenCL does not offer the trainer's GPU" : "no OpenCL device is a GPU");
    for (const ClDevice *device = list->devices; device < list->devices + list->count; device++) {
        if (uuid && strcmp(device->uuid, uuid) != 0)
            continue;
        if (device->is_gpu && device->unusable)
            error_set(error, "%s is unusable: %s", device->name, device->unusable);
        if (!device->is_gpu || device->unusable)
            continue;
        if (count && candidates[0]->shares_host_memory && !device->shares_host_memory)
            count = 0;
        if (!count || (device->platform == candidates[0]->platform &&
                       device->shares_host_memory == candidates[0]->shares_host_memory))
            candidates[count++] = device;
    }
    int rank = machine_variable("LOCAL_RANK", machine_variable("SLURM_LOCALID", 0));
    return count ? candidates[(size_t)rank % count] : NULL;
}

const ClDevice *cl_devices_choose(const ClDeviceList *list, DeviceChoice choice, Error *error) {
    if (choice.kind == DEVICE_NUMBERED && list->count) {
        if (choice.number >= list->count)
            error_set(error, "there is no device opencl:%zu; `gpuprep devices` lists them",
                      choice.number);
        else if (list->devices[choice.number].unusable)
            error_set(error, "opencl:%zu is unusable: %s", choice.number,
                      list->devices[choice.number].unusable);
        else
            return &list->devices[choice.number];
        return NULL;
    }
    const ClDevice *gpu = choose_gpu(list, choice.uuid, error);
    for (size_t i = 0; !gpu && choice.kind == DEVICE_OPENCL && i < list->count; i++)
        if (!list->devices[i].unusable && !list->devices[i].is_gpu)
            return &list->devices[i];
    return gpu;
}
