// The names of one shard's files.
#pragma once

#include "pipeline/output.h"

typedef struct {
    char *names[3];
} ShardNames;

// Puts "-0003-of-0008" into the output's path. Ranks that share one command line would also share
// its trace and report, so theirs get it too. `output` then points into the result.
ShardNames shard_names_apply(OutputOptions *output, Shard shard, bool shares_command_line);
void shard_names_free(ShardNames *names);
