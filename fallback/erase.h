// Overwrites a rectangle of a finished tensor.
#pragma once

#include "ops/tensor.h"

void cpu_erase(const Erasure *erasure, TensorType type, void *tensor);
