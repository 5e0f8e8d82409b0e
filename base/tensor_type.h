// What kind of numbers a sample has, and how many. OpenCL C gets the first part of this file.
#ifndef GPUPREP_TENSOR_TYPE_H
#define GPUPREP_TENSOR_TYPE_H

typedef enum { DTYPE_FLOAT32, DTYPE_FLOAT16, DTYPE_BFLOAT16, DTYPE_UINT8, DTYPE_INT32 } Dtype;

#ifndef __OPENCL_VERSION__
#include "base/geometry.h"

typedef enum { LAYOUT_CHW, LAYOUT_HWC } Layout;

// By enum value, and NULL-terminated.
extern const char *const DTYPE_NAMES[], *const LAYOUT_NAMES[];

// One sample.
typedef struct {
    Dtype dtype;
    Layout layout;
    int channels;
    Size size;
} TensorType;

size_t dtype_bytes(Dtype dtype);
bool dtype_is_float(Dtype dtype);

size_t tensor_bytes(TensorType type);
void tensor_dimensions(TensorType type, int32_t dimensions[3]); // in the order of the layout

// The shape of that many samples, such as "256, 3, 224, 224". Free it.
char *tensor_describe_rows(TensorType type, size_t rows);

#endif
#endif
