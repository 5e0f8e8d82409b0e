// The loops in plain C. Each instruction set's file includes them, so that the compiler vectorises
// them for that set.
#pragma once

#include "fallback/plain_convolve.h"
#include "fallback/plain_measure.h"
#include "fallback/plain_point.h"
#include "fallback/plain_remap.h"
#include "fallback/plain_resample.h"
#include "fallback/plain_store.h"
#include "fallback/plain_warp.h"
