// Has the kernel fetch files before the workers want them. Workers that wait for a disk leave their
// cores idle, and are too few to keep it busy. Nothing runs while files come from the page cache.
#pragma once

#include "pipeline/job.h"

typedef struct Readahead Readahead;

Readahead *readahead_create(const Job *job);
void readahead_destroy(Readahead *readahead);

// Both are thread-safe. The workers have claimed the samples before `next_sample`.
void readahead_advance(Readahead *readahead, size_t next_sample);
void readahead_note_miss(Readahead *readahead);
