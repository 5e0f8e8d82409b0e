#include "io/image_file.h"

#include "base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_FILE (2 * GIB)

static bool measure(ImageFile *file, Error *error) {
    struct stat status;
    if (fstat(file->descriptor, &status) != 0)
        return FAIL(error, "cannot read: %s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(error,
                    S_ISDIR(status.st_mode) ? "a folder, not an image" : "not a regular file");
    file->length = (size_t)status.st_size;
    return file->length <= LONGEST_FILE || FAIL(error, "larger than the limit of 2 GiB for a file");
}

bool image_file_open(ImageFile *file, const char *path, Error *error) {
    // Without O_NONBLOCK, a FIFO with an image's name would hang the run.
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->descriptor < 0)
        return FAIL(error, "cannot open: %s", strerror(errno));
    if (measure(file, error))
        return true;
    image_file_close(file);
    return false;
}

bool image_file_read(ImageFile *file, uint8_t *bytes, Error *error) {
    for (size_t done = 0; done < file->length;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(read(file->descriptor, bytes + done, file->length - done));
        if (count < 0)
            return FAIL(error, "cannot read: %s", strerror(errno));
        if (count == 0)
            file->length = done;
        done += (size_t)count;
    }
    return true;
}

void image_file_close(ImageFile *file) {
    close(file->descriptor);
}
