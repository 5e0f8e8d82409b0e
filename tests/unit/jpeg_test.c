// libjpeg-turbo alone is the judge. The fast Huffman stage and the device must give its pixels, and
// must never accept a file that it rejects.
#include "base/util.h"
#include "codecs/jpeg_entropy.h"
#include "codecs/jpeg_scan.h"
#include "codecs/jpeg_vector.h"
#include "pipeline/optimize.h"
#include "tests/regions.h"
#include "tests/unit/support.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

// Blocks across and down in an MCU: of luma, then of chroma. No chroma means grey.
static const int SAMPLINGS[][4] = {{1, 1, 0, 0}, {2, 2, 0, 0}, {1, 1, 1, 1}, {2, 1, 1, 1},
                                   {1, 2, 1, 1}, {2, 2, 1, 1}, {4, 1, 1, 1}, {4, 2, 1, 1},
                                   {3, 1, 1, 1}, {2, 2, 1, 2}, {1, 2, 1, 2}, {1, 4, 1, 1}};

typedef struct {
    unsigned char *bytes;
    unsigned long length;
} File;

enum { MOST_SCANS = 100 };

static void add_scan(struct jpeg_compress_struct *jpeg, jpeg_scan_info scan) {
    static jpeg_scan_info script[MOST_SCANS];
    script[jpeg->num_scans++] = scan;
    jpeg->scan_info = script;
}

// The components together, one by one, or the last two together.
static void add_component_scans(struct jpeg_compress_struct *jpeg, jpeg_scan_info scan,
                                Random *random) {
    for (int c = 0; c < jpeg->num_components; c += scan.comps_in_scan) {
        scan.comps_in_scan = random_integer(random, 1, jpeg->num_components - c);
        for (int i = 0; i < scan.comps_in_scan; i++)
            scan.component_index[i] = c + i;
        add_scan(jpeg, scan);
    }
}

// Each bit of the AC coefficients is cut into bands at another place.
static void invent_progression(struct jpeg_compress_struct *jpeg, int top, Random *random) {
    for (int bit = top; bit >= 0; bit--) {
        int above = bit == top ? 0 : bit + 1;
        add_component_scans(jpeg, (jpeg_scan_info){.Ah = above, .Al = bit}, random);
        for (int c = 0; c < jpeg->num_components; c++) {
            int cut = random_integer(random, 0, 2) ? random_integer(random, 1, 62) : 63;
            add_scan(jpeg, (jpeg_scan_info){1, {c}, 1, cut, above, bit});
            if (cut < 63)
                add_scan(jpeg, (jpeg_scan_info){1, {c}, cut + 1, 63, above, bit});
        }
    }
}

typedef enum { ONE_SCAN, ANY_SCANS, DOZENS_OF_SCANS } Scans;

static void choose_scans(struct jpeg_compress_struct *jpeg, Scans scans, Random *random) {
    int kind = random_integer(random, 0, 4);
    if (scans == DOZENS_OF_SCANS)
        invent_progression(jpeg, random_integer(random, 5, 10), random);
    else if (kind == 0)
        jpeg_simple_progression(jpeg);
    else if (kind == 1)
        add_component_scans(jpeg, (jpeg_scan_info){.Se = 63}, random);
    else
        invent_progression(jpeg, random_integer(random, 0, 3), random);
}

static void choose_settings(struct jpeg_compress_struct *jpeg, Random *random) {
    const int *sampling = SAMPLINGS[random_integer(random, 0, COUNT_OF(SAMPLINGS) - 1)];
    jpeg_set_defaults(jpeg);
    jpeg_set_colorspace(jpeg, sampling[2] ? JCS_YCbCr : JCS_GRAYSCALE);
    jpeg_set_quality(jpeg,
                     random_integer(random, 0, 3) ? random_integer(random, 70, 99)
                                                  : random_integer(random, 25, 70),
                     FALSE);
    jpeg->optimize_coding = random_integer(random, 0, 1);
    jpeg->restart_interval = random_integer(random, 0, 2) ? 0 : 1U << random_integer(random, 0, 11);
    bool shares_tables = !random_integer(random, 0, 5);
    for (int c = 0; c < jpeg->num_components; c++) {
        jpeg->comp_info[c].h_samp_factor = sampling[c ? 2 : 0];
        jpeg->comp_info[c].v_samp_factor = sampling[c ? 3 : 1];
        if (shares_tables)
            jpeg->comp_info[c].dc_tbl_no = jpeg->comp_info[c].ac_tbl_no = 0;
    }
}

static File encode(Size size, Scans scans, Random *random) {
    File file = {0};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &file.bytes, &file.length);
    jpeg.image_width = (JDIMENSION)size.width;
    jpeg.image_height = (JDIMENSION)size.height;
    jpeg.input_components = 3;
    jpeg.in_color_space = JCS_RGB;
    choose_settings(&jpeg, random);
    if (scans != ONE_SCAN)
        choose_scans(&jpeg, scans, random);
    jpeg_start_compress(&jpeg, TRUE);
    JSAMPLE *row = allocate_zeroed((size_t)size.width, 3);
    for (int y = 0; y < size.height; y++) {
        for (int i = 0; i < 3 * size.width; i++) {
            int grain = (i / 50 + y / 20) % 4;
            row[i] = (JSAMPLE)(i / 3 * (i % 3) + y + random_integer(random, 0, grain * grain * 6));
        }
        jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    jpeg_destroy_compress(&jpeg);
    free(row);
    return file;
}

static const Plan *plan_region(Size size, Rect region) {
    static Plan plan;
    static Step store;
    Size kept = {region.width, region.height};
    plan.source_size = size;
    plan.steps = &store;
    plan.step_count = 1;
    plan.steps[0] = (Step){.kind = STEP_STORE, .size = kept, .remap = remap_identity(size)};
    plan.steps[0].remap.origin = (Point){region.x, region.y};
    plan.tensor = (TensorType){DTYPE_UINT8, LAYOUT_HWC, 3, kept};
    cr_assert(plan_narrow(&plan, UINT64_MAX, &(Error){0}));
    return &plan;
}

static uint8_t *decode_with_libjpeg_alone(Image image, Rect region) {
    image.codec_bytes = 0;
    image.portable = true;
    return execute_on_cpu(&PORTABLE_LOOPS, &image, plan_region(image.size, region));
}

// Returns whether the device decoded the file. `engine` may be NULL.
static bool check_against_libjpeg(ClEngine *engine, Image image, Rect region, uint64_t seed) {
    uint8_t *expected = decode_with_libjpeg_alone(image, region);
    const Plan *plan = plan_region(image.size, region);
    size_t bytes = tensor_bytes(plan->tensor);
    image.codec_bytes = jpeg_entropy_bytes(&image.jpeg);
    for (int portable = 0; portable < 2; portable++) {
        image.portable = portable;
        uint8_t *host = execute_on_cpu(&PORTABLE_LOOPS, &image, plan);
        cr_assert(host && expected ? !memcmp(host, expected, bytes) : host == expected,
                  "host, seed %zu", (size_t)seed);
        free(host);
    }
    uint8_t *device = engine ? execute_on_device(engine, &image, plan, true) : NULL;
    cr_assert(!device || (expected && !memcmp(device, expected, bytes)), "device, seed %zu",
              (size_t)seed);
    bool decoded = device;
    free(expected);
    free(device);
    return decoded;
}

static void ignore_rows(void *receiver, const Picture *rows) {
    (void)receiver, (void)rows;
}

// The fast stage leaves its reason behind when it gives up.
static bool fast_stage_decodes(Image image, Rect region) {
    image.codec_bytes = jpeg_entropy_bytes(&image.jpeg);
    DecodeRequest request = {.region = region,
                             .scratch = allocate_zeroed(image_scratch_bytes(&image), 1),
                             .take_rows = ignore_rows};
    Error error = {0};
    bool decoded = image_decode(&image, &request, &error);
    free(request.scratch);
    return decoded && !*error.text;
}

static Size random_size(uint64_t seed, Random *random) {
    int32_t longest = seed % 25 == 0 ? 1800 : seed % 2 ? 300 : 20;
    int32_t width = random_integer(random, 1, longest);
    return (Size){width, random_integer(random, 1, longest)};
}

static void check_region_against_whole(const Image *image, Rect region) {
    uint8_t *whole = decode_with_libjpeg_alone(*image, rect_of(image->size));
    uint8_t *part = decode_with_libjpeg_alone(*image, region);
    for (ptrdiff_t y = 0; y < region.height; y++)
        cr_assert(!memcmp(part + 3 * y * region.width,
                          whole + 3 * ((region.y + y) * image->size.width + region.x),
                          3 * (size_t)region.width));
    free(whole);
    free(part);
}

Test(jpeg, every_sampling_and_restart_interval_decodes_on_the_device) {
    ClEngine *engine = start_test_engine();
    for (uint64_t seed = 0; seed < 400; seed++) {
        Random random = random_start((SampleKey){.seed = seed}, 0);
        Size size = random_size(seed, &random);
        File file = encode(size, ONE_SCAN, &random);
        Image image;
        cr_assert(image_open(&image, file.bytes, file.length, &(Error){0}));
        Rect region = random_region(size, 4, &random);
        check_region_against_whole(&image, region);
        cr_assert(fast_stage_decodes(image, region), "gave up, seed %zu", (size_t)seed);
        cr_assert(check_against_libjpeg(engine, image, region, seed), "declined, seed %zu",
                  (size_t)seed);
        free(file.bytes);
    }
    cl_engine_stop(engine);
}

Test(jpeg, damaged_files_are_never_decoded_differently) {
    ClEngine *engine = start_test_engine();
    int decoded = 0, declined = 0;
    for (uint64_t seed = 0; seed < 60; seed++) {
        Random random = random_start((SampleKey){.seed = seed}, 1);
        File file = encode((Size){250, 190}, ONE_SCAN, &random);
        for (int attempt = 0; attempt < 20; attempt++) {
            uint8_t *copy = memcpy(allocate_zeroed(file.length, 1), file.bytes, file.length);
            int32_t at = random_integer(&random, 2, attempt % 2 ? 640 : (int32_t)file.length - 1);
            copy[at] ^= (uint8_t)random_integer(&random, 1, 255);
            Image image;
            if (image_open(&image, copy, file.length, &(Error){0}) &&
                rect_area(rect_of(image.size)) < MIB)
                ++*(check_against_libjpeg(engine, image, random_region(image.size, 4, &random),
                                          seed)
                        ? &decoded
                        : &declined);
            free(copy);
        }
        free(file.bytes);
    }
    cr_assert(decoded > 200 && declined > 200, "%d decoded, %d declined", decoded, declined);
    cl_engine_stop(engine);
}

Test(jpeg, every_order_of_scans_takes_the_fast_stage) {
    for (uint64_t seed = 0; seed < 500; seed++) {
        Random random = random_start((SampleKey){.seed = seed}, 3);
        Scans scans = seed % 10 == 1 ? DOZENS_OF_SCANS : ANY_SCANS;
        File file = encode(random_size(seed, &random), scans, &random);
        Image image;
        cr_assert(image_open(&image, file.bytes, file.length, &(Error){0}));
        Rect region = random_region(image.size, 4, &random);
        check_against_libjpeg(NULL, image, region, seed);
        cr_assert(scans == DOZENS_OF_SCANS || fast_stage_decodes(image, region),
                  "gave up, seed %zu", (size_t)seed);
        free(file.bytes);
    }
}

// Changes a byte, which may be in a scan's header, or cuts the file, which may keep its end marker.
static size_t damage(uint8_t *bytes, size_t length, Random *random) {
    size_t at = (size_t)random_integer(random, 2, (int32_t)length - 3);
    int kind = random_integer(random, 0, 7);
    if (kind == 0)
        return at;
    if (kind == 1) {
        memmove(bytes + at, bytes + length - 2, 2);
        return at + 2;
    }
    const uint8_t *header = kind < 4 ? memmem(bytes + at, length - at, "\xFF\xDA", 2) : NULL;
    if (header)
        at = (size_t)(header - bytes + random_integer(random, 4, 9));
    bytes[at] ^= (uint8_t)(1 << random_integer(random, 0, 7));
    return length;
}

Test(jpeg, damage_to_any_scan_gets_the_verdict_of_libjpeg) {
    int decoded = 0, given_up = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        Random random = random_start((SampleKey){.seed = seed}, 4);
        File file = encode((Size){130, 70}, ANY_SCANS, &random);
        for (int attempt = 0; attempt < 40; attempt++) {
            uint8_t *copy = memcpy(allocate_zeroed(file.length, 1), file.bytes, file.length);
            Image image;
            if (image_open(&image, copy, damage(copy, file.length, &random), &(Error){0}) &&
                rect_area(rect_of(image.size)) < MIB) {
                Rect region = random_region(image.size, 4, &random);
                check_against_libjpeg(NULL, image, region, seed);
                ++*(fast_stage_decodes(image, region) ? &decoded : &given_up);
            }
            free(copy);
        }
        free(file.bytes);
    }
    cr_assert(decoded > 400 && given_up > 400, "%d decoded, %d given up", decoded, given_up);
}

static int add_to_luma(int luma, int weighted_chroma) {
    int level = luma + ((weighted_chroma + 32768) >> 16);
    return MIN(MAX(level, 0), 255);
}

Test(jpeg, vector_code_converts_every_colour_with_the_weights_of_libjpeg) {
    uint8_t luma[256], blue[256], red[256];
    Pixel pixels[256], differences = 0;
    for (int chroma = 0; VECTOR_CODE && jpeg_vector_supported() && chroma < 65536; chroma++) {
        for (int i = 0; i < 256; i++)
            luma[i] = (uint8_t)i, blue[i] = (uint8_t)(chroma + i),
            red[i] = (uint8_t)(chroma / 256 - i);
        jpeg_vector_convert(luma, blue, red, 256, pixels);
        for (int i = 0; i < 256; i++) {
            int cb = blue[i] - 128, cr = red[i] - 128;
            differences |= pixels[i] ^ pixel_of(add_to_luma(i, 91881 * cr),
                                                add_to_luma(i, -22554 * cb - 46802 * cr),
                                                add_to_luma(i, 116130 * cb));
        }
    }
    cr_assert_eq(differences & pixel_of(255, 255, 255), 0);
}

Test(jpeg, stuffed_zeros_are_removed_wherever_they_fall) {
    Random random = random_start((SampleKey){0}, 2);
    for (size_t length = 1; length < 400; length++) {
        uint8_t plain[400], stuffed[802], copied[802];
        size_t used = 0;
        for (size_t i = 0; i < length; i++) {
            bool escapes = !random_integer(&random, 0, length % 2 ? 2 : 90);
            stuffed[used++] = plain[i] = escapes ? 0xFF : (uint8_t)random_integer(&random, 0, 3);
            if (escapes)
                stuffed[used++] = 0;
        }
        stuffed[used++] = 0xFF;
        stuffed[used++] = 0xD1;
        cr_assert_eq(jpeg_scan_copy_interval(&(Bytes){stuffed, used}, 9, 20, copied), length);
        cr_assert(!memcmp(copied, plain, length));
        cr_assert_eq(jpeg_scan_copy_interval(&(Bytes){stuffed, used}, 8, 20, copied),
                     0); // out of turn
        cr_assert_eq(jpeg_scan_copy_interval(&(Bytes){stuffed, used}, 9, 10, copied),
                     0); // not the end
        cr_assert_eq(jpeg_scan_copy_interval(&(Bytes){stuffed, used - 1}, 9, 20, copied), 0);
    }
}
