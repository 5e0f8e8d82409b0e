// Finding OpenCL devices, and choosing one.
#pragma once

#include "cl/api.h"

typedef struct {
    cl_platform_id platform;
    cl_device_id id;
    char name[256], platform_name[256], version[256], driver[256];
    const char *kind;     // "gpu", "cpu" or "accelerator"
    const char *unusable; // why, or NULL
    bool is_gpu, shares_host_memory, has_fp16, has_fp64;
    bool imports_memory;                 // from another process, through a descriptor
    char uuid[2 * CL_UUID_SIZE_KHR + 1]; // in hex; empty if the driver has none
    size_t memory, largest_buffer, local_memory, largest_group;
    unsigned compute_units;
} ClDevice;

enum { MAX_DEVICES = 64 };

typedef struct {
    size_t count;
    ClDevice devices[MAX_DEVICES];
    Error why_none;
} ClDeviceList;

typedef enum { DEVICE_AUTO, DEVICE_CPU, DEVICE_GPU, DEVICE_OPENCL, DEVICE_NUMBERED } DeviceKind;

typedef struct {
    DeviceKind kind;
    size_t number;
    const char *uuid; // if not NULL, the only GPU that may be chosen
} DeviceChoice;

// Reads the value of --device.
bool device_choice_parse(const char *text, DeviceChoice *choice, Error *error);

// Searches every platform. Free the result with free().
ClDeviceList *cl_devices_find(void);

// NULL, with the reason, if there is no such device. `choice` is not DEVICE_CPU.
const ClDevice *cl_devices_choose(const ClDeviceList *list, DeviceChoice choice, Error *error);
