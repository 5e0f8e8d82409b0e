#include "codecs/samples.h"

#include "base/util.h"
#include "codecs/bytes.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

const SampleFormat RGBA_SAMPLES = {COLOURS_RGB, .bits = 8, .samples = 4, .alpha = ALPHA_STRAIGHT};

SampleFormat samples_bgr(uint32_t pixel_bits) {
    if (pixel_bits <= 16)
        return (SampleFormat){COLOURS_MASKED, .bits = 16, .masks = {0x7C00, 0x3E0, 0x1F}};
    return (SampleFormat){COLOURS_BGR, .bits = 8, .samples = (int)pixel_bits / 8};
}

void samples_prepare(SampleFormat *format, bool indices) {
    bool grey = format->colours == COLOURS_GREY;
    if (!grey && !indices)
        return;
    uint32_t largest = (1U << MIN(format->bits, 8)) - 1;
    // As indices, Pillow scales 2- and 4-bit grey, but not 1-bit.
    uint32_t scale = !grey || (indices && format->bits == 1) ? 1 : 255 / largest;
    for (uint32_t value = 0; value <= largest; value++) {
        uint32_t level = (format->zero_is_white ? largest - value : value) * scale;
        format->palette[value] = pixel_of(level, level, level) | OPAQUE;
    }
}

uint32_t samples_value(const SampleFormat *format, const uint8_t *row, size_t x) {
    return read_integer(row + 2 * x * (size_t)format->samples, 2, !format->little_endian);
}

// One channel's most significant bytes.
typedef struct {
    const uint8_t *first;
    size_t step;
} Channel;

static Channel channel_of(const SampleFormat *format, const uint8_t *row, size_t first,
                          size_t channel) {
    size_t width = (size_t)format->bits / 8, step = width * (size_t)format->samples;
    size_t spacing = format->plane_bytes ? format->plane_bytes : width;
    size_t high_byte = format->little_endian ? width - 1 : 0;
    return (Channel){row + first * step + channel * spacing + high_byte, step};
}

static void look_up(const SampleFormat *format, const uint8_t *row, size_t first, size_t count,
                    Pixel *restrict out) {
    size_t bits = (size_t)format->bits;
    if (bits < 8) {
        for (size_t x = 0, at = first * bits; x < count; x++, at += bits)
            out[x] = format->palette[row[at / 8] >> (8 - bits - at % 8) & ((1U << bits) - 1)];
    } else {
        Channel values = channel_of(format, row, first, 0);
        UNROLLED
        for (size_t x = 0; x < count; x++)
            out[x] = format->palette[values.first[x * values.step]];
    }
}

#ifdef __x86_64__
// Eight at a time, from 28 bytes. Returns how many pixels that served.
__attribute__((target("avx2"))) static size_t spread_triples(const uint8_t *in, size_t count,
                                                             Pixel *out) {
    __m256i places = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12));
    size_t x = 0;
    for (; x + 10 <= count; x += 8, in += 24) {
        __m256i bytes = _mm256_loadu2_m128i((const __m128i *)(in + 12), (const __m128i *)in);
        _mm256_storeu_si256((__m256i *)(out + x), _mm256_shuffle_epi8(bytes, places));
    }
    return x;
}
#endif

// Interleaved bytes are read a word at a time. Returns how many pixels that served.
static size_t gather_words(const SampleFormat *format, Channel bytes, size_t count,
                           Pixel *restrict out) {
    if (format->bits != 8 || format->plane_bytes)
        return 0;
    count -= bytes.step < sizeof(Pixel); // the last word would reach past the row
    if (bytes.step == sizeof(Pixel)) {
        memcpy(out, bytes.first, count * sizeof(Pixel));
    } else {
        size_t done = 0;
#ifdef __x86_64__
        if (bytes.step == 3 && !format->portable && __builtin_cpu_supports("avx2"))
            done = spread_triples(bytes.first, count, out);
#endif
        UNROLLED
        for (size_t x = done; x < count; x++)
            memcpy(&out[x], bytes.first + x * bytes.step, sizeof(Pixel));
    }
    return count;
}

static void gather_top_byte(Channel values, size_t from, size_t count, Pixel *restrict out) {
    for (size_t x = from; x < count; x++)
        out[x] = (out[x] & ~OPAQUE) | (Pixel)values.first[x * values.step] << 24;
}

static void gather(const SampleFormat *format, const uint8_t *row, size_t first, size_t count,
                   Pixel *restrict out) {
    Channel a = channel_of(format, row, first, 0), b = channel_of(format, row, first, 1),
            c = channel_of(format, row, first, 2);
    size_t done = gather_words(format, a, count, out);
    for (size_t x = done; x < count; x++)
        out[x] = pixel_of(a.first[x * a.step], b.first[x * a.step], c.first[x * a.step]);
    if (format->alpha || format->colours == COLOURS_CMYK)
        gather_top_byte(channel_of(format, row, first, 3), done, count, out);
}

static void swap_red_and_blue(Pixel *pixels, size_t count) {
    for (size_t x = 0; x < count; x++)
        pixels[x] = (pixels[x] & 0xFF00FF00) | (pixels[x] & 255) << 16 | (pixels[x] >> 16 & 255);
}

// Each field becomes `value * 255 / largest`, rounded down. Fields of over 8 bits are cut first.
static void unmask(const SampleFormat *format, const uint8_t *row, size_t first, size_t count,
                   Pixel *restrict out) {
    size_t width = (size_t)format->bits / 8;
    uint32_t shifts[4] = {0}, largest[4] = {0}, factors[4] = {0};
    for (int c = 0; c < 4 && format->masks[c]; c++) {
        uint32_t mask = format->masks[c];
        shifts[c] = (uint32_t)MAX(__builtin_ctz(mask), 24 - __builtin_clz(mask));
        largest[c] = mask >> shifts[c];
        factors[c] = (uint32_t)divide_up(255 << 16, largest[c]);
    }
    row += first * width;
    for (size_t x = 0; x < count; x++)
        out[x] =
            width == 2 ? read_little_endian(row + 2 * x, 2) : read_little_endian(row + 4 * x, 4);
    for (size_t x = 0; x < count; x++) {
        Pixel pixel = 0;
        for (int c = 0; c < 4; c++)
            pixel |= (out[x] >> shifts[c] & largest[c]) * factors[c] >> 16 << 8 * c;
        out[x] = pixel;
    }
}

static void unpremultiply(Pixel *pixels, size_t count) {
    for (size_t x = 0; x < count; x++) {
        uint32_t alpha = pixels[x] >> 24, rgb[3] = {0};
        if (alpha == 255)
            continue;
        for (int c = 0; c < 3 && alpha; c++)
            rgb[c] = MIN((uint32_t)pixel_channel(pixels[x], c) * 255 / alpha, 255);
        pixels[x] = pixel_of(rgb[0], rgb[1], rgb[2]) | alpha << 24;
    }
}

void samples_convert_cmyk(Pixel *pixels, size_t count, bool inverted) {
    for (size_t x = 0; x < count; x++) {
        Pixel inks = inverted ? ~pixels[x] : pixels[x];
        uint32_t white = ~inks >> 24, rgb[3];
        for (int c = 0; c < 3; c++)
            rgb[c] = white - ((uint32_t)pixel_channel(inks, c) * white + 127) / 255;
        pixels[x] = pixel_of(rgb[0], rgb[1], rgb[2]);
    }
}

void samples_convert(const SampleFormat *format, const uint8_t *row, size_t first, size_t count,
                     Pixel *out) {
    switch (format->colours) {
    case COLOURS_GREY:
    case COLOURS_PALETTE:
        look_up(format, row, first, count, out);
        if (format->alpha)
            gather_top_byte(channel_of(format, row, first, 1), 0, count, out);
        break;
    case COLOURS_RGB:
        gather(format, row, first, count, out);
        break;
    case COLOURS_BGR:
        gather(format, row, first, count, out);
        swap_red_and_blue(out, count);
        break;
    case COLOURS_CMYK:
        gather(format, row, first, count, out);
        samples_convert_cmyk(out, count, false);
        break;
    case COLOURS_MASKED:
        unmask(format, row, first, count, out);
        break;
    }
    if (format->alpha == ALPHA_PREMULTIPLIED)
        unpremultiply(out, count);
}
