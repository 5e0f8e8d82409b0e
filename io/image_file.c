#include "io/image_file.h"

#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_REQUEST (16 * MIB)

static const char *const OBSTACLES[] = {
    [MEMBER_LINK] = "a link or special file inside the archive, not an image",
    [MEMBER_SPARSE] = "stored as a sparse file; pack it without --sparse",
    [MEMBER_ENCRYPTED] = "encrypted inside the zip",
    [MEMBER_OTHER_METHOD] = "compressed inside the zip by another method than deflate",
    [MEMBER_DAMAGED] = "damaged inside the zip",
};

static bool measure(ImageFile *file, Error *error) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return FAIL(error, "cannot read: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(error,
                    S_ISDIR(status.st_mode) ? "a folder, not an image" : "not a regular file");
    const Member *member = file->member;
    if (member && OBSTACLES[member->kind])
        return FAIL(error, "%s", OBSTACLES[member->kind]);
    size_t packed = member && member->kind == MEMBER_DEFLATED ? member->packed_bytes : 0;
    file->length = member ? member->bytes : (size_t)status.st_size;
    file->room = file->length + packed;
    return MAX(file->length, packed) <= LONGEST_IMAGE_FILE ||
           FAIL(error, "larger than the limit of 2 GiB for a file");
}

bool image_file_open(ImageFile *file, const char *path, const Member *member, Error *error) {
    file->member = member;
    // Without O_NONBLOCK, a FIFO with an image's name would hang the run.
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0)
        return FAIL(error, "cannot open: %s", strerror(errno));
    if (measure(file, error))
        return true;
    image_file_close(file);
    return false;
}

// `*count` shrinks at the end of the file.
static bool read_at(int descriptor, uint64_t offset, uint8_t *bytes, size_t *count, Error *error) {
    for (size_t done = 0; done < *count;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(descriptor, bytes + done, *count - done, (off_t)(offset + done)));
        if (got < 0)
            return FAIL(error, "cannot read: %s", strerror(errno));
        if (got == 0)
            *count = done;
        done += (size_t)got;
    }
    return true;
}

static bool inflate_exactly(const uint8_t *packed, size_t packed_bytes, uint8_t *bytes,
                            size_t count) {
    struct libdeflate_decompressor *inflater = checked(libdeflate_alloc_decompressor());
    bool inflated = libdeflate_deflate_decompress(inflater, packed, packed_bytes, bytes, count,
                                                  NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return inflated;
}

static size_t stored_bytes(const ImageFile *file) {
    return file->member && file->member->kind == MEMBER_DEFLATED ? file->member->packed_bytes
                                                                 : file->length;
}

static bool read_member(const ImageFile *file, uint8_t *bytes, Error *error) {
    const Member *member = file->member;
    bool deflated = member->kind == MEMBER_DEFLATED;
    uint8_t *stored = deflated ? bytes + file->length : bytes;
    size_t wanted = stored_bytes(file), count = wanted;
    if (!read_at(file->descriptor, member->offset, stored, &count, error))
        return false;
    if (count < wanted)
        return FAIL(error, "the archive ends before this file does");
    return member->kind == MEMBER_PLAIN ||
           ((!deflated || inflate_exactly(stored, count, bytes, file->length)) &&
            libdeflate_crc32(0, bytes, file->length) == member->checksum) ||
           FAIL(error, "%s", OBSTACLES[MEMBER_DAMAGED]);
}

bool image_file_read(ImageFile *file, uint8_t *bytes, Error *error) {
    return file->member ? read_member(file, bytes, error)
                        : read_at(file->descriptor, 0, bytes, &file->length, error);
}

size_t image_file_peek(const ImageFile *file, uint8_t *bytes, size_t count) {
    const Member *member = file->member;
    if (member && member->kind == MEMBER_DEFLATED)
        return 0;
    count = MIN(count, file->length);
    return read_at(file->descriptor, member ? member->offset : 0, bytes, &count, &(Error){0})
               ? count
               : 0;
}

void image_file_close(ImageFile *file) {
    close(file->descriptor);
}

size_t image_file_request(const char *path, const Member *member) {
    ImageFile file;
    if ((member && member->kind == MEMBER_STREAMED) ||
        !image_file_open(&file, path, member, &(Error){0}))
        return 0;
    size_t count = MIN(stored_bytes(&file), LONGEST_REQUEST);
    posix_fadvise(file.descriptor, member ? (off_t)member->offset : 0, (off_t)MAX(count, 1),
                  POSIX_FADV_WILLNEED);
    image_file_close(&file);
    return count;
}
