// PNG pixels, through libpng, which alone judges whether a file is bad.
#include "base/util.h"
#include "codecs/png_header.h"
#include "codecs/png_plain.h"
#include "codecs/rows.h"

#include <png.h>

typedef struct {
    png_structp png;
    png_infop info;
    Bytes unread;
    uint8_t *rows; // one row, or all of an interlaced picture
    RowWriter writer;
    const Image *image;
    const DecodeRequest *request;
    Error *error;
} Decoder;

static void on_error(png_structp png, png_const_charp message) {
    Decoder *decoder = png_get_error_ptr(png);
    error_set(decoder->error, "cannot decode PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void read_bytes(png_structp png, png_bytep out, size_t count) {
    Decoder *decoder = png_get_io_ptr(png);
    if (count > decoder->unread.length) {
        error_set(decoder->error, "truncated PNG: the file ends before its last pixel");
        png_longjmp(png, 1);
    }
    memcpy(out, decoder->unread.data, count);
    decoder->unread = bytes_after(decoder->unread, count);
}

static bool decode_plain(Decoder *decoder) {
    const Image *image = decoder->image;
    Rect region = decoder->request->region;
    void *memory = (uint8_t *)decoder->request->scratch + image_strip_bytes(image);
    PlainPng png;
    if (!image->codec_bytes || decoder->request->rules.indices ||
        !png_plain_start(&png, image, region.x + region.width, memory))
        return false;
    for (int32_t y = 0; y < region.y + region.height; y++)
        rows_put(&decoder->writer, (const uint8_t *)png_plain_next_row(&png), y);
    return true;
}

// Asks for RGBA, or for one stored value per pixel. Returns the number of interlace passes.
static int choose_transforms(Decoder *decoder) {
    png_structp png = decoder->png;
    if (!decoder->request->rules.indices) {
        png_set_expand(png);
        png_set_strip_16(png);
        png_set_gray_to_rgb(png);
        png_set_filler(png, 255, PNG_FILLER_AFTER);
    } else if (png_get_color_type(png, decoder->info) == PNG_COLOR_TYPE_GRAY &&
               png_get_bit_depth(png, decoder->info) > 1) {
        png_set_expand_gray_1_2_4_to_8(png); // Pillow scales 2- and 4-bit grey, but not 1-bit
    } else {
        png_set_packing(png);
    }
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, decoder->info);
    return passes;
}

// Every row is read, so that a cut or a bad checksum below the region is noticed too.
static void decode_region(Decoder *decoder) {
    int32_t height = decoder->image->size.height;
    int passes = choose_transforms(decoder);
    size_t row_bytes = png_get_rowbytes(decoder->png, decoder->info);
    size_t pitch = passes > 1 ? row_bytes : 0;
    decoder->rows = png_malloc(decoder->png, row_bytes + pitch * (size_t)(height - 1));
    for (int pass = 1; pass < passes; pass++)
        for (int32_t y = 0; y < height; y++)
            png_read_row(decoder->png, decoder->rows + (size_t)y * pitch, NULL);

    for (int32_t y = 0; y < height; y++) {
        uint8_t *row = decoder->rows + (size_t)y * pitch;
        png_read_row(decoder->png, row, NULL);
        rows_put(&decoder->writer, row, y);
    }
}

static bool try_decoding(Decoder *decoder) {
    png_structp png = decoder->png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_read_fn(png, decoder, read_bytes);
    png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON); // as libdeflate and Pillow
    png_set_user_limits(png, IMAGE_MAX_SIDE, IMAGE_MAX_SIDE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // all but the pixels' own
    png_read_info(png, decoder->info);
    decode_region(decoder);
    return true;
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Decoder decoder = {
        .unread = image_file(image), .image = image, .request = request, .error = error};
    SampleFormat grey = {COLOURS_GREY, .bits = image->has_16_bits ? 16 : 8, .samples = 1};
    rows_start(&decoder.writer, image, request, request->rules.indices ? &grey : &RGBA_SAMPLES);
    if (decode_plain(&decoder))
        return true;
    decoder.png =
        checked(png_create_read_struct(PNG_LIBPNG_VER_STRING, &decoder, on_error, on_warning));
    decoder.info = checked(png_create_info_struct(decoder.png));
    bool decoded = try_decoding(&decoder);
    png_free(decoder.png, decoder.rows);
    png_destroy_read_struct(&decoder.png, &decoder.info, NULL);
    return decoded && rows_finish(&decoder.writer, error);
}

static bool read_header(Image *image, Error *error) {
    if (!png_header_parse(image, error))
        return false;
    image->codec_bytes = png_plain_bytes(image);
    return true;
}

static bool recognises(Bytes file) {
    return MATCH_LITERAL(file, "\x89PNG\r\n\x1A\n");
}

const Codec PNG_CODEC = {"PNG", recognises, read_header, decode};
