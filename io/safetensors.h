// The header of a safetensors file: its length in 8 bytes, then JSON.
#pragma once

#include "io/sink.h"

// Adds the start of the JSON, and leaves the metadata open for more strings.
void safetensors_open_header(Text *text);

// Closes the metadata and describes the tensors, whose data follows in this order: index, labels
// if there are any, images, and repeat if asked for.
void safetensors_describe(Text *text, TensorType type, size_t rows, bool labelled, bool repeats);

// Pads the JSON to at least `bytes`, and so that the tensors behind it are aligned. Empties `text`.
bool safetensors_write_header(Writer *writer, Text *text, size_t bytes, Error *error);

// The index and the labels.
bool safetensors_write_columns(Writer *writer, const Listing *listing, const int64_t *indices,
                               size_t rows, Error *error);
