// Constant tables that primitives read. Each is made on first use, by any thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const void *bytes;
    size_t length;
    bool constant; // one of the tables below, which a batch needs to upload only once
} StepData;

StepData table_of_hue_ties(void);
StepData table_of_linear_srgb(void);
StepData table_of_gaussian_quantiles(void);
