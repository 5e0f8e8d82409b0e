#include "codecs/jpeg_scan.h"

int jpeg_scan_copy_interval(Bytes *scan, uint8_t *out, size_t *copied) {
    const uint8_t *at = scan->data, *end = at + scan->length;
    *copied = 0;
    for (;;) {
        const uint8_t *escape = memchr(at, 0xFF, (size_t)(end - at));
        if (!escape || escape + 1 == end)
            return JPEG_NO_MARKER;
        bool stuffed = escape[1] == 0;
        size_t count = (size_t)(escape - at) + stuffed;
        memcpy(out + *copied, at, count);
        *copied += count;
        at = escape + 1 + stuffed;
        if (!stuffed)
            break;
    }
    while (at < end && *at == 0xFF)
        at++;
    if (at == end)
        return JPEG_NO_MARKER;
    *scan = (Bytes){at + 1, (size_t)(end - at) - 1};
    return *at;
}

bool jpeg_scan_has_end_marker(Bytes scan) {
    static const uint8_t END[] = {0xFF, JPEG_MARKER_END};
    return scan.length >= 2 && (memcmp(scan.data + scan.length - 2, END, 2) == 0 ||
                                memmem(scan.data, scan.length, END, 2));
}
