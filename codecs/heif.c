// The primary picture of a HEIC or AVIF file, through libheif if the build has it.
#include "base/library.h"
#include "base/util.h"
#include "codecs/heif_boxes.h"
#include "codecs/rows.h"

#ifdef WITH_LIBHEIF
#include <libheif/heif.h>
#include <malloc.h>
#include <pthread.h>

// clang-format off
#define LIBHEIF_FUNCTIONS(X) \
    X(heif_context_alloc) X(heif_context_free) X(heif_context_get_image_handle) \
    X(heif_context_get_primary_image_ID) X(heif_context_read_from_memory_without_copy) \
    X(heif_context_set_max_decoding_threads) X(heif_context_set_maximum_image_size_limit) \
    X(heif_decode_image) X(heif_decoding_options_alloc) X(heif_decoding_options_free) \
    X(heif_image_get_height) X(heif_image_get_plane_readonly) X(heif_image_get_width) \
    X(heif_image_handle_get_ispe_height) X(heif_image_handle_get_ispe_width) \
    X(heif_image_handle_get_luma_bits_per_pixel) X(heif_image_handle_has_alpha_channel) \
    X(heif_image_handle_is_premultiplied_alpha) X(heif_image_handle_release) \
    X(heif_image_release) X(heif_init)
// clang-format on

DECLARE_LIBRARY(libheif, LIBHEIF_FUNCTIONS);
DEFINE_LIBRARY(libheif, LIBHEIF_FUNCTIONS);

// A tile of a grid, or what a crop hides, may reach this far past the picture.
enum { SIDE_SLACK = 1024 };

typedef struct {
    struct heif_context *context;
    struct heif_image_handle *handle;
    Size coded;
    HeifView view;
} Heif;

// Where damage keeps libde265 from decoding, it leaves whatever its memory held, such as an earlier
// picture. So from now on, malloc fills what it gives with the complement of this: mid-grey.
enum { MALLOC_PERTURBATION = 0x7F };

static void start_library(void) {
    mallopt(M_PERTURB, MALLOC_PERTURBATION);
    libheif.heif_init(NULL);
}

static bool succeeded(struct heif_error result, const Image *image, Error *error) {
    if (result.code == heif_error_Ok)
        return true;
    return FAIL(error, "cannot decode %s: %.*s", image->codec->name,
                (int)strcspn(result.message, "\n"), result.message);
}

// `heif` needs closing even if this fails.
static bool open_primary(Heif *heif, Bytes file, const Image *image, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    struct heif_context *context = checked(libheif.heif_context_alloc());
    *heif = (Heif){.context = context};
    libheif.heif_context_set_max_decoding_threads(context, 0);
    heif_item_id item;
    if (!succeeded(libheif.heif_context_read_from_memory_without_copy(context, file.data,
                                                                      file.length, NULL),
                   image, error) ||
        !succeeded(libheif.heif_context_get_primary_image_ID(context, &item), image, error) ||
        !succeeded(libheif.heif_context_get_image_handle(context, item, &heif->handle), image,
                   error))
        return false;
    heif->coded = (Size){libheif.heif_image_handle_get_ispe_width(heif->handle),
                         libheif.heif_image_handle_get_ispe_height(heif->handle)};
    heif->view = heif_read_view(image_file(image), item, heif->coded);
    return true;
}

static void close_primary(Heif *heif) {
    if (heif->handle)
        libheif.heif_image_handle_release(heif->handle);
    libheif.heif_context_free(heif->context);
}

// libheif holds the picture twice as it converts colours, beside the decoder's own copies.
// Measured peaks are 7 to 9 bytes a pixel, and twice that for samples of over 8 bits.
static size_t measure_decoder(const Image *image, Size coded) {
    size_t pixel_bytes = (size_t)(image->has_alpha ? 11 : 9) * (image->has_16_bits ? 2 : 1);
    size_t pixels = round_up((size_t)coded.width, 64) * round_up((size_t)coded.height, 64);
    return 2 * MIB + 2 * image->length + pixels * pixel_bytes;
}

static bool describe(Image *image, const Heif *heif, Error *error) {
    Size coded = heif->coded;
    Rect crop = heif->view.crop;
    if (!image_set_size(image, crop.width, crop.height, error))
        return false;
    // --max-pixels sees only the crop, and all is decoded.
    if (coded.width > 2 * crop.width + SIDE_SLACK || coded.height > 2 * crop.height + SIDE_SLACK)
        return FAIL(error, "%s that shows only %dx%d of its %dx%d pixels is not supported",
                    image->codec->name, crop.width, crop.height, coded.width, coded.height);
    image->orientation = heif->view.orientation;
    image->always_turned = image->codec == &HEIC_CODEC;
    image->has_alpha = libheif.heif_image_handle_has_alpha_channel(heif->handle);
    image->has_16_bits = libheif.heif_image_handle_get_luma_bits_per_pixel(heif->handle) > 8;
    image->buffer_bytes = image->has_alpha ? image->length : 0;
    image->decoder_bytes = measure_decoder(image, coded);
    return true;
}

static bool read_header(Image *image, Error *error) {
    if (heif_is_cut(image_file(image)))
        return FAIL_CUT_PIXELS(error, image);
    if (!libheif_open(error))
        return false;
    Heif heif;
    bool described =
        open_primary(&heif, image_file(image), image, error) && describe(image, &heif, error);
    close_primary(&heif);
    return described;
}

static bool write_rows(const struct heif_image *picture, const Heif *heif, const Image *image,
                       const DecodeRequest *request, Error *error) {
    int pitch;
    const uint8_t *start =
        libheif.heif_image_get_plane_readonly(picture, heif_channel_interleaved, &pitch);
    if (!start ||
        libheif.heif_image_get_width(picture, heif_channel_interleaved) != heif->coded.width ||
        libheif.heif_image_get_height(picture, heif_channel_interleaved) != heif->coded.height)
        return FAIL(error, "damaged %s: its picture is not of the size that its header says",
                    image->codec->name);
    SampleFormat format = {COLOURS_RGB, .bits = 8, .samples = 3 + image->has_alpha};
    if (image->has_alpha)
        format.alpha = libheif.heif_image_handle_is_premultiplied_alpha(heif->handle)
                           ? ALPHA_PREMULTIPLIED
                           : ALPHA_STRAIGHT;
    Rect crop = heif->view.crop;
    start += (size_t)crop.y * (size_t)pitch + (size_t)crop.x * (size_t)format.samples;
    return rows_write_raster((Raster){start, (size_t)pitch, false}, &format, image, request, error);
}

static bool decode_primary(const Heif *heif, const Image *image, const DecodeRequest *request,
                           Error *error) {
    libheif.heif_context_set_maximum_image_size_limit(
        heif->context, MAX(heif->coded.width, heif->coded.height) + SIDE_SLACK);
    struct heif_decoding_options *options = checked(libheif.heif_decoding_options_alloc());
    options->convert_hdr_to_8bit = true;
    options->ignore_transformations = true;
    enum heif_chroma layout =
        image->has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    struct heif_image *picture = NULL;
    struct heif_error result =
        libheif.heif_decode_image(heif->handle, &picture, heif_colorspace_RGB, layout, options);
    bool decoded =
        succeeded(result, image, error) && write_rows(picture, heif, image, request, error);
    if (picture)
        libheif.heif_image_release(picture);
    libheif.heif_decoding_options_free(options);
    return decoded;
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Bytes file = image_file(image);
    if (image->has_alpha) // libheif 1.15 turns alpha even when told not to
        file = heif_copy_without_views(file, image_buffer(image, request));
    Heif heif;
    bool decoded =
        open_primary(&heif, file, image, error) && decode_primary(&heif, image, request, error);
    close_primary(&heif);
    return decoded;
}

#else

static bool refuse(const Image *image, Error *error) {
    return FAIL(error, "%s needs libheif, which this build lacks: install libheif-dev and rebuild",
                image->codec->name);
}

static bool read_header(Image *image, Error *error) {
    return refuse(image, error);
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    (void)request;
    return refuse(image, error);
}

#endif

static bool recognises_avif(Bytes file) {
    return heif_has_brand(file, "avif") || heif_has_brand(file, "avis");
}

static bool recognises_heic(Bytes file) {
    return heif_has_brand(file, "heic") || heif_has_brand(file, "heix") ||
           heif_has_brand(file, "mif1") || heif_has_brand(file, "msf1");
}

const Codec AVIF_CODEC = {"AVIF", recognises_avif, read_header, decode};
const Codec HEIC_CODEC = {"HEIC", recognises_heic, read_header, decode};
