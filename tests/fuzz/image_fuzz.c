// Any bytes as an image. A codec's fast path must give its library's verdict and pixels.
#include "cl/jpeg_task.h"
#include "codecs/jpeg_entropy.h"
#include "codecs/png_header.h"
#include "tests/fuzz/fuzz.h"
#include "tests/regions.h"

#include <libdeflate.h>
#include <sanitizer/asan_interface.h>

enum { MAX_PIXELS = 1 << 16 };

// The sanitizer's malloc ignores M_PERTURB, which HEIC relies on, and has this instead.
const char *__asan_default_options(void) {
    return "max_malloc_fill_size=16777216";
}

static void take_rows(void *receiver, const Picture *rows) {
    Picture *picture = receiver;
    Rect region = rows->region;
    assert(region.width == picture->region.width && rect_covers(picture->region, region));
    Pixel *end = picture_at(rows, region.x + region.width, region.y + region.height - 1);
    assert(!__asan_region_is_poisoned(end, PICTURE_SLACK * sizeof(Pixel)));
    image_copy_rows(picture, rows);
}

// NULL for a bad file.
static Pixel *decode(const Image *image, Rect region, PixelRules rules, int dirt, Error *error) {
    Picture picture = {allocate_dirty(rect_area(region) * sizeof(Pixel), dirt),
                       (size_t)region.width, region};
    DecodeRequest request = {region, rules, allocate_dirty(image_scratch_bytes(image), dirt),
                             take_rows, &picture};
    *error = (Error){0};
    bool decoded = image_decode(image, &request, error);
    assert(decoded || *error->text);
    free(request.scratch);
    if (decoded)
        return picture.pixels;
    free(picture.pixels);
    return NULL;
}

// libdeflate takes a few illegal codes, which only inflating twice would find. Its
// pixels still match the stream's checksum.
static bool only_zlib_refuses(const Error *error) {
    return strstr(error->text, "IDAT: invalid literal/length code") ||
           strstr(error->text, "IDAT: invalid distance code") ||
           strstr(error->text, "IDAT: invalid bit length repeat") ||
           strstr(error->text, "IDAT: too many length or distance symbols");
}

static void compare_paths(Image image, Rect region, PixelRules rules) {
    if (image.codec == &JPEG_CODEC) // short scans too, which fuzz much faster
        image.codec_bytes = jpeg_entropy_bytes(&image.jpeg);
    Error error;
    Pixel *fast = decode(&image, region, rules, 0xA5, &error);
    image.codec_bytes = 0;
    image.portable = true;
    Pixel *plain = decode(&image, region, rules, 0x5A, &error);
    assert(!fast == !plain || (fast && only_zlib_refuses(&error)));
    Pixel differences = 0;
    for (size_t i = 0; plain && i < rect_area(region); i++)
        differences |= fast[i] ^ plain[i];
    assert(!(differences & pixel_of(255, 255, 255)));
    free(fast);
    free(plain);
}

static void stage_for_device(const JpegHeader *header, Rect region) {
    int32_t left = region.x / 4 * 4, right = (region.x + region.width + 3) / 4 * 4;
    JpegTask task;
    JpegNeeds needs;
    if (!jpeg_task_describe(&task, header, (Rect){left, region.y, right - left, region.height},
                            &needs))
        return;
    uint8_t *staging = allocate_dirty(needs.staging_bytes, 0xA5);
    size_t staged = 0;
    if (jpeg_task_stage(&task, header->scan, staging, &staged, 0)) {
        assert(staged <= needs.staging_bytes);
        assert(round_up(task.slice_count, GROUP_SIZE) * sizeof(JpegSlice) <=
               (size_t)(task.groups - task.slices));
    }
    free(staging);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Image image;
    if (!image_open(&image, bytes, length, &(Error){0}))
        return 0;
    assert(image.size.width >= 1 && image.size.width <= IMAGE_MAX_SIDE);
    assert(image.size.height >= 1 && image.size.height <= IMAGE_MAX_SIDE);
    assert(image.orientation >= 1 && image.orientation <= 8);
    Random random = random_from(bytes, length);
    Rect region = random_region(image.size, 3, &random);
    stage_for_device(&image.jpeg, region);
    PixelRules rules = {.background = pixel_of(10, 130, 250)};
    rules.indices = image.has_indices && one_in(&random, 4);
    rules.drop_alpha = one_in(&random, 4);
    image.portable = one_in(&random, 4);
    if (rect_area(rect_of(image.size)) <= MAX_PIXELS &&
        image.buffer_bytes + image.decoder_bytes <= 8 * MIB)
        compare_paths(image, region, rules);
    return 0;
}

static void put_big_endian(uint8_t *at, uint32_t value) {
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> (24 - 8 * i));
}

// Only where the whole stream lies in this chunk. libdeflate takes streams that zlib refuses, and
// those are the ones on which the two paths could disagree.
static void repair_zlib_checksum(uint8_t *body, size_t length) {
    static uint8_t inflated[MAX_PIXELS * 9];
    struct libdeflate_decompressor *inflater = checked(libdeflate_alloc_decompressor());
    size_t used, made;
    if (length > 6 && !libdeflate_deflate_decompress_ex(inflater, body + 2, length - 6, inflated,
                                                        sizeof inflated, &used, &made))
        put_big_endian(body + 2 + used, libdeflate_adler32(1, inflated, made));
    libdeflate_free_decompressor(inflater);
}

// Its body is whatever stood at `at`.
static size_t insert_chunk(uint8_t *bytes, size_t length, size_t room, size_t at, Random *random) {
    static const char *const TYPES[] = {"IHDR", "PLTE", "IDAT", "IEND", "tRNS", "tEXt", "gAMA"};
    size_t body = one_in(random, 2) ? 0 : (size_t)random_integer(random, 1, 13), added = 12 + body;
    if (length + added > room)
        return length;
    memmove(bytes + at + added, bytes + at, length - at);
    put_big_endian(bytes + at, (uint32_t)body);
    memcpy(bytes + at + 4, TYPES[random_integer(random, 0, COUNT_OF(TYPES) - 1)], 4);
    return length + added;
}

// A PNG's checksums would stop nearly every mutation, so most get them repaired.
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t length, size_t room, unsigned seed) {
    Random random = random_start((SampleKey){.seed = seed}, 0);
    bool adds_chunks = one_in(&random, 8);
    length = adds_chunks ? length : LLVMFuzzerMutate(bytes, length, room);
    Bytes rest = {bytes, length};
    if (one_in(&random, 16) || !SKIP_LITERAL(&rest, "\x89PNG\r\n\x1A\n"))
        return length;
    for (PngChunk chunk; png_next_chunk(&rest, &chunk);) {
        uint8_t *body = bytes + (chunk.body.data - bytes);
        if (memcmp(chunk.type, "IDAT", 4) == 0 && !one_in(&random, 16))
            repair_zlib_checksum(body, chunk.body.length);
        put_big_endian(body + chunk.body.length,
                       libdeflate_crc32(0, chunk.type, 4 + chunk.body.length));
        size_t at = length - rest.length;
        if (adds_chunks && one_in(&random, 3))
            rest.length = (length = insert_chunk(bytes, length, room, at, &random)) - at;
    }
    return length;
}
