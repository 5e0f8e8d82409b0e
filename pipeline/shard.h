// Which part of a dataset is this process's.
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct {
    uint64_t index, count;
} Shard;

// Reads the value of --shard.
bool shard_parse(const char *text, Shard *shard, Error *error);
