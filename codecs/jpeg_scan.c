#include "codecs/jpeg_scan.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { ESCAPE = 0xFF, FIRST_RESTART = 0xD0, END_OF_IMAGE = 0xD9, RUN = 64, WRITE_AHEAD = 2048 };

const uint8_t JPEG_NATURAL_POSITION[] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

// Copies up to and including the next escape, and returns how many bytes that is; 0 if there is
// none. It may copy a little more. Escapes are a few hundred bytes apart, so one pass that does
// both takes half the time of memchr and memcpy.
static inline size_t copy_through_escape(const uint8_t *in, size_t length, uint8_t *out) {
    size_t done = 0;
#ifdef __SSE2__
    for (; done + RUN <= length; done += RUN) {
        uint64_t escapes = 0;
        __builtin_prefetch(out + done + WRITE_AHEAD,
                           1); // a device's buffers are never in the cache
        for (size_t i = 0; i < RUN; i += 16) {
            __m128i bytes = _mm_loadu_si128((const __m128i *)(in + done + i));
            _mm_storeu_si128((__m128i *)(out + done + i), bytes);
            escapes |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(-1))) << i;
        }
        if (escapes)
            return done + (size_t)__builtin_ctzll(escapes) + 1;
    }
#endif
    const uint8_t *after = memccpy(out + done, in + done, ESCAPE, length - done);
    return after ? (size_t)(after - out) : 0;
}

size_t jpeg_scan_copy_to_marker(Bytes *scan, uint8_t *out) {
    const uint8_t *in = scan->data, *end = in + scan->length;
    uint8_t *to = out;
    for (;; in++) {
        size_t copied = copy_through_escape(in, (size_t)(end - in), to);
        in += copied;
        to += copied;
        if (!copied || in == end)
            return 0;
        if (*in)
            break;
    }
    while (in < end && *in == ESCAPE) // fill bytes
        in++;
    if (in == end || !*in)
        return 0;
    *scan = (Bytes){in - 1, (size_t)(end - in) + 1};
    return (size_t)(to - out) - 1; // without the marker's escape
}

size_t jpeg_scan_copy_interval(Bytes *scan, uint32_t number, uint32_t count, uint8_t *out) {
    size_t length = jpeg_scan_copy_to_marker(scan, out);
    if (!length ||
        scan->data[1] != (number + 1 < count ? FIRST_RESTART + number % 8 : END_OF_IMAGE))
        return 0;
    *scan = bytes_after(*scan, JPEG_MARKER_BYTES);
    return length;
}

bool jpeg_scan_has_end_marker(Bytes scan) {
    static const uint8_t END[] = {ESCAPE, END_OF_IMAGE};
    return scan.length >= 2 && (memcmp(scan.data + scan.length - 2, END, 2) == 0 ||
                                memmem(scan.data, scan.length, END, 2));
}
