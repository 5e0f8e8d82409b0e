#include "io/npy.h"

#include "base/util.h"

#include <stdlib.h>

bool npy_check_dtype(Dtype dtype, Error *error) {
    return dtype != DTYPE_BFLOAT16 ||
           REFUSE(error,
                  "bfloat16 has no .npy form; use float16, or --format safetensors, stream or raw");
}

const char *npy_descriptor(Dtype dtype) {
    static const char *const DESCRIPTORS[] = {[DTYPE_FLOAT32] = "<f4",
                                              [DTYPE_FLOAT16] = "<f2",
                                              [DTYPE_UINT8] = "|u1",
                                              [DTYPE_INT32] = "<i4"};
    return DESCRIPTORS[dtype];
}

void npy_add_header(Text *text, const char *descriptor, const char *shape) {
    static const char START[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    size_t end = text->length + NPY_HEADER_BYTES;
    text_add_bytes(text, START, sizeof START);
    text_printf(text, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descriptor,
                shape);
    text_printf(text, "%*s\n", (int)(end - text->length - 1), "");
}

void npy_add_row_header(Text *text, TensorType type) {
    int32_t sides[3];
    tensor_dimensions(type, sides);
    char *shape = format_string("%d, %d, %d", sides[0], sides[1], sides[2]);
    npy_add_header(text, npy_descriptor(type.dtype), shape);
    free(shape);
}
