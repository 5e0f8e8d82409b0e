#include "codecs/orientation.h"

enum { ABSENT = -1, ORIENTATION_TAG = 0x0112, ENTRY_BYTES = 12, TYPE_SHORT = 3, TYPE_LONG = 4 };

static int64_t from_exif(Bytes tiff) {
    while (SKIP_LITERAL(&tiff, "Exif\0\0")) {
    }
    if (tiff.length < 8)
        return ABSENT;
    bool big_endian = memcmp(tiff.data, "MM", 2) == 0;
    if (!big_endian && memcmp(tiff.data, "II", 2) != 0)
        return ABSENT;
    size_t at = read_integer(tiff.data + 4, 4, big_endian);
    if (at + 2 > tiff.length)
        return ABSENT;
    uint32_t entries = read_integer(tiff.data + at, 2, big_endian);
    int64_t value = ABSENT;
    for (at += 2; entries-- && at + ENTRY_BYTES <= tiff.length; at += ENTRY_BYTES) {
        const uint8_t *entry = tiff.data + at;
        uint32_t type = read_integer(entry + 2, 2, big_endian);
        if (read_integer(entry, 2, big_endian) == ORIENTATION_TAG &&
            read_integer(entry + 4, 4, big_endian))
            value = read_integer(entry + 8,
                                 type == TYPE_LONG    ? 4
                                 : type == TYPE_SHORT ? 2
                                                      : 0,
                                 big_endian);
    }
    return value;
}

static int64_t from_xmp(Bytes xmp) {
    static const char NAME[] = "tiff:Orientation";
    const uint8_t *found;
    while (xmp.length && (found = memmem(xmp.data, xmp.length, NAME, strlen(NAME)))) {
        xmp = bytes_after(xmp, (size_t)(found - xmp.data) + strlen(NAME));
        if ((SKIP_LITERAL(&xmp, "=\"") || SKIP_LITERAL(&xmp, ">")) && xmp.length &&
            *xmp.data >= '0' && *xmp.data <= '9')
            return *xmp.data - '0';
    }
    return ABSENT;
}

int orientation_read(Bytes exif, Bytes xmp) {
    int64_t value = from_exif(exif);
    if (value == ABSENT)
        value = from_xmp(xmp);
    return value >= 1 && value <= 8 ? (int)value : 1;
}
