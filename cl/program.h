// Compiles the embedded kernels, through a cache on disk.
#pragma once

#include "cl/devices.h"

cl_program cl_program_build(cl_context context, const ClDevice *device, Error *error);
