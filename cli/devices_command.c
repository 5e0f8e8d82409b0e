// Each device is described once, as JSON, and the text form is printed from that.
#include "base/text.h"
#include "base/util.h"
#include "cli/commands.h"
#include "pipeline/device_list.h"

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
    cJSON *entries = device_list_describe(settings.bench, &error);
    if (!entries)
        return command_fail(&error);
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
