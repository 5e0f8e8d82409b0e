#include "pipeline/shard_names.h"

#include "base/util.h"
#include "io/paths.h"

#include <inttypes.h>
#include <stdlib.h>

ShardNames shard_names_apply(OutputOptions *output, Shard shard, bool shares_command_line) {
    ShardNames made = {0};
    const char **paths[] = {&output->path, &output->trace, &output->report};
    char *suffix = format_string("-%04" PRIu64 "-of-%04" PRIu64, shard.index, shard.count);
    for (size_t i = 0; i < (shares_command_line ? COUNT_OF(paths) : 1); i++)
        if (*paths[i] && !destination_is_in_place(*paths[i]))
            *paths[i] = made.names[i] = path_with_suffix(*paths[i], suffix);
    free(suffix);
    return made;
}

void shard_names_free(ShardNames *names) {
    for (size_t i = 0; i < COUNT_OF(names->names); i++)
        free(names->names[i]);
}
