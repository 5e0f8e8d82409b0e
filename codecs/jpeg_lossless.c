#include "codecs/jpeg_lossless.h"

#include "base/util.h"
#include "codecs/rows.h"

enum { LONGEST_CODE = 16, SHORT_CODE = 8, LARGEST_SIZE = 15, RST0 = 0xD0 };

typedef struct {
    uint8_t length, size; // of the code, and of the difference that follows it
} Code;

typedef struct {
    Bytes table;
    Code short_codes[1 << SHORT_CODE];
} Huffman;

typedef struct {
    Bytes rest;
    uint64_t bits; // from the top
    int count;     // negative once more were taken than there are
} BitReader;

// Stops at a marker.
static void refill(BitReader *reader) {
    while (reader->count >= 0 && reader->count <= 56 && reader->rest.length) {
        uint64_t byte = *reader->rest.data;
        if (byte != 0xFF)
            reader->rest = bytes_after(reader->rest, 1);
        else if (!SKIP_LITERAL(&reader->rest, "\xFF\0"))
            return;
        reader->bits |= byte << (56 - reader->count);
        reader->count += 8;
    }
}

static int32_t take_bits(BitReader *reader, int count) {
    int32_t taken = (int32_t)(reader->bits >> 32 >> (32 - count));
    reader->bits <<= count;
    reader->count -= count;
    return taken;
}

// Its length is 0 if `bits` start with no code of up to `longest` bits.
static Code find_code(Bytes table, uint64_t bits, int longest) {
    uint64_t first = 0, symbols_before = 0;
    for (int length = 1; length <= longest; length++) {
        uint64_t place = (bits >> (64 - length)) - first, count = table.data[length - 1];
        if (place < count)
            return (Code){(uint8_t)length, table.data[LONGEST_CODE + symbols_before + place]};
        first = (first + count) << 1;
        symbols_before += count;
    }
    return (Code){0};
}

static bool read_difference(BitReader *reader, const Huffman *huffman, int32_t *difference) {
    if (reader->count < 2 * LONGEST_CODE)
        refill(reader);
    Code code = huffman->short_codes[reader->bits >> (64 - SHORT_CODE)];
    if (!code.length)
        code = find_code(huffman->table, reader->bits, LONGEST_CODE);
    if (!code.length || code.size > LARGEST_SIZE)
        return false;
    take_bits(reader, code.length);
    int32_t value = take_bits(reader, code.size), range = 1 << code.size;
    *difference = 2 * value < range ? value + 1 - range : value;
    return reader->count >= 0;
}

static int32_t predict(int predictor, int32_t left, int32_t above, int32_t corner) {
    switch (predictor) {
    case 1:
        return left;
    case 2:
        return above;
    case 3:
        return corner;
    case 4:
        return left + above - corner;
    case 5:
        return left + ((above - corner) >> 1);
    case 6:
        return above + ((left - corner) >> 1);
    default:
        return (left + above) >> 1;
    }
}

// A row that `starts` the scan or a restart interval has nothing above it.
static bool read_row(BitReader *reader, const JpegLosslessScan *scan, const Huffman *huffman,
                     const JpegHeader *header, bool starts, uint8_t *row) {
    ptrdiff_t step = header->component_count, pitch = step * header->size.width;
    int shift = scan->shift;
    for (ptrdiff_t at = 0; at < pitch; at += step)
        for (int i = 0; i < scan->component_count; i++) {
            uint8_t *sample = row + at + scan->components[i];
            int32_t value;
            if (!read_difference(reader, &huffman[i], &value))
                return false;
            if (starts || !at)
                value += (at ? sample[-step] : starts ? 128 : sample[-pitch]) >> shift;
            else
                value += predict(scan->predictor, sample[-step] >> shift, sample[-pitch] >> shift,
                                 sample[-pitch - step] >> shift);
            if (value < 0 || value > 255 >> shift)
                return false;
            *sample = (uint8_t)(value << shift);
        }
    return true;
}

static bool restart(BitReader *reader, size_t number) {
    while (MATCH_LITERAL(reader->rest, "\xFF\xFF"))
        reader->rest = bytes_after(reader->rest, 1);
    const char marker[] = {(char)0xFF, (char)(RST0 + number % 8)};
    *reader = (BitReader){.rest = reader->rest};
    return bytes_skip(&reader->rest, marker, sizeof marker);
}

static bool read_scan(const JpegHeader *header, const JpegLosslessScan *scan, void *samples) {
    Huffman huffman[JPEG_MAX_COMPONENTS];
    for (int i = 0; i < scan->component_count; i++) {
        huffman[i].table = scan->tables[i];
        for (uint64_t bits = 0; bits < 1 << SHORT_CODE; bits++)
            huffman[i].short_codes[bits] =
                find_code(scan->tables[i], bits << (64 - SHORT_CODE), SHORT_CODE);
    }
    size_t width = (size_t)header->size.width, height = (size_t)header->size.height;
    if (scan->restart_interval % width)
        return false;
    size_t interval = scan->restart_interval ? scan->restart_interval / width : height;
    BitReader reader = {.rest = scan->data};
    for (size_t y = 0; y < height; y++) {
        bool starts = y % interval == 0;
        uint8_t *row = (uint8_t *)samples + y * width * (size_t)header->component_count;
        if ((starts && y && !restart(&reader, y / interval - 1)) ||
            !read_row(&reader, scan, huffman, header, starts, row))
            return false;
    }
    return true;
}

bool jpeg_lossless_decode(const Image *image, const DecodeRequest *request, Error *error) {
    uint8_t *samples = image_buffer(image, request);
    if (!jpeg_visit_lossless_scans(&image->jpeg, image_file(image), read_scan, samples))
        return FAIL(error, "cannot decode lossless JPEG: it is truncated or damaged");
    int count = image->jpeg.component_count;
    SampleFormat format = {count == 1 ? COLOURS_GREY : COLOURS_RGB, .bits = 8, .samples = count};
    Raster raster = {samples, (size_t)image->size.width * (size_t)count, false};
    return rows_write_raster(raster, &format, image, request, error);
}
