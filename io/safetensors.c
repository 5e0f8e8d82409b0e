#include "io/safetensors.h"

#include "base/util.h"

#include <stdlib.h>

static const char *const DTYPE_CODES[] = {
    [DTYPE_FLOAT32] = "F32", [DTYPE_FLOAT16] = "F16", [DTYPE_BFLOAT16] = "BF16",
    [DTYPE_UINT8] = "U8",    [DTYPE_INT32] = "I32",
};

void safetensors_open_header(Text *text) {
    text_printf(text, "{\"__metadata__\":{" GENERATOR_MARK ",\"format_version\":\"%d\"",
                FORMAT_VERSION);
}

static void describe_tensor(Text *text, const char *name, const char *dtype, const char *shape,
                            size_t bytes, size_t *offset) {
    text_printf(text, ",\"%s\":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%zu,%zu]}", name,
                dtype, shape, *offset, *offset + bytes);
    *offset += bytes;
}

void safetensors_describe(Text *text, TensorType type, size_t rows, bool labelled, bool repeats) {
    size_t offset = 0;
    char *column = format_string("%zu", rows), *shape = tensor_describe_rows(type, rows);
    text_add(text, "}");
    describe_tensor(text, "index", "I64", column, rows * sizeof(int64_t), &offset);
    if (labelled)
        describe_tensor(text, "labels", "I64", column, rows * sizeof(int64_t), &offset);
    describe_tensor(text, "images", DTYPE_CODES[type.dtype], shape, rows * tensor_bytes(type),
                    &offset);
    if (repeats)
        describe_tensor(text, "repeat", "BOOL", column, rows, &offset);
    text_add(text, "}");
    free(column);
    free(shape);
}

bool safetensors_write_header(Writer *writer, Text *text, size_t bytes, Error *error) {
    uint64_t length = round_up(MAX(text->length, bytes), sizeof(int64_t));
    text_printf(text, "%*s", (int)(length - text->length), "");
    return writer_write(writer, &length, sizeof length, error) && writer_drain(writer, text, error);
}

bool safetensors_write_columns(Writer *writer, const Listing *listing, const int64_t *indices,
                               size_t rows, Error *error) {
    bool written = writer_write(writer, indices, rows * sizeof *indices, error);
    for (size_t i = 0; written && listing->labelled && i < rows; i++)
        written = writer_write(writer, &listing->images[indices[i]].label, sizeof(int64_t), error);
    return written;
}
