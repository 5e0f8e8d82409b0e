#include "codecs/png_plain.h"

#include "base/util.h"
#include "codecs/png_header.h"

#include <ctype.h>
#include <libdeflate.h>
#include <png.h>

#define LARGEST_INFLATED (64 * MIB)

// One pixel, with room for differences.
typedef int16_t Channels __attribute__((vector_size(16)));
typedef uint8_t Levels __attribute__((vector_size(8)));

static size_t pixel_bytes_of(const Image *image) {
    const uint8_t *fields =
        image->bytes + PNG_IHDR_AT + 8; // depth, colour type, then three methods
    if (fields[0] != 8 || fields[2] || fields[3] || fields[4])
        return 0;
    return fields[1] == PNG_COLOR_TYPE_RGBA  ? 4
           : image->has_alpha                ? 0
           : fields[1] == PNG_COLOR_TYPE_RGB ? 3
                                             : fields[1] == PNG_COLOR_TYPE_GRAY;
}

static size_t inflated_bytes(const Image *image) {
    return (size_t)image->size.height * (1 + (size_t)image->size.width * pixel_bytes_of(image));
}

size_t png_plain_bytes(const Image *image) {
    if (!pixel_bytes_of(image) || inflated_bytes(image) > LARGEST_INFLATED)
        return 0;
    return 2 * (size_t)image->size.width * sizeof(Pixel) + inflated_bytes(image) + image->length;
}

// Joins the IDAT chunks. Returns their length, or 0 unless every chunk up to their end is sound.
static size_t gather_data(const Image *image, uint8_t *out) {
    Bytes rest = png_chunks(image);
    size_t length = 0;
    PngChunk chunk;
    for (bool first = true, in_data = false; png_next_chunk(&rest, &chunk); first = false) {
        bool is_data = memcmp(chunk.type, "IDAT", 4) == 0;
        if (in_data && !is_data)
            break;
        in_data = is_data;
        const uint8_t *end = chunk.body.data + chunk.body.length;
        const uint8_t *name = (const uint8_t *)chunk.type;
        bool is_optional =
            islower(name[0]) && isalpha(name[1]) && isalpha(name[2]) && isalpha(name[3]);
        if (!(first || is_data || is_optional) ||
            libdeflate_crc32(0, chunk.type, 4 + chunk.body.length) != read_big_endian(end, 4))
            return 0;
        if (is_data)
            memcpy(out + length, chunk.body.data, chunk.body.length);
        length += is_data ? chunk.body.length : 0;
    }
    return length;
}

bool png_plain_start(PlainPng *png, const Image *image, int32_t columns, void *memory) {
    size_t width = (size_t)image->size.width, pixel_bytes = pixel_bytes_of(image),
           total = inflated_bytes(image);
    Pixel *above = memset(memory, 0, width * sizeof(Pixel));
    uint8_t *rows = (uint8_t *)(above + 2 * width), *deflated = rows + total;
    *png = (PlainPng){rows, 1 + width * pixel_bytes, pixel_bytes, columns, above, above + width};
    size_t length = gather_data(image, deflated);
    struct libdeflate_decompressor *inflater = checked(libdeflate_alloc_decompressor());
    bool regular = libdeflate_zlib_decompress(inflater, deflated, length, rows, total, NULL) ==
                   LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    for (size_t at = 0; regular && at < total; at += png->row_bytes)
        regular = rows[at] < PNG_FILTER_VALUE_LAST;
    return regular;
}

ALWAYS_INLINE Channels widen(const void *bytes) {
    uint32_t four;
    memcpy(&four, bytes, sizeof four);
    return __builtin_convertvector((Levels)(uint64_t)four, Channels);
}

ALWAYS_INLINE Channels choose(Channels condition, Channels yes, Channels no) {
    return (condition & yes) | (~condition & no);
}

// Paeth's estimate is left + above - corner. It is nearest to the corner only if that lies in the
// middle third between the other two. Otherwise the one farther from the corner wins.
ALWAYS_INLINE Channels paeth(Channels left, Channels above, Channels corner) {
    Channels low, high, balance = corner + corner + corner - above - left;
    for (size_t i = 0; i < sizeof(Channels) / sizeof(int16_t); i++) {
        low[i] = MIN(left[i], above[i]);
        high[i] = MAX(left[i], above[i]);
    }
    return choose(balance > low, choose(high > balance, corner, low), high);
}

ALWAYS_INLINE Channels predict(int filter, Channels left, Channels above, Channels corner) {
    return filter == PNG_FILTER_VALUE_PAETH ? paeth(left, above, corner)
           : filter == PNG_FILTER_VALUE_SUB ? left
           : filter == PNG_FILTER_VALUE_UP  ? above
           : filter == PNG_FILTER_VALUE_AVG ? (left + above) >> 1
                                            : (Channels){0};
}

// Four bytes are read for each pixel. Those past its own fill channels that nobody uses.
ALWAYS_INLINE void unfilter(int filter, const uint8_t *bytes, size_t pixel_bytes, Pixel *row,
                            int32_t columns) {
    Channels left = {0}, corner = {0};
    for (int32_t x = 0; x < columns; x++, bytes += pixel_bytes) {
        Channels above = widen(row + x);
        left = (widen(bytes) + predict(filter, left, above, corner)) & 255;
        corner = above;
        row[x] = (Pixel)(uint64_t) __builtin_convertvector(left, Levels);
    }
}

const Pixel *png_plain_next_row(PlainPng *png) {
    const uint8_t *bytes = png->next_row + 1;
    switch (*png->next_row) { // a constant filter gives each its own loop
    case PNG_FILTER_VALUE_SUB:
        unfilter(PNG_FILTER_VALUE_SUB, bytes, png->pixel_bytes, png->above, png->columns);
        break;
    case PNG_FILTER_VALUE_UP:
        unfilter(PNG_FILTER_VALUE_UP, bytes, png->pixel_bytes, png->above, png->columns);
        break;
    case PNG_FILTER_VALUE_PAETH:
        unfilter(PNG_FILTER_VALUE_PAETH, bytes, png->pixel_bytes, png->above, png->columns);
        break;
    default:
        unfilter(*png->next_row, bytes, png->pixel_bytes, png->above, png->columns);
    }
    png->next_row += png->row_bytes;
    for (int32_t x = 0; png->pixel_bytes == 1 && x < png->columns; x++)
        png->grey[x] = (png->above[x] & 255) * pixel_of(1, 1, 1);
    return png->pixel_bytes == 1 ? png->grey : png->above;
}
