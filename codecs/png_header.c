#include "codecs/png_header.h"

#include "base/util.h"
#include "codecs/orientation.h"

#include <ctype.h>
#include <png.h>
#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum { SIGNATURE_BYTES = 8, CHUNK_FRAMING = 12, IHDR_BYTES = 13, MAX_TEXT_BYTES = 256 << 10 };

typedef struct {
    Bytes content;
    bool compressed;
} TextChunk;

typedef struct {
    Bytes exif;
    TextChunk xmp, hex_exif;
} Metadata;

static Bytes after_next(Bytes bytes, int separator) {
    const uint8_t *found = memchr(bytes.data, separator, bytes.length);
    return bytes_after(bytes, found ? (size_t)(found - bytes.data) + 1 : bytes.length);
}

static void read_text_chunk(Metadata *metadata, char kind, Bytes body) {
    TextChunk *text = SKIP_LITERAL(&body, "XML:com.adobe.xmp\0")       ? &metadata->xmp
                      : SKIP_LITERAL(&body, "Raw profile type exif\0") ? &metadata->hex_exif
                                                                       : NULL;
    if (!text || body.length < 2)
        return;
    if (kind == 'i') // flag, method, language, translated keyword
        *text = (TextChunk){after_next(after_next(bytes_after(body, 2), 0), 0), body.data[0]};
    else
        *text = (TextChunk){bytes_after(body, kind == 'z'), kind == 'z'};
}

// As much of the text as fits in MAX_TEXT_BYTES.
static Bytes unpack_text(TextChunk text, uint8_t *buffer) {
    if (!text.compressed)
        return (Bytes){text.content.data, MIN(text.content.length, MAX_TEXT_BYTES)};
    z_stream stream = {.next_in = text.content.data,
                       .avail_in = (uInt)text.content.length,
                       .next_out = buffer,
                       .avail_out = MAX_TEXT_BYTES};
    if (inflateInit(&stream) == Z_OK) {
        inflate(&stream, Z_SYNC_FLUSH);
        inflateEnd(&stream);
    }
    return (Bytes){buffer, stream.total_out};
}

// ImageMagick stores EXIF as three lines of preamble and then lines of hexadecimal digits.
static Bytes parse_hex_profile(Bytes text, uint8_t *out) {
    for (int line = 0; line < 3 && text.length; line++)
        text = after_next(text, '\n');
    size_t length = 0;
    for (size_t i = 0; i + 1 < text.length; i++)
        if (isxdigit(text.data[i])) {
            char pair[] = {(char)text.data[i], (char)text.data[i + 1], '\0'};
            out[length++] = (uint8_t)strtol(pair, NULL, 16);
            i++;
        }
    return (Bytes){out, length};
}

static int read_orientation(const Metadata *metadata) {
    if (!metadata->xmp.content.length && !metadata->hex_exif.content.length)
        return orientation_read(metadata->exif, (Bytes){0});
    uint8_t *buffers = checked(malloc(2 * (size_t)MAX_TEXT_BYTES));
    Bytes exif = metadata->exif.length
                     ? metadata->exif
                     : parse_hex_profile(unpack_text(metadata->hex_exif, buffers), buffers);
    int orientation = orientation_read(exif, unpack_text(metadata->xmp, buffers + MAX_TEXT_BYTES));
    free(buffers);
    return orientation;
}

static bool read_ihdr(Image *image, const uint8_t *body, Error *error) {
    uint32_t width = read_big_endian(body, 4), height = read_big_endian(body + 4, 4);
    if (!image_set_size(image, width, height, error))
        return false;
    int colour_type = body[9], interlaced = body[12];
    image->has_16_bits = body[8] == 16;
    image->has_alpha = colour_type & PNG_COLOR_MASK_ALPHA;
    image->has_indices =
        colour_type == PNG_COLOR_TYPE_GRAY || colour_type == PNG_COLOR_TYPE_PALETTE;
    size_t rows = 4 + (interlaced ? height : 0), widest_pixel = image->has_16_bits ? 8 : 4;
    image->decoder_bytes = 128 * KIB + rows * width * widest_pixel;
    return true;
}

Bytes png_chunks(const Image *image) {
    return (Bytes){image->bytes + SIGNATURE_BYTES, image->length - SIGNATURE_BYTES};
}

bool png_next_chunk(Bytes *rest, PngChunk *chunk) {
    if (rest->length < CHUNK_FRAMING)
        return false;
    *chunk =
        (PngChunk){(const char *)rest->data + 4, {rest->data + 8, read_big_endian(rest->data, 4)}};
    if (chunk->body.length > rest->length - CHUNK_FRAMING || memcmp(chunk->type, "IEND", 4) == 0)
        return false;
    *rest = bytes_after(*rest, CHUNK_FRAMING + chunk->body.length);
    return true;
}

bool png_header_parse(Image *image, Error *error) {
    Bytes rest = png_chunks(image);
    if (rest.length < CHUNK_FRAMING + IHDR_BYTES)
        return FAIL_CUT_HEADER(error, image);
    if (memcmp(rest.data, "\0\0\0\rIHDR", 8) != 0)
        return FAIL(error, "damaged PNG: it does not start with a header chunk");
    if (!read_ihdr(image, image->bytes + PNG_IHDR_AT, error))
        return false;
    Metadata metadata = {0};
    for (PngChunk chunk; png_next_chunk(&rest, &chunk);) {
        const char *type = chunk.type;
        if (memcmp(type, "eXIf", 4) == 0)
            metadata.exif = chunk.body;
        else if (memcmp(type, "tRNS", 4) == 0)
            image->has_alpha = true;
        else if (!memcmp(type, "tEXt", 4) || !memcmp(type, "zTXt", 4) || !memcmp(type, "iTXt", 4))
            read_text_chunk(&metadata, type[0], chunk.body);
    }
    image->orientation = read_orientation(&metadata);
    return true;
}
