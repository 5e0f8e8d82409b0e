// `gpuprep serve`: the child of the Python loader. docs/architecture.md has their conversation.
#pragma once

#include "pipeline/session.h"

// Talks through `socket`. It returns only on a failure that ends the conversation.
void serve_loader(const Spec *spec, RunOptions options, int socket, RunSummary *summary,
                  Error *error);
