// The first page of a TIFF. libtiff decodes the strips or tiles that the region touches.
#include "base/util.h"
#include "codecs/orientation.h"
#include "codecs/rows.h"
#include "codecs/tiff_layout.h"

static int read_orientation(TIFF *tiff) {
    uint16_t orientation;
    if (libtiff.TIFFGetField(tiff, TIFFTAG_ORIENTATION, &orientation))
        return orientation;
    uint32_t length = 0;
    const uint8_t *xmp = NULL;
    libtiff.TIFFGetField(tiff, TIFFTAG_XMLPACKET, &length, &xmp);
    return orientation_read((Bytes){0}, (Bytes){xmp, length});
}

// Whether libtiff decodes straight into a block. Its other decoders keep pictures or dictionaries.
static bool decodes_in_place(uint16_t compression) {
    return compression == COMPRESSION_NONE || compression == COMPRESSION_LZW ||
           compression == COMPRESSION_PACKBITS || compression == COMPRESSION_DEFLATE ||
           compression == COMPRESSION_ADOBE_DEFLATE;
}

// Looks at every block, so that a cut is noticed wherever the region lies.
static bool measure_decoder(Image *image, TIFF *tiff, const TiffLayout *layout, Error *error) {
    uint32_t count =
        layout->is_tiled ? libtiff.TIFFNumberOfTiles(tiff) : libtiff.TIFFNumberOfStrips(tiff);
    uint64_t longest = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t at = libtiff.TIFFGetStrileOffset(tiff, i),
                 length = libtiff.TIFFGetStrileByteCount(tiff, i);
        if (!length)
            return FAIL(error, "damaged TIFF: a strip or tile is missing");
        if (at > image->length || length > image->length - at)
            return FAIL_CUT_PIXELS(error, image);
        longest = MAX(longest, length);
    }
    uint16_t fill_order = FILLORDER_MSB2LSB;
    libtiff.TIFFGetField(tiff, TIFFTAG_FILLORDER, &fill_order);
    bool in_place = decodes_in_place(layout->compression) && !layout->converted;
    image->decoder_bytes =
        256 * KIB + 2 * sizeof(uint64_t) * count + (fill_order == FILLORDER_MSB2LSB ? 0 : longest) +
        (in_place ? 0 : MIB + 64 * (size_t)layout->block.width + 3 * layout->block_bytes);
    return true;
}

static bool describe(Image *image, const TiffFile *file, Error *error) {
    uint32_t width = 0, height = 0;
    libtiff.TIFFGetField(file->tiff, TIFFTAG_IMAGEWIDTH, &width);
    libtiff.TIFFGetField(file->tiff, TIFFTAG_IMAGELENGTH, &height);
    TiffLayout layout;
    if (!image_set_size(image, width, height, error) ||
        !tiff_layout_read(&layout, file, image->size, error))
        return false;
    image->orientation = read_orientation(file->tiff);
    image->always_turned = true;
    image->has_alpha = layout.format.alpha != ALPHA_NONE;
    image->has_16_bits = layout.format.bits > 8;
    image->has_indices = layout.format.colours <= COLOURS_PALETTE && !image->has_alpha;
    image->buffer_bytes = layout.band_bytes;
    return measure_decoder(image, file->tiff, &layout, error);
}

static bool read_header(Image *image, Error *error) {
    TiffFile file;
    if (!tiff_file_open(&file, image_file(image), error))
        return false;
    bool described = describe(image, &file, error);
    tiff_file_close(&file);
    return described;
}

static bool read_converted(TiffFile *file, const TiffLayout *layout, Rect block, uint8_t *out) {
    char reason[1024];
    TIFFRGBAImage converter;
    if (!libtiff.TIFFRGBAImageOK(file->tiff, reason) ||
        !libtiff.TIFFRGBAImageBegin(&converter, file->tiff, true, reason))
        return false;
    converter.req_orientation = converter.orientation; // as stored
    converter.row_offset = block.y;
    bool read = libtiff.TIFFRGBAImageGet(&converter, (uint32_t *)out, (uint32_t)layout->size.width,
                                         (uint32_t)block.height);
    libtiff.TIFFRGBAImageEnd(&converter);
    return read;
}

// `block` is the part that lies inside the picture. Its planes go one after the other.
static bool read_block(TiffFile *file, const TiffLayout *layout, Rect block, uint8_t *out) {
    if (layout->converted)
        return read_converted(file, layout, block, out);
    TIFF *tiff = file->tiff;
    uint32_t x = (uint32_t)block.x, y = (uint32_t)block.y;
    tmsize_t room = (tmsize_t)layout->block_bytes,
             needed = (tmsize_t)layout->block_pitch * block.height;
    for (uint16_t plane = 0; plane < (uint16_t)layout->planes; plane++, out += room) {
        tmsize_t made = layout->is_tiled
                            ? libtiff.TIFFReadEncodedTile(
                                  tiff, libtiff.TIFFComputeTile(tiff, x, y, 0, plane), out, room)
                            : libtiff.TIFFReadEncodedStrip(
                                  tiff, libtiff.TIFFComputeStrip(tiff, y, plane), out, room);
        if (made < needed)
            return false;
    }
    return true;
}

static bool write_band(TiffFile *file, const TiffLayout *layout, int32_t top, uint8_t *band,
                       RowWriter *writer) {
    Size size = layout->size, block = layout->block;
    int32_t first = writer->needed.x / block.width * block.width;
    int32_t end = writer->needed.x + writer->needed.width;
    int32_t height = MIN(block.height, size.height - top);
    size_t spacing = layout->block_bytes * layout->planes;
    uint8_t *out = band;
    for (int32_t x = first; x < end; x += block.width, out += spacing) {
        if (layout->compression != COMPRESSION_NONE) // no decoder may leave another file's pixels
            memset(out, 0, spacing);
        if (!read_block(file, layout, (Rect){x, top, MIN(block.width, size.width - x), height},
                        out) ||
            *file->complaint)
            return false;
    }
    for (int32_t y = 0; y < height; y++) {
        const uint8_t *row = band + (size_t)y * layout->block_pitch;
        for (int32_t x = first; x < end; x += block.width, row += spacing)
            rows_put_part(writer, row, top + y, x, MIN(block.width, size.width - x));
    }
    return true;
}

static bool decode_page(TiffFile *file, const Image *image, const DecodeRequest *request,
                        Error *error) {
    TiffLayout layout;
    if (!tiff_layout_read(&layout, file, image->size, error))
        return false;
    RowWriter writer;
    rows_start(&writer, image, request, &layout.format);
    int32_t step = layout.block.height, bottom = writer.needed.y + writer.needed.height;
    for (int32_t top = writer.needed.y / step * step; top < bottom; top += step)
        if (!write_band(file, &layout, top, image_buffer(image, request), &writer))
            return FAIL(error, "cannot decode TIFF: %s",
                        *file->complaint ? file->complaint
                                         : "its data is damaged or of an unknown kind");
    return rows_finish(&writer, error);
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    TiffFile file;
    if (!tiff_file_open(&file, image_file(image), error))
        return false;
    bool decoded = decode_page(&file, image, request, error);
    tiff_file_close(&file);
    return decoded;
}

// The second pair is BigTIFF.
static bool recognises(Bytes file) {
    return MATCH_LITERAL(file, "II*\0") || MATCH_LITERAL(file, "MM\0*") ||
           MATCH_LITERAL(file, "II+\0") || MATCH_LITERAL(file, "MM\0+");
}

const Codec TIFF_CODEC = {"TIFF", recognises, read_header, decode};
