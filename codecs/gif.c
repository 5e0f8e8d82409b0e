// The first frame of a GIF, on its canvas.
#include "base/util.h"
#include "codecs/rows.h"

enum { SCREEN_BYTES = 13, DESCRIPTOR_BYTES = 9 };
enum { EXTENSION = '!', FRAME = ',', TRAILER = ';', GRAPHIC_CONTROL = 0xF9 };
enum { HAS_PALETTE = 0x80, INTERLACED = 0x40, PALETTE_BITS = 7, HAS_CLEAR_INDEX = 1 };
enum { NO_INDEX = -1, MAX_CODE_BITS = 12, MAX_CODES = 1 << MAX_CODE_BITS };

// Strings are copied this many bytes at a time, and the last may start at the last pixel.
enum { COPY_BYTES = 16, INDEX_SLACK = MAX_CODES + COPY_BYTES, CODE_SLACK = sizeof(uint32_t) };

typedef struct {
    Size screen;
    Rect frame;
    Bytes palette, blocks;
    int clear_index, root_bits;
    bool interlaced;
} Gif;

typedef struct {
    const uint8_t *start;
    size_t length;
} String;

static bool take(Bytes *rest, size_t count, const uint8_t **taken) {
    if (count > rest->length)
        return false;
    *taken = rest->data;
    *rest = bytes_after(*rest, count);
    return true;
}

static bool take_palette(Gif *gif, Bytes *rest, uint8_t flags) {
    if (!(flags & HAS_PALETTE))
        return true;
    gif->palette.length = (size_t)6 << (flags & PALETTE_BITS);
    return take(rest, gif->palette.length, &gif->palette.data);
}

// Moves past a series of blocks, and returns the bytes in them. They are copied to `out`, if given.
static size_t join_blocks(Bytes *rest, uint8_t *out) {
    size_t total = 0;
    for (const uint8_t *length; take(rest, 1, &length) && *length;) {
        size_t count = MIN(*length, rest->length);
        if (out)
            memcpy(out + total, rest->data, count);
        *rest = bytes_after(*rest, count);
        total += count;
    }
    return total;
}

static int32_t read_word(const uint8_t *data) {
    return (int32_t)read_little_endian(data, 2);
}

static bool read_frame(Gif *gif, Bytes rest) {
    const uint8_t *fields, *root_bits;
    if (!take(&rest, DESCRIPTOR_BYTES, &fields) || !take_palette(gif, &rest, fields[8]) ||
        !take(&rest, 1, &root_bits))
        return false;
    gif->frame = (Rect){read_word(fields), read_word(fields + 2), read_word(fields + 4),
                        read_word(fields + 6)};
    gif->interlaced = fields[8] & INTERLACED;
    gif->root_bits = *root_bits;
    gif->blocks = rest;
    return true;
}

static bool parse(Gif *gif, const Image *image, Error *error) {
    *gif = (Gif){.clear_index = NO_INDEX};
    Bytes rest = image_file(image);
    const uint8_t *screen, *mark, *label;
    if (!take(&rest, SCREEN_BYTES, &screen) || !take_palette(gif, &rest, screen[10]))
        return FAIL_CUT_HEADER(error, image);
    gif->screen = (Size){read_word(screen + 6), read_word(screen + 8)};
    while (take(&rest, 1, &mark) && *mark != FRAME) { // stray bytes are passed over, as in Pillow
        if (*mark == TRAILER)
            return FAIL(error, "damaged GIF: it holds no picture");
        if (*mark != EXTENSION || !take(&rest, 1, &label))
            continue;
        if (*label == GRAPHIC_CONTROL && rest.length > 4 && rest.data[0] >= 4 &&
            rest.data[1] & HAS_CLEAR_INDEX)
            gif->clear_index = rest.data[4];
        join_blocks(&rest, NULL);
    }
    if (!read_frame(gif, rest))
        return FAIL_CUT_HEADER(error, image);
    if (!rect_area(gif->frame) || gif->root_bits < 2 || gif->root_bits > 8)
        return FAIL(error, "damaged GIF: bad frame header");
    return true;
}

static bool read_header(Image *image, Error *error) {
    Gif gif;
    if (!parse(&gif, image, error))
        return false;
    // As in Pillow, the canvas grows to hold the frame.
    image->size = (Size){MAX(gif.screen.width, gif.frame.x + gif.frame.width),
                         MAX(gif.screen.height, gif.frame.y + gif.frame.height)};
    image->has_indices = true;
    image->has_alpha = gif.clear_index != NO_INDEX;
    image->buffer_bytes = (size_t)image->size.width + rect_area(gif.frame) + INDEX_SLACK +
                          join_blocks(&gif.blocks, NULL) + CODE_SLACK;
    image->decoder_bytes = (MAX_CODES + 1) * sizeof(String);
    return true;
}

// Wrong in its last byte if that is the first one written here.
static void copy_string(uint8_t *out, String string) {
    for (size_t at = 0; at < string.length; at += COPY_BYTES)
        memmove(out + at, string.start + at, COPY_BYTES);
}

typedef enum { LZW_DONE, LZW_RAN_OUT, LZW_BAD_CODE } LzwResult;

// Every string has been written before, so the table points into the output.
static LzwResult expand_lzw(Bytes codes, int root_bits, uint8_t *out, const uint8_t *end) {
    uint8_t roots[PALETTE_SIZE + COPY_BYTES] = {0};
    String table[MAX_CODES + 1];
    uint32_t clear = 1U << root_bits, stop = clear + 1;
    for (uint32_t code = 0; code < clear; code++) {
        roots[code] = (uint8_t)code;
        table[code] = (String){roots + code, 1};
    }
    // Each code adds an entry whose last byte is the first that the next code will write.
    uint32_t newest = stop, bits = (uint32_t)root_bits + 1;
    for (size_t at = 0; out < end;) {
        if (at + bits > 8 * codes.length)
            return LZW_RAN_OUT;
        uint32_t code;
        memcpy(&code, codes.data + at / 8, sizeof code);
        code = code >> at % 8 & ((1U << bits) - 1);
        at += bits;
        if (code == clear) {
            newest = stop;
            bits = (uint32_t)root_bits + 1;
            continue;
        }
        if (code == stop || code > newest)
            return LZW_BAD_CODE;
        String string = table[code];
        copy_string(out, string);
        if (code == newest)
            out[string.length - 1] = *out;
        newest += newest < MAX_CODES;
        table[newest] = (String){out, string.length + 1};
        bits += newest == 1U << bits && bits < MAX_CODE_BITS;
        out += string.length;
    }
    return LZW_DONE;
}

// Interlacing stores every 8th row, the 4ths between them, the 2nds between those, then the rest.
static size_t stored_row(const Gif *gif, size_t y) {
    if (!gif->interlaced)
        return y;
    if (y % 8 == 0)
        return y / 8;
    size_t spacing = y % 4 == 0 ? 8 : y % 2 == 0 ? 4 : 2;
    return divide_up((size_t)gif->frame.height, spacing) + y / spacing;
}

// Without a palette, the indices are grey levels.
static SampleFormat format_of(const Gif *gif) {
    SampleFormat format = {COLOURS_PALETTE, .bits = 8, .samples = 1};
    for (uint32_t i = 0; i < PALETTE_SIZE; i++) {
        size_t at = 3 * (size_t)i;
        Pixel colour = !gif->palette.length       ? pixel_of(i, i, i)
                       : at < gif->palette.length ? read_little_endian(gif->palette.data + at, 3)
                                                  : 0;
        format.palette[i] = (int)i == gif->clear_index ? colour : colour | OPAQUE;
    }
    return format;
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Gif gif;
    if (!parse(&gif, image, error))
        return false;
    Rect frame = gif.frame;
    uint8_t *row = image_buffer(image, request), *indices = row + image->size.width;
    uint8_t *end = indices + rect_area(frame), *joined = end + INDEX_SLACK;
    Bytes codes = {joined, join_blocks(&gif.blocks, joined)};
    LzwResult result = expand_lzw(codes, gif.root_bits, indices, end);
    if (result == LZW_RAN_OUT && !gif.blocks.length)
        return FAIL_CUT_PIXELS(error, image);
    if (result != LZW_DONE)
        return FAIL(error, "damaged GIF: its codes do not fill the picture");

    SampleFormat format = format_of(&gif);
    RowWriter writer;
    rows_start(&writer, image, request, &format);
    for (int32_t y = writer.needed.y; y < writer.needed.y + writer.needed.height; y++) {
        memset(row, MAX(gif.clear_index, 0), (size_t)image->size.width);
        if (y >= frame.y && y < frame.y + frame.height)
            memcpy(row + frame.x,
                   indices + stored_row(&gif, (size_t)(y - frame.y)) * (size_t)frame.width,
                   (size_t)frame.width);
        rows_put(&writer, row, y);
    }
    return rows_finish(&writer, error);
}

static bool recognises(Bytes file) {
    return MATCH_LITERAL(file, "GIF87a") || MATCH_LITERAL(file, "GIF89a");
}

const Codec GIF_CODEC = {"GIF", recognises, read_header, decode};
