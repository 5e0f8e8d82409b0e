// TGA. Uncompressed rows are converted where they lie in the file.
#include "base/util.h"
#include "codecs/rows.h"

enum { HEADER_BYTES = 18, FOOTER_BYTES = 26, ALPHA_KIND_IN_EXTENSION = 494 };
enum { MAPPED = 1, TRUE_COLOUR = 2, GREY = 3, WITH_RUNS = 8 };
enum { ALPHA_BITS = 0x0F, RIGHT_TO_LEFT = 0x10, TOP_DOWN = 0x20, INTERLEAVED = 0xC0 };
enum { EXIF_MIRRORED = 2, REPEATS = 0x80 };

typedef struct {
    uint32_t has_map, kind, map_first, map_count, map_bits, width, height, bits, flags;
    bool has_runs;
    size_t map_at, pixels_at, pitch;
} Tga;

static Tga parse(const uint8_t *header) {
    Tga tga = {.map_at = HEADER_BYTES + (size_t)header[0],
               .has_map = header[1],
               .kind = header[2] & ~WITH_RUNS,
               .has_runs = header[2] & WITH_RUNS,
               .map_first = read_little_endian(header + 3, 2),
               .map_count = header[1] ? read_little_endian(header + 5, 2) : 0,
               .map_bits = header[7],
               .width = read_little_endian(header + 12, 2),
               .height = read_little_endian(header + 14, 2),
               .bits = header[16],
               .flags = header[17]};
    tga.pixels_at = tga.map_at + tga.map_count * divide_up(tga.map_bits, 8);
    tga.pitch = divide_up((size_t)tga.width * (tga.bits == 15 ? 16 : tga.bits), 8);
    return tga;
}

static bool is_colour_depth(uint32_t bits) {
    return bits == 15 || bits == 16 || bits == 24 || bits == 32;
}

// There is no signature, so every field must make sense.
static bool recognises(Bytes file) {
    if (file.length < HEADER_BYTES)
        return false;
    Tga tga = parse(file.data);
    bool depth_fits = tga.kind == MAPPED ? tga.bits == 8 && tga.map_count
                      : tga.kind == GREY ? tga.bits == 1 || tga.bits == 8 || tga.bits == 16
                                         : tga.kind == TRUE_COLOUR && is_colour_depth(tga.bits);
    bool map_fits =
        tga.has_map <= 1 && (is_colour_depth(tga.map_bits) || !(tga.has_map || tga.map_bits));
    return depth_fits && map_fits && tga.width && tga.height && !(tga.flags & INTERLEAVED) &&
           (tga.flags & ALPHA_BITS) <= 8;
}

// Version 2 can say that the fourth byte of a pixel means nothing.
static bool disowns_alpha(Bytes file) {
    if (file.length < FOOTER_BYTES)
        return false;
    Bytes footer = bytes_after(file, file.length - FOOTER_BYTES);
    size_t extension = read_little_endian(footer.data, 4), at = extension + ALPHA_KIND_IN_EXTENSION;
    return MATCH_LITERAL(footer, "????????TRUEVISION-XFILE.\0") && extension && at < file.length &&
           !file.data[at];
}

// Writers disagree on what the spare bit of 16 means, so it is ignored.
static SampleFormat colour_format(uint32_t bits) {
    SampleFormat format = samples_bgr(bits);
    format.alpha = bits == 32 ? ALPHA_STRAIGHT : ALPHA_NONE;
    return format;
}

static SampleFormat format_of(const Tga *tga, const Image *image) {
    if (tga->kind == TRUE_COLOUR)
        return colour_format(tga->bits);
    if (tga->kind == GREY && tga->bits == 16)
        return (SampleFormat){COLOURS_GREY, .bits = 8, .samples = 2, .alpha = ALPHA_STRAIGHT};
    if (tga->kind == GREY)
        return (SampleFormat){COLOURS_GREY, .bits = (int)tga->bits, .samples = 1};
    SampleFormat format = {COLOURS_PALETTE, .bits = 8, .samples = 1};
    SampleFormat entries = colour_format(tga->map_bits);
    for (size_t i = 0; i < PALETTE_SIZE; i++)
        format.palette[i] = OPAQUE;
    if (tga->map_first < PALETTE_SIZE)
        samples_convert(&entries, image->bytes + tga->map_at, 0,
                        MIN(tga->map_count, PALETTE_SIZE - tga->map_first),
                        format.palette + tga->map_first);
    return format;
}

static bool read_header(Image *image, Error *error) {
    Tga tga = parse(image->bytes);
    if (tga.has_runs && tga.bits == 1)
        return FAIL(error, "compressed 1-bit TGA is not supported");
    size_t raster_bytes = tga.pitch * tga.height;
    if (tga.pixels_at + (tga.has_runs ? 0 : raster_bytes) > image->length)
        return FAIL_CUT_PIXELS(error, image);
    image->buffer_bytes = tga.has_runs ? raster_bytes : 0;
    image->has_indices = tga.bits <= 8;
    image->has_alpha = tga.kind == MAPPED ? tga.map_bits == 32
                       : tga.kind == GREY ? tga.bits == 16
                                          : tga.bits == 32 && !disowns_alpha(image_file(image));
    image->always_turned = true;
    if (tga.flags & RIGHT_TO_LEFT)
        image->orientation = EXIF_MIRRORED;
    return image_set_size(image, tga.width, tga.height, error);
}

// Runs may cross from one row to the next.
ALWAYS_INLINE bool expand_runs_of(size_t pixel_bytes, Bytes runs, uint8_t *out, size_t wanted) {
    while (wanted) {
        if (!runs.length)
            return false;
        bool repeats = *runs.data & REPEATS;
        size_t made = MIN(((size_t)*runs.data % REPEATS + 1) * pixel_bytes, wanted);
        size_t length = 1 + (repeats ? pixel_bytes : made);
        if (length > runs.length)
            return false;
        if (repeats)
            for (size_t at = 0; at < made; at += pixel_bytes)
                memcpy(out + at, runs.data + 1, pixel_bytes);
        else
            memcpy(out, runs.data + 1, made);
        runs = bytes_after(runs, length);
        out += made;
        wanted -= made;
    }
    return true;
}

static bool expand_runs(uint32_t bits, Bytes runs, uint8_t *out, size_t wanted) {
    return bits == 8    ? expand_runs_of(1, runs, out, wanted)
           : bits <= 16 ? expand_runs_of(2, runs, out, wanted)
           : bits == 24 ? expand_runs_of(3, runs, out, wanted)
                        : expand_runs_of(4, runs, out, wanted);
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    Tga tga = parse(image->bytes);
    Bytes stored = bytes_after(image_file(image), tga.pixels_at);
    Raster raster = {stored.data, tga.pitch, !(tga.flags & TOP_DOWN)};
    if (tga.has_runs) {
        uint8_t *expanded = image_buffer(image, request);
        if (!expand_runs(tga.bits, stored, expanded, image->buffer_bytes))
            return FAIL_CUT_PIXELS(error, image);
        raster.start = expanded;
    }
    SampleFormat format = format_of(&tga, image);
    return rows_write_raster(raster, &format, image, request, error);
}

const Codec TGA_CODEC = {"TGA", recognises, read_header, decode};
