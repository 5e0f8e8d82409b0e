#include "codecs/rows.h"

#include "base/util.h"

void rows_start(RowWriter *writer, const Image *image, const DecodeRequest *request,
                const SampleFormat *format) {
    PixelRules rules = request->rules;
    bool has_wide_indices = rules.indices && format->colours == COLOURS_GREY && format->bits > 8;
    *writer = (RowWriter){
        // Whether a mask is refused must not depend on the crop.
        .needed = has_wide_indices ? rect_of(image->size) : request->region,
        .request = request,
        .format = *format,
        .width = image->size.width,
        .flattens = image_is_flattened(image, rules),
        .has_wide_indices = has_wide_indices,
    };
    writer->format.portable = image->portable;
    samples_prepare(&writer->format, rules.indices);
}

// Pillow's alpha_composite over an opaque background, which rounds to nearest.
static void flatten(Pixel *pixels, size_t count, Pixel background) {
    for (size_t x = 0; x < count; x++) {
        uint32_t alpha = pixels[x] >> 24, mixed[3];
        for (int c = 0; c < 3; c++) {
            uint32_t sum = (uint32_t)pixel_channel(pixels[x], c) * alpha +
                           (uint32_t)pixel_channel(background, c) * (255 - alpha);
            mixed[c] = (sum + 127) / 255;
        }
        pixels[x] = pixel_of(mixed[0], mixed[1], mixed[2]);
    }
}

static void convert(const RowWriter *writer, const uint8_t *stored, size_t first, size_t count,
                    Pixel *out) {
    if (writer->has_wide_indices) {
        for (size_t x = 0; x < count; x++) {
            uint32_t value = samples_value(&writer->format, stored, first + x);
            out[x] = pixel_of(value, value, value);
        }
        return;
    }
    samples_convert(&writer->format, stored, first, count, out);
    if (writer->flattens)
        flatten(out, count, writer->request->rules.background);
}

void rows_put_part(RowWriter *writer, const uint8_t *stored, int32_t y, int32_t left,
                   int32_t width) {
    for (size_t x = 0; writer->has_wide_indices && x < (size_t)width; x++)
        writer->index_too_large |= samples_value(&writer->format, stored, x) > 255;

    const DecodeRequest *request = writer->request;
    Rect region = request->region;
    int32_t right = region.x + region.width, bottom = region.y + region.height;
    int32_t first = MAX(left, region.x), end = MIN(left + width, right);
    if (y < region.y || y >= bottom || first >= end)
        return;
    Picture *strip = &writer->strip;
    if (first == region.x && (y - region.y) % STRIP_ROWS == 0)
        *strip = (Picture){request->scratch, (size_t)region.width, {region.x, y, region.width, 0}};
    convert(writer, stored, (size_t)(first - left), (size_t)(end - first),
            picture_at(strip, first, y));
    if (end == right && (++strip->region.height == STRIP_ROWS || y + 1 == bottom))
        request->take_rows(request->receiver, strip);
}

void rows_put(RowWriter *writer, const uint8_t *stored, int32_t y) {
    rows_put_part(writer, stored, y, 0, writer->width);
}

bool rows_finish(const RowWriter *writer, Error *error) {
    return !writer->index_too_large ||
           FAIL(error, "mode \"index\" takes values up to 255, and one is larger");
}

bool rows_write_raster(Raster raster, const SampleFormat *format, const Image *image,
                       const DecodeRequest *request, Error *error) {
    RowWriter writer;
    rows_start(&writer, image, request, format);
    for (int32_t y = writer.needed.y; y < writer.needed.y + writer.needed.height; y++) {
        size_t row = (size_t)(raster.bottom_up ? image->size.height - 1 - y : y);
        rows_put(&writer, raster.start + row * raster.pitch, y);
    }
    return rows_finish(&writer, error);
}
