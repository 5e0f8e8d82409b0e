#include "codecs/tiff_file.h"

#include "base/util.h"

#include <pthread.h>
#include <stdio.h>

DEFINE_LIBRARY(libtiff, LIBTIFF_FUNCTIONS);

// Before version 4.5, libtiff's handlers belong to the process rather than to a file.
static _Thread_local TiffFile *current_file;

// The fax and JPEG decoders only warn when they make pixels up, and libtiff only warns when it
// drops a tag that pixels depend on. Other warnings are harmless.
static bool is_sign_of_loss(const char *warning) {
    static const char *const SIGNS[] = {
        "Premature EO",          "Premature end",           "premature end",
        "Line length mismatch",  "bad Huffman code",        "instead of RST",
        "bad arithmetic code",   "Improper JPEG strip",     "\"ColorMap\"",
        "\"JPEGTables\"",        "\"Predictor\"",           "\"PhotometricInterpretation\"",
        "\"YCbCrCoefficients\"", "\"ReferenceBlackWhite\"",
    };
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++)
        if (strstr(warning, SIGNS[i]))
            return true;
    return false;
}

static void on_error(const char *module, const char *format, va_list values) {
    (void)module;
    if (current_file && !*current_file->complaint)
        vsnprintf(current_file->complaint, sizeof current_file->complaint, format, values);
}

static void on_warning(const char *module, const char *format, va_list values) {
    (void)module;
    TiffFile *file = current_file;
    if (!file || file->has_losses)
        return;
    char text[sizeof file->complaint];
    vsnprintf(text, sizeof text, format, values);
    file->undeclared_extras |= strstr(text, "ExtraSamples doesn't match") != NULL;
    file->has_losses = is_sign_of_loss(text);
    if (file->has_losses)
        memcpy(file->complaint, text, sizeof text);
}

static void install_handlers(void) {
    libtiff.TIFFSetErrorHandler(on_error);
    libtiff.TIFFSetWarningHandler(on_warning);
}

static tmsize_t read_bytes(thandle_t handle, void *out, tmsize_t wanted) {
    TiffFile *file = handle;
    Bytes rest = bytes_after(file->bytes, MIN(file->position, file->bytes.length));
    size_t count = MIN((size_t)wanted, rest.length);
    memcpy(out, rest.data, count);
    file->position += count;
    file->ran_out |= count < (size_t)wanted;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t handle, void *bytes, tmsize_t count) {
    (void)handle, (void)bytes, (void)count;
    return -1;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile *file = handle;
    toff_t base = whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->bytes.length : 0;
    return file->position = base + offset;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

static toff_t measure(thandle_t handle) {
    return ((TiffFile *)handle)->bytes.length;
}

// Lets libtiff decode from the bytes where they are. It does not write to them.
static int map(thandle_t handle, void **start, toff_t *length) {
    *start = (void *)((TiffFile *)handle)->bytes.data;
    *length = measure(handle);
    return true;
}

static void unmap(thandle_t handle, void *start, toff_t length) {
    (void)handle, (void)start, (void)length;
}

static bool try_opening(TiffFile *file, Bytes bytes, const char *mode) {
    *file = (TiffFile){.bytes = bytes};
    current_file = file;
    file->tiff = libtiff.TIFFClientOpen("TIFF", mode, file, read_bytes, write_nothing, seek,
                                        close_nothing, measure, map, unmap);
    return file->tiff && !file->has_losses;
}

bool tiff_file_open(TiffFile *file, Bytes bytes, Error *error) {
    if (!libtiff_open(error))
        return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install_handlers);
    if (try_opening(file, bytes, "r")) {
        *file->complaint = '\0'; // about metadata that libtiff could do without
        return true;
    }
    tiff_file_close(file);
    try_opening(file, bytes, "rm"); // unmapped, its reads show whether the file is cut
    tiff_file_close(file);
    if (file->ran_out)
        return FAIL(error, "truncated TIFF: the file ends before its list of tags does");
    return FAIL(error, "damaged TIFF: %s", *file->complaint ? file->complaint : "it has no page");
}

void tiff_file_close(TiffFile *file) {
    if (file->tiff)
        libtiff.TIFFClose(file->tiff);
    file->tiff = NULL;
    current_file = NULL;
}
