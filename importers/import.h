// `gpuprep import`: the spec that does what another library's config describes.
#pragma once

#include "base/text.h"

// `note`, if anything is added to it, says what had to be assumed.
bool import_config(const char *path, Text *spec, Text *note, Error *error);
