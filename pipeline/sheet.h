// A contact sheet: a grid of square cells, each with a caption.
#pragma once

#include "base/tensor_type.h"
#include "base/text.h"

enum { SHEET_CELL = 224 };

typedef struct {
    uint8_t *rgb;
    Size size;
} Sheet;

Sheet sheet_create(int32_t rows, int32_t columns);
void sheet_free(Sheet *sheet);

// `values` are uint8 with the channels last. The picture is shrunk to fit, or enlarged by a whole
// factor. A mask's ids get colours.
void sheet_draw_picture(Sheet *sheet, Point cell, TensorType type, const uint8_t *values,
                        bool is_mask);

void sheet_write_heading(Sheet *sheet, int32_t column, const char *heading);

// Wrapped over a few lines. If it is still too long, its start is left out.
void sheet_write_caption(Sheet *sheet, Point cell, const char *caption);

// The height of a sheet with only this many rows.
int32_t sheet_height(int32_t rows);
