// What an op sees and does while it adds its steps to a plan.
#pragma once

#include "ops/plan.h"
#include "ops/remap.h"

enum { MAX_OPS = 256 };

// From this version on, blends take the nearest level and autocontrast is exact.
#define PILLOW_THAT_ROUNDS 13.1

typedef enum { SPACE_RGB, SPACE_HSV, SPACE_BGR, SPACE_YCBCR, SPACE_LAB } ColourSpace;

typedef struct {
    Plan *plan;
    bool is_mask;
    double pillow_version;
    int op; // the place in the spec of the op in hand

    // The picture so far:
    Size size;
    int channels;
    ColourSpace space;
    Pixel default_fill;

    // How it will become numbers:
    size_t normalization_count;
    Normalization normalizations[MAX_OPS];
    bool standardizes;
    size_t normalized_before_standardizing;
} Lowering;

// Each of these adds a step, whose size becomes that of the picture.
void lower_step(Lowering *lowering, Step step);
void lower_turn(Lowering *lowering, int turn);
void lower_point(Lowering *lowering, PointOp point, StepData data);
void lower_levels(Lowering *lowering, const uint32_t levels[256]); // the same for every channel
void lower_measured_levels(Lowering *lowering, MeasureOp measure);

// Shows `window` of the picture, which may reach outside it.
void lower_window(Lowering *lowering, Rect window, uint32_t border, Pixel fill);

// Pillow's resize.
void lower_resize(Lowering *lowering, Size size, Filter filter);

Blend lowering_blend(const Lowering *lowering, double factor);

// Fails for a size that later arithmetic could not hold.
bool lowering_check_size(double width, double height, Error *error);
