// Ops that mix a pixel's channels.
#include "ops/builtin/builtin.h"

static const Param SATURATION_PARAMS[] = {FACTOR_PARAM("0 gives grey, and 1 changes nothing."),
                                          {0}};

static bool lower_saturation(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    if (lowering->channels > 1)
        lower_point(lowering,
                    (PointOp){.kind = POINT_SATURATE,
                              .blend = lowering_blend(lowering, value_number(op->values[0]))},
                    (StepData){0});
    return true;
}

const OpType SATURATION_OP = {"saturation", "Moves colours away from their grey.",
                              SATURATION_PARAMS, .lower = lower_saturation};

static const Param HUE_PARAMS[] = {
    {"shift", "As a share of a full turn.", .min = -0.5, .max = 0.5, .required = true}, {0}};

static bool lower_hue(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    uint32_t shift = (uint32_t)(int32_t)(value_number(op->values[0]) * 255);
    if (lowering->channels > 1)
        lower_point(lowering, (PointOp){.kind = POINT_SHIFT_HUE, .hue_shift = shift},
                    table_of_hue_ties());
    return true;
}

const OpType HUE_OP = {"hue", "Turns the hue, through 8-bit HSV.", HUE_PARAMS, .lower = lower_hue};

static const Param GRAYSCALE_PARAMS[] = {
    {"channels", "1 or 3. By default 1; under p or one_of, as many as came in.",
     .kind = PARAM_CONSTANT, .whole = true, .odd = true, .min = 1, .max = 3},
    {0},
};

static bool check_grayscale(Op *op, OpContext *context, Error *error) {
    if (!op->values[0].count)
        op->values[0] = value_of_number(context->optional ? context->channels : 1);
    int channels = value_integer(op->values[0]);
    if (context->optional && channels != context->channels)
        return REFUSE(
            error, "channels: under p or one_of it must stay %d, or samples would differ in shape",
            context->channels);
    context->channels = channels;
    return channels == 3 || refuse_after_normalize(op, context, error);
}

static bool lower_grayscale(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    if (lowering->channels > 1)
        lower_point(lowering, (PointOp){.kind = POINT_GRAY}, (StepData){0});
    lowering->channels = value_integer(op->values[0]);
    return true;
}

const OpType GRAYSCALE_OP = {"grayscale", "Keeps the luma.", GRAYSCALE_PARAMS,
                             .check = check_grayscale, .lower = lower_grayscale};

static bool check_colour_input(const Op *op, const OpContext *context, Error *error) {
    if (context->channels != 3)
        return REFUSE(error,
                      "op: %s needs three channels, and the picture has one here; put {\"op\": "
                      "\"grayscale\", \"channels\": 3} before it",
                      op->type->name);
    return refuse_after_normalize(op, context, error);
}

static const Param CONVERT_PARAMS[] = {
    {"to", "Lab is within 1 level of scikit-image, as L * 2.55, a + 128, b + 128.", NULL,
     WORDS("rgb", "hsv", "bgr", "ycbcr", "lab"), .kind = PARAM_CHOICE, .required = true},
    {0},
};

static bool check_convert(Op *op, OpContext *context, Error *error) {
    if (context->spaces & 1U << SPACE_LAB)
        return REFUSE(error, "to: there is no way back from lab; make that the last convert");
    context->spaces = 1U << op->values[0].choice;
    return check_colour_input(op, context, error);
}

static void lower_conversion(Lowering *lowering, ColourSpace space, bool from_rgb) {
    if (space == SPACE_BGR)
        lower_point(lowering, (PointOp){.kind = POINT_SWAP}, (StepData){0});
    else if (space == SPACE_HSV)
        lower_point(lowering, (PointOp){.kind = from_rgb ? POINT_TO_HSV : POINT_FROM_HSV},
                    from_rgb ? table_of_hue_ties() : (StepData){0});
    else if (space == SPACE_YCBCR)
        lower_point(lowering, (PointOp){.kind = from_rgb ? POINT_TO_YCBCR : POINT_FROM_YCBCR},
                    (StepData){0});
    else if (space == SPACE_LAB)
        lower_point(lowering, (PointOp){.kind = POINT_TO_LAB}, table_of_linear_srgb());
}

static bool lower_convert(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    lower_conversion(lowering, lowering->space, false);
    lowering->space = (ColourSpace)op->values[0].choice;
    lower_conversion(lowering, lowering->space, true);
    return true;
}

const OpType CONVERT_OP = {"convert",
                           "Changes the colour space. Later ops see three plain channels.",
                           CONVERT_PARAMS, .check = check_convert, .lower = lower_convert};

static const Param MATRIX_PARAMS[] = {
    {"matrix", "Three rows of three factors, each optionally with an offset in levels.",
     .kind = PARAM_GRID, .min = -1000, .max = 1000, .required = true},
    {0},
};

static bool check_matrix(Op *op, OpContext *context, Error *error) {
    Size size = op->values[0].grid_size;
    if (size.height != 3 || size.width < 3 || size.width > 4)
        return REFUSE(error, "matrix: expected 3 rows of 3 or 4 numbers; found %d of %d",
                      size.height, size.width);
    return check_colour_input(op, context, error);
}

static bool lower_matrix(const Op *op, Lowering *lowering, Error *error) {
    (void)error;
    PointOp point = {.kind = POINT_MATRIX};
    int width = op->values[0].grid_size.width;
    for (int i = 0; i < 3 * width; i++)
        point.matrix[i / width][i % width] = (float)op->values[0].grid[i];
    lower_point(lowering, point, (StepData){0});
    return true;
}

const OpType COLOR_MATRIX_OP = {"color_matrix",
                                "Multiplies each pixel by a matrix, to within 1 level.",
                                MATRIX_PARAMS, .check = check_matrix, .lower = lower_matrix};
