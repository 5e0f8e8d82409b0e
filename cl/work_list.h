// Lays a launch's batches out in its arena, and lists the work of every work-group.
#pragma once

#include "cl/batch.h"

enum { MAX_BATCHES_IN_LAUNCH = 32 };

// One run of a kernel, over a range of the list.
typedef struct {
    Kernel kernel;
    uint32_t first, count;
} Pass;

typedef struct {
    size_t base, results;
} BatchPlace;

// The arena starts with the list and then a JpegStatus for each image.
typedef struct {
    size_t statuses_at, list_bytes, arena_bytes;
    BatchPlace places[MAX_BATCHES_IN_LAUNCH];
    Pass *passes; // free it with the list
    size_t pass_count, pass_capacity;
    bool has_split_scan; // some scan is spread over several groups
} WorkList;

void work_list_lay_out(WorkList *work, const ClBatch *batches);

// `list` has `list_bytes`.
void work_list_write(WorkList *work, const ClBatch *batches, uint8_t *list);
void work_list_read_statuses(const WorkList *work, ClBatch *batches, const uint8_t *list);
