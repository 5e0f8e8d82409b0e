#include "pipeline/device_bench.h"

#include "base/util.h"
#include "pipeline/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <jpeglib.h>

enum {
    WIDTH = 500,
    HEIGHT = 375,
    QUALITY = 96,
    GRAIN = 12,
    FIRST_COUNT = 64,
    MOST_IMAGES = 1 << 19
};

static const double LONG_ENOUGH_SECONDS = 0.7;

static const char SPEC[] = "{\"ops\": [{\"op\": \"resize\", \"size\": 256},"
                           "{\"op\": \"center_crop\", \"size\": 224}],"
                           "\"output\": {\"dtype\": \"uint8\"}}";

// Grain makes the file as heavy as a photograph; a smooth picture would flatter every decoder.
static void write_sample(FILE *file) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_stdio_dest(&jpeg, file);
    jpeg.image_width = WIDTH;
    jpeg.image_height = HEIGHT;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg_set_quality(&jpeg, QUALITY, TRUE);
    jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&jpeg, TRUE);
    Random random = random_start((SampleKey){0}, 0);
    for (int y = 0; y < HEIGHT; y++) {
        JSAMPLE row[WIDTH * 3];
        for (int i = 0; i < WIDTH * 3; i++)
            row[i] = (JSAMPLE)((i / 3 * (i % 3) + y) / 6 + random_integer(&random, 0, GRAIN));
        jpeg_write_scanlines(&jpeg, (JSAMPROW[]){row}, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    fflush(file);
}

static bool time_runs(Spec *spec, const char *path, DeviceChoice device, double *rate,
                      Error *error) {
    for (size_t count = FIRST_COUNT, runs = 0;; runs++) {
        Input *inputs = allocate_zeroed(count, sizeof *inputs);
        for (size_t i = 0; i < count; i++)
            inputs[i].path = path;
        RunOptions options = {inputs, count, .device = device};
        OutputOptions output = {.path = "/dev/null", .format = "raw"};
        RunSummary summary;
        bool done = run_pipeline(spec, &options, &output, (RunObserver){0}, &summary, error);
        free(inputs);
        *rate = done ? (double)count / summary.processing_seconds : 0;
        // The first run also pays for the driver's last compilation.
        if (!done || count == MOST_IMAGES ||
            (runs && summary.processing_seconds > LONG_ENOUGH_SECONDS))
            return done;
        count = MIN(MAX(count, (size_t)(*rate * 2 * LONG_ENOUGH_SECONDS)), MOST_IMAGES);
    }
}

bool device_bench_images(DeviceChoice device, double *images_per_second, Error *error) {
    FILE *file = fdopen(memfd_create("sample.jpg", MFD_CLOEXEC), "wb");
    if (!file)
        return FAIL(error, "cannot create a sample picture");
    write_sample(file);
    char *path = format_string("/proc/self/fd/%d", fileno(file));
    Spec spec;
    bool timed =
        spec_parse(&spec, SPEC, error) && time_runs(&spec, path, device, images_per_second, error);
    spec_free(&spec);
    free(path);
    fclose(file);
    return timed;
}
