// libdeflate is twice as quick as libpng with zlib, and leaves only the chunks to write.
#include "io/png.h"

#include "base/util.h"

#include <arpa/inet.h>
#include <libdeflate.h>
#include <string.h>

#define LONGEST_CHUNK GIB

// Searching hard for matches finds little in a filtered photograph.
enum { FASTEST_LEVEL = 1 };
enum { FILTER_UP = 2, COLOUR_GREY = 0, COLOUR_RGB = 2 };

static bool write_chunk(Writer *writer, const char *type, const void *data, size_t count,
                        Error *error) {
    uint32_t length = htonl((uint32_t)count);
    uint32_t checksum = htonl(libdeflate_crc32(libdeflate_crc32(0, type, 4), data, count));
    return writer_write(writer, &length, sizeof length, error) &&
           writer_write(writer, type, 4, error) && writer_write(writer, data, count, error) &&
           writer_write(writer, &checksum, sizeof checksum, error);
}

static bool write_start(Writer *writer, PngPicture picture, Error *error) {
    uint32_t sides[] = {htonl((uint32_t)picture.size.width), htonl((uint32_t)picture.size.height)};
    uint8_t header[13] = {[8] = 8, picture.channels == 3 ? COLOUR_RGB : COLOUR_GREY};
    memcpy(header, sides, sizeof sides);
    Text note = {0};
    text_printf(&note, "Software%c%s", 0, picture.software);
    bool written = writer_write(writer, "\x89PNG\r\n\x1A\n", 8, error) &&
                   write_chunk(writer, "IHDR", header, sizeof header, error) &&
                   write_chunk(writer, "tEXt", note.bytes, note.length, error);
    text_free(&note);
    return written;
}

static void filter_rows(const uint8_t *row, size_t row_bytes, size_t rows, uint8_t *restrict out) {
    for (size_t y = 0; y < rows; y++, row += row_bytes, out += row_bytes) {
        *out++ = FILTER_UP;
        if (!y)
            memcpy(out, row, row_bytes);
        for (size_t i = 0; y && i < row_bytes; i++)
            out[i] = (uint8_t)(row[i] - (row - row_bytes)[i]);
    }
}

bool png_write_picture(Writer *writer, PngPicture picture, Pool *scratch, Error *error) {
    size_t row_bytes = (size_t)picture.size.width * (size_t)picture.channels;
    size_t filtered = (row_bytes + 1) * (size_t)picture.size.height;
    size_t room = libdeflate_zlib_compress_bound(NULL, filtered);
    Block *block;
    if (pool_acquire(scratch, (PoolRequest){&HEAP_ALLOCATOR, filtered + room, 0, POOL_WAIT}, &block,
                     error) != POOL_OK)
        return false;
    uint8_t *packed = block->bytes + filtered;
    filter_rows(picture.values, row_bytes, (size_t)picture.size.height, block->bytes);
    struct libdeflate_compressor *deflater = checked(libdeflate_alloc_compressor(FASTEST_LEVEL));
    size_t count = libdeflate_zlib_compress(deflater, block->bytes, filtered, packed, room);
    libdeflate_free_compressor(deflater);
    bool written = write_start(writer, picture, error);
    for (size_t done = 0; written && done < count; done += LONGEST_CHUNK)
        written =
            write_chunk(writer, "IDAT", packed + done, MIN(count - done, LONGEST_CHUNK), error);
    pool_release(&block);
    return written && write_chunk(writer, "IEND", "", 0, error);
}
