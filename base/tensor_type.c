#include "base/tensor_type.h"

#include "base/util.h"

const char *const DTYPE_NAMES[] = {"float32", "float16", "bfloat16", "uint8", "int32", NULL};
const char *const LAYOUT_NAMES[] = {"chw", "hwc", NULL};

size_t dtype_bytes(Dtype dtype) {
    return dtype == DTYPE_UINT8 ? 1 : dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16 ? 2 : 4;
}

bool dtype_is_float(Dtype dtype) {
    return dtype != DTYPE_UINT8 && dtype != DTYPE_INT32;
}

size_t tensor_bytes(TensorType type) {
    return rect_area(rect_of(type.size)) * (size_t)type.channels * dtype_bytes(type.dtype);
}

void tensor_dimensions(TensorType type, int32_t dimensions[3]) {
    bool planar = type.layout == LAYOUT_CHW;
    dimensions[planar ? 0 : 2] = type.channels;
    dimensions[planar ? 1 : 0] = type.size.height;
    dimensions[planar ? 2 : 1] = type.size.width;
}

char *tensor_describe_rows(TensorType type, size_t rows) {
    int32_t sides[3];
    tensor_dimensions(type, sides);
    return format_string("%zu, %d, %d, %d", rows, sides[0], sides[1], sides[2]);
}
