// Finds the image that fills a gap in a batch: the nearest good one before the gap in its shard's
// epoch, or else the nearest after it, or else the first of the listing. That does not depend on
// where a run starts. Stand-ins are computed on the calling thread.
#pragma once

#include "pipeline/chunk.h"

#define NO_GOOD_IMAGE "no good image among the %zu that were tried"

typedef struct StandIns StandIns;

StandIns *stand_ins_create(const Job *job);
void stand_ins_destroy(StandIns *stand_ins);

// Saves the search for the next gap.
void stand_ins_note_good(StandIns *stand_ins, Sample sample);

// The turn of `gap`, taken by that image.
Sample stand_in_sample(Sample gap, size_t index);

// A row lasts until the next call. NULL if no image at all is good, with the first one's reason.
const Row *stand_ins_fill(StandIns *stand_ins, Sample gap, Error *error);
const Row *stand_ins_first_listed(StandIns *stand_ins, uint64_t epoch, Error *error);
