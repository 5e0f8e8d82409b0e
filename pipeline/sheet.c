#include "pipeline/sheet.h"

#include "base/util.h"
#include "fallback/executor.h"
#include "ops/lowering.h"
#include "pipeline/optimize.h"

#include <stdlib.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_easy_font.h>
#pragma GCC diagnostic pop

enum { GAP = 10, LINE = 12, CAPTION_LINES = 3, LONGEST_CAPTION = 200 };
enum { COLUMN_STEP = SHEET_CELL + GAP, ROW_STEP = SHEET_CELL + CAPTION_LINES * LINE + GAP };

// The paper is neither black nor white, so that a picture's own padding shows against it.
static const Pixel PAPER = 0x383430, INK = 0xE8E8E8;

int32_t sheet_height(int32_t rows) {
    return GAP + LINE + rows * ROW_STEP;
}

static Point corner_of(Point cell) {
    return (Point){GAP + cell.x * COLUMN_STEP, sheet_height(cell.y)};
}

static void paint(Sheet *sheet, Rect rect, Pixel colour) {
    for (ptrdiff_t y = rect.y; y < rect.y + rect.height; y++)
        for (ptrdiff_t x = rect.x; x < rect.x + rect.width; x++)
            memcpy(sheet->rgb + 3 * (y * sheet->size.width + x), &colour, 3);
}

Sheet sheet_create(int32_t rows, int32_t columns) {
    Sheet sheet = {.size = {GAP + columns * COLUMN_STEP, sheet_height(rows)}};
    sheet.rgb = allocate_zeroed(rect_area(rect_of(sheet.size)), 3);
    paint(&sheet, rect_of(sheet.size), PAPER);
    return sheet;
}

void sheet_free(Sheet *sheet) {
    free(sheet->rgb);
}

// An image whose bytes are a uint8 tensor, with `length` as its number of channels.
static bool decode_tensor(const Image *image, const DecodeRequest *request, Error *error) {
    (void)error;
    Rect region = request->region;
    size_t channels = image->length, spacing = channels / 3;
    for (int32_t y = region.y; y < region.y + region.height; y++) {
        Picture row = {request->scratch, (size_t)region.width, {region.x, y, region.width, 1}};
        for (int32_t x = 0; x < region.width; x++) {
            const uint8_t *value =
                image->bytes +
                ((size_t)y * (size_t)image->size.width + (size_t)(region.x + x)) * channels;
            row.pixels[x] = pixel_of(value[0], value[spacing], value[2 * spacing]);
        }
        request->take_rows(request->receiver, &row);
    }
    return true;
}

static uint8_t *resize(TensorType type, const uint8_t *values, Size size, Filter filter) {
    static const Codec TENSOR_CODEC = {.decode = decode_tensor};
    Image image = {.bytes = values,
                   .length = (size_t)type.channels,
                   .codec = &TENSOR_CODEC,
                   .size = type.size};
    Plan plan = {.source_size = type.size, .tensor = {DTYPE_UINT8, LAYOUT_HWC, 3, size}};
    Lowering lowering = {.plan = &plan, .size = type.size};
    lower_resize(&lowering, size, filter);
    lower_step(&lowering, (Step){.kind = STEP_STORE, .size = size, .remap = remap_identity(size)});
    Error error;
    plan_narrow(&plan, UINT64_MAX, &error);
    CpuJob job = {&PORTABLE_LOOPS, &image, .plan = &plan,
                  .scratch = allocate_zeroed(cpu_scratch_bytes(&image, &plan), 1),
                  .out = allocate_zeroed(tensor_bytes(plan.tensor), 1)};
    cpu_execute(&job, &(double){0}, &error);
    free(job.scratch);
    plan_free(&plan);
    return job.out;
}

void sheet_draw_picture(Sheet *sheet, Point cell, TensorType type, const uint8_t *values,
                        bool is_mask) {
    int64_t longer = MAX(type.size.width, type.size.height),
            shown = longer > SHEET_CELL ? SHEET_CELL : SHEET_CELL / longer * longer;
    Size size = {(int32_t)MAX(type.size.width * shown / longer, 1),
                 (int32_t)MAX(type.size.height * shown / longer, 1)};
    uint8_t *resized =
        resize(type, values, size, is_mask || shown > longer ? FILTER_NEAREST : FILTER_BICUBIC);
    Point corner = corner_of(cell);
    const uint8_t *next = resized;
    for (int32_t y = 0; y < size.height; y++)
        for (int32_t x = 0; x < size.width; x++, next += 3) {
            Pixel colour = !is_mask  ? pixel_of(next[0], next[1], next[2])
                           : next[0] ? mix_bits(next[0]) | 0x404040
                                     : 0;
            paint(sheet,
                  (Rect){corner.x + (SHEET_CELL - size.width) / 2 + x,
                         corner.y + (SHEET_CELL - size.height) / 2 + y, 1, 1},
                  colour);
        }
    free(resized);
}

static void write_line(Sheet *sheet, Point at, char *line) {
    static struct {
        float x, y, unused[2];
    } quads[LONGEST_CAPTION * 16][4];
    int count = stb_easy_font_print((float)at.x, (float)at.y, line, NULL, quads, sizeof quads);
    for (int i = 0; i < count; i++)
        paint(sheet,
              (Rect){(int32_t)quads[i][0].x, (int32_t)quads[i][0].y,
                     (int32_t)(quads[i][2].x - quads[i][0].x),
                     (int32_t)(quads[i][2].y - quads[i][0].y)},
              INK);
}

// Takes as much as fits in a cell's width, up to a space or slash if there is one. The font has
// only ASCII.
static const char *take_line(const char *text, char line[LONGEST_CAPTION + 1]) {
    size_t length = 0, at_break = 0;
    memset(line, 0, LONGEST_CAPTION + 1);
    for (; text[length] && length < LONGEST_CAPTION; length++) {
        line[length] = (char)(text[length] >= ' ' && text[length] <= '~' ? text[length] : '?');
        if (stb_easy_font_width(line) > SHEET_CELL) {
            length = at_break ? at_break : length;
            break;
        }
        at_break = strchr(" /", line[length]) ? length + 1 : at_break;
    }
    line[length] = '\0';
    return text + length;
}

void sheet_write_heading(Sheet *sheet, int32_t column, const char *heading) {
    char line[LONGEST_CAPTION + 1];
    take_line(heading, line);
    Point corner = corner_of((Point){column, 0});
    write_line(sheet, (Point){corner.x, corner.y - LINE}, line);
}

void sheet_write_caption(Sheet *sheet, Point cell, const char *caption) {
    char lines[CAPTION_LINES][LONGEST_CAPTION + 1];
    const char *start = caption;
    for (const char *rest = start; *rest; start += *rest != '\0') {
        rest = start;
        for (int i = 0; i < CAPTION_LINES; i++)
            rest = take_line(rest, lines[i]);
    }
    if (start > caption)
        memcpy(lines[0], "...", MIN(strlen(lines[0]), 3));
    Point corner = corner_of(cell);
    for (int i = 0; *caption && i < CAPTION_LINES; i++)
        write_line(sheet, (Point){corner.x, corner.y + SHEET_CELL + 3 + i * LINE}, lines[i]);
}
