// usage: libjpeg_rate THREADS SECONDS FILE...
// Prints how many images a second libjpeg-turbo decodes from memory, if it takes only the region
// that a resize to 256 and a centre crop of 224 need. It reads no files and resizes nothing.
#include "rate.h"

#include <jpeglib.h>
#include <sys/param.h>

static File *files;
static int file_count, next_file[MAX_THREADS];

static int decode_region(int thread) {
    static _Thread_local JSAMPLE row[4 * JPEG_MAX_DIMENSION];
    File file = files[next_file[thread]++ % file_count];
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_mem_src(&jpeg, file.bytes, file.length);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_start_decompress(&jpeg);
    JDIMENSION side = MIN(jpeg.output_width, jpeg.output_height) * 224 / 256, width = side;
    JDIMENSION left = (jpeg.output_width - side) / 2;
    jpeg_crop_scanline(&jpeg, &left, &width);
    jpeg_skip_scanlines(&jpeg, (jpeg.output_height - side) / 2);
    for (JDIMENSION y = 0; y < side; y++)
        jpeg_read_scanlines(&jpeg, (JSAMPROW[]){row}, 1);
    jpeg_destroy_decompress(&jpeg);
    return 1;
}

int main(int argc, char **argv) {
    int threads = argc > 3 ? atoi(argv[1]) : 0;
    if (threads < 1 || threads > MAX_THREADS) {
        fputs("usage: libjpeg_rate THREADS SECONDS FILE...\n", stderr);
        return 2;
    }
    file_count = argc - 3;
    files = read_files(argv + 3, file_count);
    for (int i = 0; i < threads; i++)
        next_file[i] = i * file_count / threads;
    print_rate(decode_region, threads, atof(argv[2]));
    return 0;
}
