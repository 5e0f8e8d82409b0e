// A quick measure of a device, for `devices --bench`.
#pragma once

#include "cl/devices.h"

// The standard job (resize 256, centre crop 224, uint8) on a generated JPEG of ImageNet's usual
// size and weight. Start-up is left out.
bool device_bench_images(DeviceChoice device, double *images_per_second, Error *error);
