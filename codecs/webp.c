// WebP through libwebp: the picture, or the first frame of an animation on its canvas.
#include "base/util.h"
#include "codecs/orientation.h"
#include "codecs/rows.h"

#include <webp/decode.h>
#include <webp/demux.h>

enum { RIFF_FRAMING = 8, FORMAT_LOSSY = 1 };

// libwebp treats a crop's edge as the picture's when it upsamples chroma, and crops at even places.
enum { CHROMA_MARGIN = 2 };

typedef struct {
    Bytes bytes;
    Rect place; // on the canvas
} Frame;

static WebPDemuxer *open_container(const Image *image) {
    return WebPDemux(&(WebPData){image->bytes, image->length});
}

// The chunk lies in the file, so it outlasts the container.
static Bytes find_chunk(const WebPDemuxer *container, const char *name) {
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(container, name, 1, &found))
        return (Bytes){0};
    Bytes chunk = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

// A still picture needs no container, so damaged chunks beside it do no harm.
static bool find_first_frame(const Image *image, Frame *frame, Error *error) {
    *frame = (Frame){image_file(image), rect_of(image->size)};
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(image->bytes, image->length, &features) == VP8_STATUS_OK &&
        !features.has_animation)
        return true;
    WebPDemuxer *container = open_container(image);
    WebPIterator first;
    bool found = container && WebPDemuxGetFrame(container, 1, &first);
    if (found) {
        *frame = (Frame){{first.fragment.bytes, first.fragment.size},
                         {first.x_offset, first.y_offset, first.width, first.height}};
        WebPDemuxReleaseIterator(&first);
    }
    WebPDemuxDelete(container);
    return found || FAIL(error, "damaged WebP: its frames cannot be found");
}

static bool read_header(Image *image, Error *error) {
    if (RIFF_FRAMING + (size_t)read_little_endian(image->bytes + 4, 4) > image->length)
        return FAIL(error, "truncated WebP: the file is shorter than its header says");
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(image->bytes, image->length, &features) != VP8_STATUS_OK)
        return FAIL(error, "damaged WebP: bad header");
    if (!image_set_size(image, features.width, features.height, error))
        return false;
    image->has_alpha = features.has_alpha;
    WebPDemuxer *container = open_container(image);
    image->orientation =
        orientation_read(find_chunk(container, "EXIF"), find_chunk(container, "XMP "));
    WebPDemuxDelete(container);

    // libwebp holds a lossless picture whole, and alpha is one too. Lossy colour goes by rows.
    size_t pixels = rect_area(rect_of(image->size));
    bool by_rows = features.format == FORMAT_LOSSY && !features.has_alpha;
    image->buffer_bytes = pixels * sizeof(Pixel);
    image->decoder_bytes =
        256 * (KIB + (size_t)features.width) + (by_rows ? 0 : 2 * MIB + 6 * pixels);
    return true;
}

static Rect intersect(Rect a, Rect b) {
    int32_t x = MAX(a.x, b.x), y = MAX(a.y, b.y);
    return (Rect){x, y, MIN(a.x + a.width, b.x + b.width) - x,
                  MIN(a.y + a.height, b.y + b.height) - y};
}

// With alpha the window starts at the top: libwebp 1.2 unfilters alpha wrongly below a crop.
static Rect window_around(Rect region, const Image *image) {
    int32_t x = (region.x - CHROMA_MARGIN) & ~1;
    int32_t y = image->has_alpha ? 0 : (region.y - CHROMA_MARGIN) & ~1;
    Rect wider = {x, y, region.x + region.width + CHROMA_MARGIN - x,
                  region.y + region.height + CHROMA_MARGIN - y};
    return intersect(wider, rect_of(image->size));
}

// What the frame leaves uncovered is transparent black.
static VP8StatusCode draw(Frame frame, const Picture *window) {
    size_t pixels = rect_area(window->region);
    if (!rect_covers(frame.place, window->region))
        memset(window->pixels, 0, pixels * sizeof(Pixel));
    Rect part = intersect(frame.place, window->region);
    if (part.width <= 0 || part.height <= 0)
        return VP8_STATUS_OK;
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return VP8_STATUS_INVALID_PARAM;
    config.options.use_cropping = true;
    config.options.crop_left = part.x - frame.place.x;
    config.options.crop_top = part.y - frame.place.y;
    config.options.crop_width = part.width;
    config.options.crop_height = part.height;
    Pixel *corner = picture_at(window, part.x, part.y);
    config.output.colorspace = MODE_RGBA;
    config.output.is_external_memory = true;
    config.output.u.RGBA =
        (WebPRGBABuffer){(uint8_t *)corner, (int)(window->pitch * sizeof(Pixel)),
                         (size_t)(window->pixels + pixels - corner) * sizeof(Pixel)};
    return WebPDecode(frame.bytes.data, frame.bytes.length, &config);
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Frame frame;
    if (!find_first_frame(image, &frame, error))
        return false;
    Rect region = window_around(request->region, image);
    Picture window = {(Pixel *)image_buffer(image, request), (size_t)region.width, region};
    VP8StatusCode status = draw(frame, &window);
    if (status != VP8_STATUS_OK)
        return FAIL(error, "cannot decode WebP: %s",
                    status == VP8_STATUS_OUT_OF_MEMORY ? "out of memory" : "its data is damaged");
    RowWriter writer;
    rows_start(&writer, image, request, &RGBA_SAMPLES);
    for (int32_t y = region.y; y < region.y + region.height; y++)
        rows_put_part(&writer, (const uint8_t *)picture_at(&window, region.x, y), y, region.x,
                      region.width);
    return rows_finish(&writer, error);
}

static bool recognises(Bytes file) {
    return MATCH_LITERAL(file, "RIFF????WEBP");
}

const Codec WEBP_CODEC = {"WebP", recognises, read_header, decode};
