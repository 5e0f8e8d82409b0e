#include "pipeline/shard.h"

#include "base/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// Leaves `shard` alone unless both variables are set.
static void read_launcher(Shard *shard, const char *rank_name, const char *count_name) {
    int rank = machine_variable(rank_name, -1), count = machine_variable(count_name, -1);
    if (rank >= 0 && count >= 0)
        *shard = (Shard){(uint64_t)rank, (uint64_t)count};
}

// Later ones win: torchrun may itself be a task of Slurm's.
static Shard find_shard(void) {
    Shard shard = {0, 1};
    // A batch script is one process, though it is told the number of tasks that srun would start.
    if (!getenv("SLURM_JOB_NODELIST") || getenv("SLURM_STEP_ID"))
        read_launcher(&shard, "SLURM_PROCID", "SLURM_NTASKS");
    read_launcher(&shard, "SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
    read_launcher(&shard, "RANK", "WORLD_SIZE");
    return shard;
}

bool shard_parse(const char *text, Shard *shard, Error *error) {
    if (strcmp(text, "auto") == 0) {
        *shard = find_shard();
        return shard->index < shard->count ||
               REFUSE(error, "the launcher's variables give rank %d of only %d", (int)shard->index,
                      (int)shard->count);
    }
    char *slash, *end = NULL;
    shard->index = strtoull(text, &slash, 10);
    if (isdigit((unsigned char)*text) && *slash == '/' && isdigit((unsigned char)slash[1]))
        shard->count = strtoull(slash + 1, &end, 10);
    return (end && !*end && shard->index < shard->count && shard->count <= INT32_MAX) ||
           REFUSE(error, "expected auto, or I/N with I from 0 to N - 1; found \"%s\"", text);
}
