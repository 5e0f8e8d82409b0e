// NumPy's .npy format.
#pragma once

#include "base/tensor_type.h"
#include "base/text.h"

// Room for any shape, so that a header can be written again once the rows are counted.
enum { NPY_HEADER_BYTES = 128 };

bool npy_check_dtype(Dtype dtype, Error *error);
const char *npy_descriptor(Dtype dtype);

// `shape` is what stands between the brackets of the tuple.
void npy_add_header(Text *text, const char *descriptor, const char *shape);
void npy_add_row_header(Text *text, TensorType type);
