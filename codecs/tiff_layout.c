#include "codecs/tiff_layout.h"

#include "base/util.h"
#include "codecs/image.h"

// A band may take this much, however small the picture, and this much for each of its pixels.
enum { ANY_BAND_BYTES = 64 << 20, BAND_BYTES_PER_PIXEL = 32 };

static uint16_t short_tag(TIFF *tiff, uint32_t tag, uint16_t value) {
    libtiff.TIFFGetField(tiff, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *tiff, uint32_t tag, uint32_t value) {
    libtiff.TIFFGetField(tiff, tag, &value);
    return value;
}

static bool check_numbers(TIFF *tiff, uint16_t compression, Error *error) {
    uint16_t kind = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (kind == SAMPLEFORMAT_IEEEFP || kind == SAMPLEFORMAT_COMPLEXIEEEFP)
        return FAIL(error, "floating-point TIFF is not supported");
    if (kind != SAMPLEFORMAT_UINT && kind != SAMPLEFORMAT_VOID)
        return FAIL(error, "TIFF with signed samples is not supported");
    if (!libtiff.TIFFIsCODECConfigured(compression))
        return FAIL(error, "TIFF with compression %u is not supported", compression);
    return true;
}

static bool read_colours(TiffLayout *layout, TIFF *tiff, bool planar, Error *error) {
    SampleFormat *format = &layout->format;
    uint16_t photometric = short_tag(
        tiff, TIFFTAG_PHOTOMETRIC, format->samples < 3 ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_RGB);
    switch (photometric) {
    case PHOTOMETRIC_MINISWHITE:
    case PHOTOMETRIC_MINISBLACK:
        format->colours = COLOURS_GREY;
        format->zero_is_white = photometric == PHOTOMETRIC_MINISWHITE;
        return true;
    case PHOTOMETRIC_PALETTE:
        format->colours = COLOURS_PALETTE;
        return true;
    case PHOTOMETRIC_RGB:
        format->colours = COLOURS_RGB;
        return true;
    case PHOTOMETRIC_SEPARATED:
        format->colours = COLOURS_CMYK;
        return true;
    case PHOTOMETRIC_YCBCR:
        format->colours = format->samples == 1 ? COLOURS_GREY : COLOURS_RGB;
        if (format->samples > 1 && layout->compression == COMPRESSION_JPEG && !planar)
            libtiff.TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
        else
            layout->converted = format->samples > 1;
        return true;
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return FAIL(error, "Lab TIFF is not supported");
    default:
        return FAIL(error, "TIFF with photometric interpretation %u is not supported", photometric);
    }
}

static Alpha read_alpha(const TiffFile *file, const SampleFormat *format) {
    if (file->undeclared_extras) // Pillow's guess
        return format->colours == COLOURS_RGB && format->samples == 4 ? ALPHA_STRAIGHT : ALPHA_NONE;
    uint16_t count = 0, *kinds = NULL;
    if (!libtiff.TIFFGetField(file->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds) || !count)
        return ALPHA_NONE;
    return *kinds == EXTRASAMPLE_ASSOCALPHA   ? ALPHA_PREMULTIPLIED
           : *kinds == EXTRASAMPLE_UNASSALPHA ? ALPHA_STRAIGHT
                                              : ALPHA_NONE;
}

static bool read_palette(SampleFormat *format, TIFF *tiff, Error *error) {
    uint16_t *red, *green, *blue;
    if (!libtiff.TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue))
        return FAIL(error, "damaged TIFF: its palette is missing");
    for (int i = 0; i < 1 << format->bits; i++)
        format->palette[i] = pixel_of(red[i] >> 8, green[i] >> 8, blue[i] >> 8);
    return true;
}

static bool has_usable_bits(const SampleFormat *format) {
    int bits = format->bits;
    bool alone = format->samples == 1 && format->colours <= COLOURS_PALETTE && !format->alpha;
    if (bits > 8 && format->colours == COLOURS_PALETTE)
        return false;
    return bits == 8 || bits == 16 || (alone && (bits == 1 || bits == 2 || bits == 4));
}

static bool read_format(TiffLayout *layout, const TiffFile *file, Error *error) {
    TIFF *tiff = file->tiff;
    SampleFormat *format = &layout->format;
    int samples = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    *format = (SampleFormat){.bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1),
                             .samples = samples,
                             .little_endian = true}; // libtiff gives the host's order
    bool planar = short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (!read_colours(layout, tiff, planar, error))
        return false;
    format->alpha = read_alpha(file, format);
    int used = (format->colours == COLOURS_CMYK  ? 4
                : format->colours == COLOURS_RGB ? 3
                                                 : 1) +
               (format->alpha != ALPHA_NONE);
    if (used > 4)
        return FAIL(error, "CMYK TIFF with alpha is not supported");
    if (used > samples)
        return FAIL(error, "damaged TIFF: %d samples are too few for its colours", samples);
    layout->planes = planar && !layout->converted ? (size_t)used : 1;
    format->samples = planar ? 1 : samples;
    if (!has_usable_bits(format))
        return FAIL(error, "%d-bit TIFF of this kind is not supported", format->bits);
    if (layout->converted)
        *format = (SampleFormat){COLOURS_RGB, .bits = 8, .samples = sizeof(Pixel)};
    return format->colours != COLOURS_PALETTE || read_palette(format, tiff, error);
}

static bool read_blocks(TiffLayout *layout, TIFF *tiff, Error *error) {
    Size size = layout->size;
    uint32_t width = (uint32_t)size.width, height = (uint32_t)size.height;
    layout->is_tiled = libtiff.TIFFIsTiled(tiff);
    if (layout->is_tiled) {
        width = long_tag(tiff, TIFFTAG_TILEWIDTH, 0);
        height = long_tag(tiff, TIFFTAG_TILELENGTH, 0);
    } else {
        height = MIN(height, long_tag(tiff, TIFFTAG_ROWSPERSTRIP, height));
    }
    if (!width || !height || width > IMAGE_MAX_SIDE || height > IMAGE_MAX_SIDE)
        return FAIL(error, "damaged TIFF: tiles or strips of %ux%u pixels", width, height);
    if (layout->converted)
        width = (uint32_t)size.width;
    layout->block = (Size){(int32_t)width, (int32_t)height};
    size_t blocks_across = divide_up((size_t)size.width, width);
    SampleFormat *format = &layout->format;
    layout->block_pitch =
        divide_up((size_t)width * (size_t)format->samples * (size_t)format->bits, 8);
    layout->block_bytes = layout->block_pitch * height;
    layout->band_bytes = layout->block_bytes * blocks_across * layout->planes;
    format->plane_bytes = layout->planes > 1 ? layout->block_bytes : 0;
    if (layout->band_bytes > ANY_BAND_BYTES + BAND_BYTES_PER_PIXEL * rect_area(rect_of(size)))
        return FAIL(error,
                    "TIFF of %dx%d pixels whose tiles or strips need %zu MiB is not supported",
                    size.width, size.height, layout->band_bytes / MIB);
    tmsize_t pitch =
        layout->is_tiled ? libtiff.TIFFTileRowSize(tiff) : libtiff.TIFFScanlineSize(tiff);
    if (!layout->converted && (size_t)pitch != layout->block_pitch)
        return FAIL(error, "damaged TIFF: its tags disagree on the length of a row");
    return true;
}

bool tiff_layout_read(TiffLayout *layout, const TiffFile *file, Size size, Error *error) {
    *layout = (TiffLayout){
        .size = size, .compression = short_tag(file->tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE)};
    if (long_tag(file->tiff, TIFFTAG_TILEDEPTH, 1) != 1)
        return FAIL(error, "TIFF with three-dimensional tiles is not supported");
    return check_numbers(file->tiff, layout->compression, error) &&
           read_format(layout, file, error) && read_blocks(layout, file->tiff, error);
}
