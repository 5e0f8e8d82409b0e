#include "pipeline/journal.h"

#include "base/machine.h"
#include "base/util.h"
#include "io/paths.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static const double QUICK_SECONDS = 0.2, SYNCED_SECONDS = 30;

enum { SECTOR = 512 };

struct Journal {
    Writer writer;
    bool is_timing;
    double quick_at, synced_at;
};

// One of each kind, a sector apart. A record that is torn, or has another layout, fails its
// checksum.
typedef struct {
    Checkpoint checkpoint;
    uint64_t checksum;
} Record;

static size_t offset_of(CheckpointKind kind) {
    return kind == CHECKPOINT_QUICK ? 0 : round_up(sizeof(Record), SECTOR);
}

static uint64_t checksum(const Record *record, CheckpointKind kind) {
    const char *boot = kind == CHECKPOINT_QUICK ? machine_boot_id() : "";
    return XXH64(&record->checkpoint, sizeof(Checkpoint), XXH64(boot, strlen(boot), 0));
}

bool journal_read(const char *staging, Checkpoint *checkpoint) {
    char *path = path_join(staging, JOURNAL_NAME);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    if (descriptor < 0)
        return false;
    bool found = false;
    for (CheckpointKind kind = CHECKPOINT_SYNCED; kind <= CHECKPOINT_QUICK; kind++) {
        Record record;
        if (pread(descriptor, &record, sizeof record, (off_t)offset_of(kind)) == sizeof record &&
            record.checksum == checksum(&record, kind) &&
            (!found || record.checkpoint.next_sample > checkpoint->next_sample)) {
            *checkpoint = record.checkpoint;
            found = true;
        }
    }
    close(descriptor);
    return found;
}

Journal *journal_open(const char *staging, const char *output, Error *error) {
    Journal *journal = allocate_zeroed(1, sizeof *journal);
    char *path = path_join(staging, JOURNAL_NAME);
    journal->writer.name = output;
    journal->writer.descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    free(path);
    if (journal->writer.descriptor >= 0 || writer_fail(&journal->writer, error))
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_close(Journal *journal) {
    if (!journal)
        return;
    writer_discard(&journal->writer);
    free(journal);
}

CheckpointKind journal_due(Journal *journal) {
    double now = seconds_now();
    if (!journal->is_timing)
        journal->quick_at = journal->synced_at = now;
    journal->is_timing = true;
    return now > journal->synced_at + SYNCED_SECONDS ? CHECKPOINT_SYNCED
           : now > journal->quick_at + QUICK_SECONDS ? CHECKPOINT_QUICK
                                                     : CHECKPOINT_NONE;
}

bool journal_write(Journal *journal, CheckpointKind kind, const Checkpoint *checkpoint,
                   Error *error) {
    Record record = {.checkpoint = *checkpoint};
    record.checksum = checksum(&record, kind);
    Writer *writer = &journal->writer;
    journal->quick_at = seconds_now();
    journal->synced_at = kind == CHECKPOINT_SYNCED ? journal->quick_at : journal->synced_at;
    return writer_seek(writer, offset_of(kind), error) &&
           writer_write(writer, &record, sizeof record, error) && writer_flush(writer, error) &&
           (kind != CHECKPOINT_SYNCED || fdatasync(writer->descriptor) == 0 ||
            writer_fail(writer, error));
}
