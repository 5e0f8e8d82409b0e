#include "pipeline/device_list.h"

#include "base/machine.h"
#include "base/util.h"
#include "cl/copy_rates.h"
#include "fallback/loops.h"
#include "pipeline/device_bench.h"

#include <math.h>
#include <stdlib.h>

static cJSON *add_entry(cJSON *entries, const char *id, const char *name, const char *kind,
                        size_t memory, unsigned compute_units) {
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(entries, entry);
    cJSON_AddStringToObject(entry, "id", id);
    cJSON_AddStringToObject(entry, "name", name);
    cJSON_AddStringToObject(entry, "kind", kind);
    cJSON_AddNumberToObject(entry, "memory_bytes", (double)memory);
    cJSON_AddNumberToObject(entry, "compute_units", compute_units);
    return entry;
}

// `device` is NULL for the CPU.
static void add_measurements(cJSON *entry, DeviceChoice choice, const ClDevice *device) {
    Error error;
    CopyRates copies = {0};
    double rate;
    if ((device && !cl_measure_copies(device, &copies, &error)) ||
        !device_bench_images(choice, &rate, &error)) {
        cJSON_AddStringToObject(entry, "bench_failed", error.text);
        return;
    }
    if (device) {
        cJSON_AddNumberToObject(entry, "to_device_bytes_per_second", round(copies.to_device));
        cJSON_AddNumberToObject(entry, "to_host_bytes_per_second", round(copies.to_host));
    }
    cJSON_AddNumberToObject(entry, "images_per_second", round(rate));
}

static cJSON *add_opencl_entry(cJSON *entries, const ClDevice *device, size_t number) {
    char *id = format_string("opencl:%zu", number);
    cJSON *entry =
        add_entry(entries, id, device->name, device->kind, device->memory, device->compute_units);
    free(id);
    cJSON_AddStringToObject(entry, "platform", device->platform_name);
    cJSON_AddStringToObject(entry, "version", device->version);
    cJSON_AddStringToObject(entry, "driver", device->driver);
    cJSON_AddNumberToObject(entry, "largest_buffer_bytes", (double)device->largest_buffer);
    cJSON_AddNumberToObject(entry, "local_memory_bytes", (double)device->local_memory);
    cJSON_AddNumberToObject(entry, "largest_work_group", (double)device->largest_group);
    cJSON_AddBoolToObject(entry, "fp16", device->has_fp16);
    cJSON_AddBoolToObject(entry, "fp64", device->has_fp64);
    if (device->unusable)
        cJSON_AddStringToObject(entry, "unusable", device->unusable);
    return entry;
}

cJSON *device_list_describe(bool bench, Error *error) {
    const CpuLoops *loops = cpu_loops_choose(error);
    if (!loops)
        return NULL;
    ClDeviceList *list = cl_devices_find();
    Error no_gpu;
    const ClDevice *chosen = cl_devices_choose(list, (DeviceChoice){.kind = DEVICE_AUTO}, &no_gpu);
    cJSON *entries = cJSON_CreateArray();
    cJSON *entry = add_entry(entries, "cpu", machine_cpu_name(), "cpu", machine_memory(),
                             (unsigned)machine_cores());
    cJSON_AddStringToObject(entry, "instruction_set", loops->name);
    cJSON_AddBoolToObject(entry, "auto", !chosen);
    if (!chosen)
        cJSON_AddStringToObject(entry, "why_no_gpu", no_gpu.text);
    if (bench)
        add_measurements(entry, (DeviceChoice){.kind = DEVICE_CPU}, NULL);
    for (size_t i = 0; i < list->count; i++) {
        const ClDevice *device = &list->devices[i];
        entry = add_opencl_entry(entries, device, i);
        cJSON_AddBoolToObject(entry, "auto", device == chosen);
        if (bench && !device->unusable)
            add_measurements(entry, (DeviceChoice){DEVICE_NUMBERED, i, NULL}, device);
    }
    free(list);
    return entries;
}
