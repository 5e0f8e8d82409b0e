// JPEG on the host, through libjpeg-turbo, which alone judges whether a lossy file is bad.
#include "base/util.h"
#include "codecs/image.h"
#include "codecs/jpeg_entropy.h"
#include "codecs/jpeg_lossless.h"
#include "codecs/jpeg_scan.h"
#include "codecs/jpeg_vector.h"
#include "codecs/orientation.h"
#include "codecs/samples.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include <jerror.h>
#include <jpegint.h>

enum { MAX_SCANS = 500 };

// For fewer bytes, building the fast Huffman stage's tables takes longer than they save.
enum { SHORTEST_FAST_SCAN = 3000 };

// jpeg_crop_scanline treats its cut as the picture's edge when it upsamples chroma, and switches
// method for very narrow cuts. This many extra columns keep both away from the region.
enum { CHROMA_MARGIN = 6 };

typedef struct {
    struct jpeg_decompress_struct jpeg; // first, so that callbacks can find the rest
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    bool ran_out;         // the file ended with no end marker
    JpegEntropy *entropy; // NULL while libjpeg's own Huffman stage is in use
    Error *error;
} Decoder;

// Of the whole picture, in which subsampled components take less.
static size_t coefficient_bytes(const JpegHeader *header) {
    size_t across = 1, down = 1, blocks = 0;
    for (int c = 0; c < header->component_count; c++) {
        const JpegComponent *component = &header->components[c];
        across = MAX(across, component->across);
        down = MAX(down, component->down);
        blocks += (size_t)component->across * component->down;
    }
    return divide_up((size_t)header->size.width, DCTSIZE * across) *
           divide_up((size_t)header->size.height, DCTSIZE * down) * blocks * sizeof(JBLOCK);
}

static bool read_header(Image *image, Error *error) {
    JpegHeader *header = &image->jpeg;
    if (!jpeg_header_parse(header, image_file(image), error))
        return false;
    image->size = header->size;
    image->orientation = orientation_read(header->exif, header->xmp);
    image->has_indices = header->component_count == 1;
    if (header->lossless) {
        image->buffer_bytes = rect_area(rect_of(header->size)) * (size_t)header->component_count;
        return true;
    }
    bool speeds_up = header->scan.length >= SHORTEST_FAST_SCAN;
    image->codec_bytes = speeds_up ? jpeg_entropy_bytes(header) : 0;
    size_t row_bytes = round_up((size_t)header->size.width, 32) * (size_t)header->component_count;
    image->decoder_bytes =
        64 * KIB + row_bytes * 48 + (header->several_scans ? coefficient_bytes(header) : 0);
    return true;
}

static _Noreturn void give_up(Decoder *decoder, const char *reason) {
    if (decoder->ran_out)
        error_set(decoder->error, "truncated JPEG: the file ends before its last pixel");
    else
        error_set(decoder->error, "cannot decode JPEG: %s", reason);
    longjmp(decoder->escape, 1);
}

static void on_error(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up((Decoder *)jpeg, message);
}

// libjpeg only warns when it makes pixels up. Other warnings are harmless oddities.
static void on_message(j_common_ptr jpeg, int level) {
    Decoder *decoder = (Decoder *)jpeg;
    int code = jpeg->err->msg_code;
    if (level >= 0)
        return;
    decoder->ran_out |= code == JWRN_JPEG_EOF;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_ARITH_BAD_CODE ||
        code == JWRN_MUST_RESYNC || (code == JWRN_BOGUS_PROGRESSION && decoder->entropy))
        on_error(jpeg);
}

static void require_regular(Decoder *decoder, bool regular) {
    if (!regular)
        give_up(decoder, "irregular scan");
}

// Among other times, this is called before libjpeg reads each scan of a file that has several.
static void on_progress(j_common_ptr common) {
    Decoder *decoder = (Decoder *)common;
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    if (jpeg->input_scan_number > MAX_SCANS)
        give_up(decoder, "more than 500 scans");
    if (decoder->entropy && jpeg->inputctl->consume_input == jpeg->coef->consume_data &&
        jpeg->inputctl->has_multiple_scans) {
        require_regular(decoder, jpeg_entropy_add_scan(decoder->entropy));
        jpeg->inputctl->finish_input_pass(jpeg);
    }
}

// libjpeg calls this for the rows that it skips. read_mcu_row catches up with them.
static boolean ignore_mcu(j_decompress_ptr jpeg, JBLOCKROW *blocks) {
    (void)jpeg, (void)blocks;
    return TRUE;
}

static int read_mcu_row(j_decompress_ptr jpeg, JSAMPIMAGE samples) {
    Decoder *decoder = (Decoder *)jpeg;
    require_regular(decoder, jpeg_entropy_skip_to(decoder->entropy, jpeg->output_iMCU_row++) &&
                                 jpeg_entropy_read_row(decoder->entropy, samples));
    return JPEG_ROW_COMPLETED;
}

// libjpeg's own vector code writes past the cache, though the rows are needed at once.
static void convert_rows(j_decompress_ptr jpeg, JSAMPIMAGE planes, JDIMENSION first,
                         JSAMPARRAY rows, int count) {
    if (VECTOR_CODE)
        for (size_t i = 0, y = first; i < (size_t)count; i++, y++)
            jpeg_vector_convert(planes[0][y], planes[1][y], planes[2][y], jpeg->output_width,
                                (Pixel *)rows[i]);
}

// Meaningful once jpeg_start_decompress has read every scan of a file that has several.
static bool lacks_scans(const struct jpeg_decompress_struct *jpeg) {
    for (int c = 0; c < jpeg->num_components; c++) {
        if (!jpeg->comp_info[c].quant_table)
            return true;
        for (int k = 0; jpeg->progressive_mode && k < DCTSIZE2; k++)
            if (jpeg->coef_bits[c][k] != 0)
                return true;
    }
    return false;
}

// Returns the first column that libjpeg will deliver.
static int32_t crop_columns(struct jpeg_decompress_struct *jpeg, Rect region) {
    int32_t margin = jpeg->max_h_samp_factor > 1 ? CHROMA_MARGIN : 0;
    JDIMENSION left = (JDIMENSION)MAX(region.x - margin, 0);
    JDIMENSION width =
        MIN((JDIMENSION)(region.x + region.width + margin), jpeg->output_width) - left;
    jpeg_crop_scanline(jpeg, &left, &width);
    return (int32_t)left;
}

static void read_rows(struct jpeg_decompress_struct *jpeg, Pixel *strip, JDIMENSION count) {
    JSAMPROW rows[STRIP_ROWS];
    for (size_t i = 0; i < count; i++)
        rows[i] = (JSAMPROW)(strip + i * jpeg->output_width);
    for (JDIMENSION done = 0; done < count;)
        done += jpeg_read_scanlines(jpeg, rows + done, count - done);
}

// `memory` is for the fast Huffman stage, or NULL.
static void start(Decoder *decoder, const Image *image, void *memory) {
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    jpeg_mem_src(jpeg, image->bytes, image->length);
    jpeg_read_header(jpeg, TRUE);
    if ((int32_t)jpeg->image_width != image->size.width ||
        (int32_t)jpeg->image_height != image->size.height)
        give_up(decoder, "contradictory headers");
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_EXT_RGBX;
    if (memory) {
        decoder->entropy = jpeg_entropy_start(memory, &image->jpeg, jpeg, image->portable);
        require_regular(decoder, decoder->entropy);
    }
    jpeg_start_decompress(jpeg);
    if (!memory)
        return;
    require_regular(decoder, jpeg->inputctl->has_multiple_scans
                                 ? !lacks_scans(jpeg)
                                 : jpeg_entropy_add_scan(decoder->entropy));
    jpeg->entropy->decode_mcu = ignore_mcu;
    jpeg->coef->decompress_data = read_mcu_row;
}

static void decode_region(Decoder *decoder, const Image *image, const DecodeRequest *request) {
    struct jpeg_decompress_struct *jpeg = &decoder->jpeg;
    bool incomplete = lacks_scans(jpeg);
    if (incomplete && decoder->ran_out)
        give_up(decoder, "scans are missing");

    // libjpeg smooths the blocks of an incomplete file, and differently next to a cut.
    Rect region = request->region;
    int32_t left = incomplete ? 0 : crop_columns(jpeg, region);
    if (VECTOR_CODE && !image->portable && jpeg_vector_supported() &&
        jpeg->jpeg_color_space == JCS_YCbCr && jpeg->output_width >= JPEG_VECTOR_PIXELS)
        jpeg->cconvert->color_convert = convert_rows;
    jpeg_skip_scanlines(jpeg, (JDIMENSION)region.y);
    Pixel *strip = request->scratch;
    for (int32_t y = region.y; y < region.y + region.height; y += STRIP_ROWS) {
        int32_t count = MIN(STRIP_ROWS, region.y + region.height - y);
        read_rows(jpeg, strip, (JDIMENSION)count);
        Picture rows = {
            strip + (region.x - left), jpeg->output_width, {region.x, y, region.width, count}};
        // Pillow takes the inks to be inverted, as Adobe writes them.
        if (jpeg->out_color_space == JCS_CMYK)
            samples_convert_cmyk(strip, (size_t)count * jpeg->output_width, true);
        request->take_rows(request->receiver, &rows);
    }

    // libjpeg reads several scans to their ends, and would notice damage there.
    if (decoder->entropy && jpeg->inputctl->has_multiple_scans)
        require_regular(decoder, jpeg_entropy_skip_to(decoder->entropy, jpeg->total_iMCU_rows));
    // Without an end marker the file may have been cut anywhere, also below the region.
    else if (!jpeg_scan_has_end_marker(image->jpeg.scan))
        while (jpeg->output_scanline < jpeg->output_height)
            read_rows(jpeg, strip, 1);
    if (decoder->ran_out && jpeg->arith_code) // that decoder invents data without a warning
        give_up(decoder, "data is missing");
}

static bool try_decoding(Decoder *decoder, void *memory, const Image *image,
                         const DecodeRequest *request) {
    if (setjmp(decoder->escape))
        return false;
    jpeg_create_decompress(&decoder->jpeg);
    decoder->jpeg.progress = &decoder->progress;
    start(decoder, image, memory);
    decode_region(decoder, image, request);
    return true;
}

// Each file gets a new decompressor, because a reused one keeps the last file's Huffman tables.
static bool decode_with(void *memory, const Image *image, const DecodeRequest *request,
                        Error *error) {
    Decoder decoder = {.error = error, .progress.progress_monitor = on_progress};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    bool decoded = try_decoding(&decoder, memory, image, request);
    jpeg_destroy_decompress(&decoder.jpeg);
    return decoded;
}

static bool decode(const Image *image, const DecodeRequest *request, Error *error) {
    if (image->jpeg.lossless)
        return jpeg_lossless_decode(image, request, error);
    void *memory = (uint8_t *)request->scratch + image_strip_bytes(image);
    return (image->codec_bytes && decode_with(memory, image, request, error)) ||
           decode_with(NULL, image, request, error);
}

static bool recognises(Bytes file) {
    return MATCH_LITERAL(file, "\xFF\xD8\xFF");
}

const Codec JPEG_CODEC = {"JPEG", recognises, read_header, decode};
