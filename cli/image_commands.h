// What the commands that read images share: their flags, their operands and their summary.
#pragma once

#include "cli/commands.h"
#include "pipeline/session.h"

// A command's settings start with this, so that the flags below fit them all.
typedef struct {
    RunOptions options;
    const char *spec_path, *device, *shard;
    bool spec_is_operand;
    Input *inputs;
    Spec spec;
    RunSummary summary;
} ImageSettings;

extern const Flag ORDER_FLAGS[], DRAW_FLAGS[], IMAGE_FLAGS[];
extern const RunObserver CONSOLE_OBSERVER;

// Parses the command line and loads the spec. With no spec at all, it has no ops.
bool image_command_start(const Command *command, int argc, char **argv, ImageSettings *settings,
                         Error *error);

// On success, prints "N images, " and `outcome`, and the rest of the summary. Returns the exit
// code.
int image_command_finish(ImageSettings *settings, bool done, const char *outcome,
                         const Error *error);
