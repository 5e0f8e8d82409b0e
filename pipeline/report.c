#include "pipeline/report.h"

#include "base/machine.h"
#include "base/util.h"

#include <cjson/cJSON.h>

static const char *const HOST_STAGE_NAMES[] = {
    [STAGE_READ] = "read",           [STAGE_PLAN] = "plan",   [STAGE_DECODE] = "decode",
    [STAGE_TRANSFORM] = "transform", [STAGE_STAGE] = "stage", [STAGE_WRITE] = "write",
};

static void add_seconds(cJSON *report, const char *key, const char *const *names,
                        const double *seconds, int count) {
    cJSON *stages = cJSON_AddObjectToObject(report, key);
    for (int i = 0; i < count; i++)
        cJSON_AddNumberToObject(stages, names[i], seconds[i]);
}

static void add_count(cJSON *object, const char *key, size_t count) {
    cJSON_AddNumberToObject(object, key, (double)count);
}

static void add_pool(cJSON *pools, const char *key, PoolStats stats) {
    cJSON *pool = cJSON_AddObjectToObject(pools, key);
    add_count(pool, "allocated", stats.allocated);
    add_count(pool, "reused", stats.reused);
}

void report_describe(const RunSummary *summary, Text *text) {
    cJSON *report = cJSON_CreateObject();
    add_count(report, "images", summary->tally.images);
    add_count(report, "bad", summary->tally.bad);
    add_count(report, "processed_on_device", summary->processed_on_device);
    add_count(report, "decoded_on_device", summary->decoded_on_device);
    cJSON_AddStringToObject(report, "device", summary->device);
    cJSON_AddStringToObject(report, "device_note", summary->device_note);
    add_count(report, "threads", (size_t)summary->threads);
    add_count(report, "launches", summary->engine.launches);
    add_count(report, "turned", summary->tally.turned);
    add_count(report, "flattened", summary->tally.flattened);
    add_count(report, "narrowed", summary->tally.narrowed);
    add_count(report, "repeats", summary->tally.repeats);
    add_count(report, "left_over", summary->left_over);
    add_count(report, "resumed", summary->resumed);
    add_count(report, "existing", summary->tally.done_before);
    add_count(report, "other_files", summary->other_files);
    cJSON_AddNumberToObject(report, "seconds", summary->seconds);
    cJSON_AddNumberToObject(report, "processing_seconds", summary->processing_seconds);
    add_seconds(report, "host_seconds", HOST_STAGE_NAMES, summary->host_seconds, HOST_STAGE_COUNT);
    add_seconds(report, "device_seconds", DEVICE_STAGE_NAMES, summary->engine.seconds,
                DEVICE_STAGE_COUNT);
    cJSON *peak = cJSON_AddObjectToObject(report, "peak_memory");
    add_count(peak, "resident", machine_peak_resident_bytes());
    add_count(peak, "host_buffers", summary->host_pools.peak_bytes);
    add_count(peak, "device_buffers", summary->engine.arenas.peak_bytes);
    cJSON *pools = cJSON_AddObjectToObject(report, "pool_reuse");
    add_pool(pools, "host", summary->host_pools);
    add_pool(pools, "device", summary->engine.arenas);
    char *printed = checked(cJSON_Print(report));
    text_printf(text, "%s\n", printed);
    cJSON_free(printed);
    cJSON_Delete(report);
}
