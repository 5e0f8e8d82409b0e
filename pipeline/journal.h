// How far a file output has come, so that --resume can go on from there.
//
// Written data outlives a killed process, and only a machine that goes down loses what was not
// synced. So there are two checkpoints: a frequent one that counts until the next boot, and a rare
// one that is written after its data has reached the disk.
#pragma once

#include "io/sink.h"
#include "pipeline/fingerprint.h"
#include "pipeline/session.h"

typedef struct {
    Fingerprint fingerprint;
    size_t next_sample;
    Tally tally;
    SinkProgress progress;
    FileLengths output, trace;
} Checkpoint;

typedef enum { CHECKPOINT_NONE, CHECKPOINT_SYNCED, CHECKPOINT_QUICK } CheckpointKind;

typedef struct Journal Journal;

// The latest that can be trusted; false if there is none.
bool journal_read(const char *staging, Checkpoint *checkpoint);

// `output` is its name in messages, and is borrowed.
Journal *journal_open(const char *staging, const char *output, Error *error);
void journal_close(Journal *journal); // accepts NULL

// Its clock starts at the first call, so that waiting for a device does not count as work.
CheckpointKind journal_due(Journal *journal);
bool journal_write(Journal *journal, CheckpointKind kind, const Checkpoint *checkpoint,
                   Error *error);
