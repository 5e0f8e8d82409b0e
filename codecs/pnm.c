// PBM, PGM and PPM, binary and plain.
#include "base/util.h"
#include "codecs/rows.h"

#include <ctype.h>
#include <math.h>

enum { LARGEST_NUMBER = 99999999 };

typedef struct {
    bool is_plain, is_bitmap;
    uint32_t width, height, largest, channels;
    Bytes samples;
} Pnm;

static void skip_blanks(Bytes *text) {
    for (bool in_comment = false; text->length; *text = bytes_after(*text, 1)) {
        uint8_t letter = *text->data;
        in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
        if (!in_comment && !isspace(letter))
            return;
    }
}

// The digits of a plain bitmap need nothing between them.
static bool read_number(Bytes *text, bool one_digit, uint32_t *number) {
    skip_blanks(text);
    size_t digits = 0, most = one_digit ? MIN(text->length, 1) : text->length;
    for (*number = 0; digits < most && isdigit(text->data[digits]); digits++)
        *number = MIN(*number * 10 + text->data[digits] - '0', LARGEST_NUMBER);
    *text = bytes_after(*text, digits);
    return digits;
}

static bool parse(Pnm *pnm, const Image *image, Error *error) {
    uint8_t kind = image->bytes[1];
    if (kind == '7')
        return FAIL(error, "PAM is not supported");
    if (!isdigit(kind))
        return FAIL(error, "floating-point PNM (PFM) is not supported");
    *pnm = (Pnm){.is_plain = kind <= '3',
                 .is_bitmap = kind == '1' || kind == '4',
                 .largest = 1,
                 .channels = kind == '3' || kind == '6' ? 3 : 1};
    Bytes rest = bytes_after(image_file(image), 2);
    bool read = read_number(&rest, false, &pnm->width) && read_number(&rest, false, &pnm->height) &&
                (pnm->is_bitmap || read_number(&rest, false, &pnm->largest));
    if (!rest.length)
        return FAIL_CUT_HEADER(error, image);
    if (!read || !pnm->largest || pnm->largest > UINT16_MAX ||
        !(pnm->is_plain || isspace(*rest.data)))
        return FAIL(error, "damaged PNM: bad header");
    pnm->samples = bytes_after(rest, !pnm->is_plain);
    return true;
}

static size_t stored_bits(const Pnm *pnm) {
    return pnm->is_bitmap ? 1 : pnm->largest > 255 ? 16 : 8;
}

static size_t stored_pitch(const Pnm *pnm) {
    return divide_up((size_t)pnm->width * pnm->channels * stored_bits(pnm), 8);
}

// Pillow stretches samples to 8 bits, or deep grey ones to 16.
static SampleFormat format_of(const Pnm *pnm) {
    if (pnm->channels == 3)
        return (SampleFormat){COLOURS_RGB, .bits = 8, .samples = 3};
    return (SampleFormat){COLOURS_GREY, .bits = (int)stored_bits(pnm), .samples = 1,
                          .zero_is_white = pnm->is_bitmap};
}

static bool read_header(Image *image, Error *error) {
    Pnm pnm;
    if (!parse(&pnm, image, error) || !image_set_size(image, pnm.width, pnm.height, error))
        return false;
    image->has_16_bits = pnm.largest > 255;
    image->has_indices = pnm.channels == 1;
    image->buffer_bytes = stored_pitch(&pnm);
    return stored_pitch(&pnm) * pnm.height <= pnm.samples.length || FAIL_CUT_PIXELS(error, image);
}

static bool read_sample(Pnm *pnm, uint32_t *value) {
    if (pnm->is_plain)
        return read_number(&pnm->samples, pnm->is_bitmap, value) && *value <= pnm->largest;
    size_t width = stored_bits(pnm) / 8;
    *value = MIN(read_big_endian(pnm->samples.data, (int)width), pnm->largest);
    pnm->samples = bytes_after(pnm->samples, width);
    return true;
}

// Writes the next row as a binary file of full range would hold it.
static bool stretch_row(Pnm *pnm, int bits, uint8_t *row) {
    double full = (1 << bits) - 1;
    for (size_t i = 0; i < (size_t)pnm->width * pnm->channels; i++) {
        uint32_t value;
        if (!read_sample(pnm, &value))
            return false;
        value = (uint32_t)lrint((double)value / pnm->largest * full);
        if (bits == 1) {
            row[i / 8] = (uint8_t)((i % 8 ? row[i / 8] : 0) | value << (7 - i % 8));
        } else if (bits == 8) {
            row[i] = (uint8_t)value;
        } else {
            row[2 * i] = (uint8_t)(value >> 8);
            row[2 * i + 1] = (uint8_t)value;
        }
    }
    return true;
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Pnm pnm;
    if (!parse(&pnm, image, error))
        return false;
    SampleFormat format = format_of(&pnm);
    if (!pnm.is_plain && pnm.largest == (1U << format.bits) - 1)
        return rows_write_raster((Raster){pnm.samples.data, stored_pitch(&pnm), false}, &format,
                                 image, request, error);
    RowWriter writer;
    rows_start(&writer, image, request, &format);
    uint8_t *row = image_buffer(image, request);
    for (int32_t y = 0; y < image->size.height; y++) {
        if (!stretch_row(&pnm, format.bits, row))
            return pnm.samples.length ? FAIL(error, "damaged PNM: a bad sample in row %d", y)
                                      : FAIL_CUT_PIXELS(error, image);
        rows_put(&writer, row, y);
    }
    return rows_finish(&writer, error);
}

// Text may start with "P1" too, so a number, or a keyword of PAM, must follow.
static bool recognises(Bytes file) {
    if (!MATCH_LITERAL(file, "P??") || !file.data[1] || !strchr("1234567fF", file.data[1]) ||
        !isspace(file.data[2]))
        return false;
    Bytes rest = bytes_after(file, 2);
    skip_blanks(&rest);
    return !rest.length || isdigit(*rest.data) || (file.data[1] == '7' && isupper(*rest.data));
}

const Codec PNM_CODEC = {"PNM", recognises, read_header, decode};
