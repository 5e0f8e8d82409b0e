#include "codecs/png_encode.h"

#include "base/util.h"

#include <png.h>
#include <zlib.h>

static void append(png_structp png, png_bytep bytes, size_t count) {
    text_add_bytes(png_get_io_ptr(png), bytes, count);
}

// The arguments are valid and the output is memory, so only memory can fail.
static void on_error(png_structp png, png_const_charp message) {
    (void)png, (void)message;
    checked(NULL);
}

void png_encode(const uint8_t *values, Size size, int channels, const char *software, Text *out) {
    png_structp png = checked(png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, on_error, NULL));
    png_infop info = checked(png_create_info_struct(png));
    png_set_write_fn(png, out, append, NULL);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, (png_uint_32)size.width, (png_uint_32)size.height, 8,
                 channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_text(png, info,
                 &(png_text){.compression = PNG_TEXT_COMPRESSION_NONE,
                             .key = "Software",
                             .text = (char *)software},
                 1);
    // Searching for matches finds little in a filtered photograph, and takes most of the time.
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_compression_strategy(png, Z_RLE);
    png_write_info(png, info);
    for (size_t y = 0; y < (size_t)size.height; y++)
        png_write_row(png, values + y * (size_t)size.width * (size_t)channels);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}
