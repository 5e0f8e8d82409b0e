// Each device is described once, as JSON, and the text form is printed from that.
#include "base/machine.h"
#include "base/util.h"
#include "cl/copy_rates.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "fallback/loops.h"
#include "pipeline/device_bench.h"

#include <cjson/cJSON.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    bool json, bench;
} Settings;

static const Flag FLAGS[] = {
    {"json", NULL, "Print JSON.", FLAG_SWITCH, .offset = offsetof(Settings, json)},
    {"bench", NULL, "Measure copy bandwidth and images per second.", FLAG_SWITCH,
     .offset = offsetof(Settings, bench)},
    {0},
};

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

static cJSON *describe_devices(const CpuLoops *loops, bool bench) {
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

static void print_field(const cJSON *field) {
    char *label = checked(strdup(field->string)), *unit = strstr(label, "_bytes");
    Text value = {0};
    if (unit) {
        text_add_size(&value, (size_t)field->valuedouble);
        text_add(&value, ends_with_any_case(unit, "_per_second") ? "/s" : "");
        *unit = '\0';
    } else if (cJSON_IsNumber(field)) {
        text_add_count(&value, (size_t)field->valuedouble);
    } else {
        text_add_printable(&value, cJSON_IsString(field) ? field->valuestring
                                   : cJSON_IsTrue(field) ? "yes"
                                                         : "no");
    }
    for (char *gap; (gap = strchr(label, '_'));)
        *gap = ' ';
    printf("  %-20s %s\n", label, value.bytes);
    text_free(&value);
    free(label);
}

static void print_entries(const cJSON *entries) {
    for (const cJSON *entry = entries->child; entry; entry = entry->next) {
        const cJSON *id = entry->child, *name = id->next;
        printf("%s%s: %s\n", entry == entries->child ? "" : "\n", id->valuestring,
               name->valuestring);
        for (const cJSON *field = name->next; field; field = field->next)
            print_field(field);
    }
}

static int run(int argc, char **argv) {
    Settings settings = {0};
    Error error;
    if (!flags_parse(&DEVICES_COMMAND, argc, argv, &settings, NULL, &error))
        return command_fail(&error);
    const CpuLoops *loops = cpu_loops_choose(&error);
    if (!loops)
        return command_fail(&error);
    cJSON *entries = describe_devices(loops, settings.bench);
    if (settings.json) {
        char *printed = checked(cJSON_Print(entries));
        puts(printed);
        cJSON_free(printed);
    } else {
        print_entries(entries);
    }
    cJSON_Delete(entries);
    return EXIT_DONE;
}

const Command DEVICES_COMMAND = {
    "devices",
    "[--json] [--bench]",
    "Lists the CPU and every OpenCL device, and says which one auto takes.",
    {FLAGS},
    run,
    OPERANDS_NONE};
