// BMP. Uncompressed rows are converted where they lie in the file.
#include "base/util.h"
#include "codecs/rows.h"

#include <stdlib.h>

// Places in the file, and the sizes that tell the versions of the header apart.
enum { PIXELS_AT = 10, HEADER_AT = 14, MASKS_AT = 54 };
enum { CORE_HEADER = 12, INFO_HEADER = 40, HEADER_WITH_ALPHA = 56, OS2_HEADER = 64 };

enum { UNCOMPRESSED, RLE8, RLE4, BIT_FIELDS };
enum { END_OF_ROW, END_OF_PICTURE, MOVE };

typedef struct {
    int64_t width, height; // negative if the top row comes first
    uint32_t header_bytes, bits, compression, colour_count;
    size_t pixels_at, pitch;
    SampleFormat format;
} Bmp;

static bool has_runs(const Bmp *bmp) {
    return bmp->compression == RLE8 || bmp->compression == RLE4;
}

static void read_fields(Bmp *bmp, const uint8_t *header) {
    if (bmp->header_bytes == CORE_HEADER) {
        bmp->width = read_little_endian(header + 4, 2);
        bmp->height = read_little_endian(header + 6, 2);
        bmp->bits = read_little_endian(header + 10, 2);
        return;
    }
    bmp->width = (int32_t)read_little_endian(header + 4, 4);
    bmp->height = (int32_t)read_little_endian(header + 8, 4);
    bmp->bits = read_little_endian(header + 14, 2);
    bmp->compression = read_little_endian(header + 16, 4);
    bmp->colour_count = read_little_endian(header + 32, 4);
}

static bool is_supported(const Bmp *bmp) {
    uint32_t bits = bmp->bits;
    switch (bmp->compression) {
    case UNCOMPRESSED:
        return bits == 1 || bits == 2 || bits == 4 || (bits && bits % 8 == 0 && bits <= 32);
    case RLE8:
        return bits == 8;
    case RLE4:
        return bits == 4;
    case BIT_FIELDS:
        return (bits == 16 || bits == 32) && bmp->header_bytes != OS2_HEADER;
    default:
        return false;
    }
}

static bool read_palette(Bmp *bmp, const Image *image, Error *error) {
    size_t at = HEADER_AT + bmp->header_bytes, entry = bmp->header_bytes == CORE_HEADER ? 3 : 4;
    size_t count = bmp->colour_count ? bmp->colour_count : 1U << bmp->bits;
    if (bmp->pixels_at <= at) // some writers leave the palette out of this offset
        bmp->pixels_at = at + count * entry;
    count = MIN(count, PALETTE_SIZE);
    if (MIN(at + count * entry, bmp->pixels_at) > image->length)
        return FAIL_CUT_HEADER(error, image);
    bmp->format =
        (SampleFormat){COLOURS_PALETTE, .bits = has_runs(bmp) ? 8 : (int)bmp->bits, .samples = 1};
    for (size_t i = 0; i < count && at + entry <= bmp->pixels_at; i++, at += entry)
        bmp->format.palette[i] = read_big_endian(image->bytes + at, 3);
    return true;
}

static bool read_masks(Bmp *bmp, const Image *image, Error *error) {
    size_t count = bmp->header_bytes >= HEADER_WITH_ALPHA && bmp->bits == 32 ? 4 : 3;
    if (MASKS_AT + 4 * count > image->length)
        return FAIL_CUT_HEADER(error, image);
    bmp->pixels_at = MAX(bmp->pixels_at, MASKS_AT + 4 * count);
    bmp->format = (SampleFormat){COLOURS_MASKED, .bits = (int)bmp->bits};
    uint32_t *masks = bmp->format.masks;
    for (size_t c = 0; c < count; c++)
        masks[c] = read_little_endian(image->bytes + MASKS_AT + 4 * c, 4);
    if (!masks[0] || !masks[1] || !masks[2])
        return FAIL(error, "damaged BMP: a colour has no bits");
    if (masks[0] == 0xFF0000 && masks[1] == 0xFF00 && masks[2] == 0xFF && bmp->bits == 32 &&
        (!masks[3] || masks[3] == OPAQUE))
        bmp->format = (SampleFormat){COLOURS_BGR, .bits = 8, .samples = 4,
                                     .alpha = masks[3] ? ALPHA_STRAIGHT : ALPHA_NONE};
    return true;
}

static bool parse(Bmp *bmp, const Image *image, Error *error) {
    *bmp = (Bmp){.header_bytes = image->bytes[HEADER_AT],
                 .pixels_at = read_little_endian(image->bytes + PIXELS_AT, 4)};
    if (bmp->header_bytes != CORE_HEADER && bmp->header_bytes < INFO_HEADER)
        return FAIL(error, "BMP with a header of %u bytes is not supported", bmp->header_bytes);
    if (HEADER_AT + bmp->header_bytes > image->length)
        return FAIL_CUT_HEADER(error, image);
    read_fields(bmp, image->bytes + HEADER_AT);
    if (!is_supported(bmp))
        return FAIL(error, "%u-bit BMP with compression %u is not supported", bmp->bits,
                    bmp->compression);
    bmp->pixels_at = MAX(bmp->pixels_at, HEADER_AT + bmp->header_bytes);
    bmp->pitch = divide_up((size_t)llabs(bmp->width) * bmp->bits, 32) * 4;
    if (bmp->bits <= 8)
        return read_palette(bmp, image, error);
    if (bmp->compression == BIT_FIELDS)
        return read_masks(bmp, image, error);
    bmp->format = samples_bgr(bmp->bits);
    return true;
}

static bool read_header(Image *image, Error *error) {
    Bmp bmp;
    if (!parse(&bmp, image, error) || !image_set_size(image, bmp.width, llabs(bmp.height), error))
        return false;
    image->has_indices = bmp.bits <= 8;
    image->has_alpha = bmp.format.alpha || bmp.format.masks[3];
    image->buffer_bytes = has_runs(&bmp) ? rect_area(rect_of(image->size)) : 0;
    size_t last_row = divide_up((size_t)bmp.width * bmp.bits, 8); // its padding may be missing
    size_t stored = has_runs(&bmp) ? 0 : bmp.pitch * (size_t)(image->size.height - 1) + last_row;
    return bmp.pixels_at + stored <= image->length || FAIL_CUT_PIXELS(error, image);
}

// `step` is 1 for values that follow each other, and 0 for a byte that repeats.
static void put_run(uint8_t *out, size_t count, const uint8_t *values, size_t step, uint32_t bits) {
    for (size_t i = 0; i < count; i++)
        out[i] = bits == 8 ? values[i * step] : values[i / 2 * step] >> (i % 2 ? 0 : 4) & 15;
}

// Pixels that the runs pass over are 0, and runs stop at the end of their row.
static bool expand_runs(Bytes runs, uint32_t bits, Size size, uint8_t *out) {
    size_t width = (size_t)size.width, height = (size_t)size.height, x = 0, y = 0;
    memset(out, 0, width * height);
    while (y * width + x < width * height) {
        if (runs.length < 2)
            return false;
        const uint8_t *code = runs.data;
        bool repeats = code[0], literal = !repeats && code[1] > MOVE;
        size_t count = repeats ? code[0] : code[1];
        size_t length = literal                     ? 2 + divide_up(count * bits, 8)
                        : !repeats && count == MOVE ? 4
                                                    : 2;
        if (length > runs.length || (!repeats && count == END_OF_PICTURE))
            return false;
        runs = bytes_after(runs, MIN(round_up(length, 2), runs.length));
        if (repeats || literal) {
            count = MIN(count, width - x);
            put_run(out + y * width + x, count, code + 1 + literal, literal, bits);
            x += count;
        } else {
            x = count == END_OF_ROW ? 0 : MIN(x + code[2], width);
            y += count == END_OF_ROW ? 1 : code[3];
        }
    }
    return true;
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Bmp bmp;
    if (!parse(&bmp, image, error))
        return false;
    Bytes stored = bytes_after(image_file(image), bmp.pixels_at);
    Raster raster = {stored.data, bmp.pitch, bmp.height > 0};
    if (has_runs(&bmp)) {
        uint8_t *indices = image_buffer(image, request);
        if (!expand_runs(stored, bmp.bits, image->size, indices))
            return FAIL_CUT_PIXELS(error, image);
        raster.start = indices;
        raster.pitch = (size_t)bmp.width;
    }
    return rows_write_raster(raster, &bmp.format, image, request, error);
}

// Two letters would match text too, so the header's size must be small.
static bool recognises(Bytes file) {
    return MATCH_LITERAL(file, "BM?????????????\0\0\0");
}

const Codec BMP_CODEC = {"BMP", recognises, read_header, decode};
