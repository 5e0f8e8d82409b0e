// Takes images from their files to the CPU's results or to a batch for the device.
#pragma once

#include "pipeline/chunk.h"
#include "pipeline/job.h"

typedef struct Worker Worker;

// For one thread.
Worker *worker_create(const Job *job);
void worker_destroy(Worker *worker);

// Afterwards `chunk->batch` holds the rows that are ROW_STAGED, in order, and keeps its staging
// memory only if there are any. Trouble other than a bad file sets `chunk->fault`.
void worker_pass(Worker *worker, Chunk *chunk);

void worker_add_seconds(const Worker *worker, double seconds[HOST_STAGE_COUNT]);
