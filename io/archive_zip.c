// Zip, through libzip. An open zip serves one thread and holds its whole directory in memory, so
// each member's place is noted here and workers read the file themselves.
#include "base/library.h"
#include "base/util.h"
#include "io/archive.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

// clang-format off
#define LIBZIP_FUNCTIONS(X) \
    X(zip_discard) X(zip_error_fini) X(zip_error_init) X(zip_error_strerror) X(zip_fclose) \
    X(zip_fopen_index) X(zip_fread) X(zip_get_error) X(zip_get_num_entries) \
    X(zip_open_from_source) X(zip_source_filep_create) X(zip_source_free) X(zip_stat_index)
// clang-format on

DECLARE_LIBRARY(libzip, LIBZIP_FUNCTIONS);
DEFINE_LIBRARY(libzip, LIBZIP_FUNCTIONS);

// libzip does not say where data starts, but reading its first byte leaves `file` just behind it.
static bool find_data(zip_t *zip, FILE *file, const zip_stat_t *status, uint64_t *offset) {
    if (!status->comp_size)
        return true;
    zip_file_t *member = libzip.zip_fopen_index(zip, status->index, ZIP_FL_COMPRESSED);
    if (!member)
        return false;
    bool found = libzip.zip_fread(member, &(char){0}, 1) == 1;
    *offset = (uint64_t)ftello(file) - 1;
    libzip.zip_fclose(member);
    return found;
}

static Member locate(zip_t *zip, FILE *file, const zip_stat_t *status) {
    Member member = {
        .bytes = status->size, .packed_bytes = status->comp_size, .checksum = status->crc};
    bool deflated = status->comp_method == ZIP_CM_DEFLATE;
    member.kind = status->encryption_method != ZIP_EM_NONE           ? MEMBER_ENCRYPTED
                  : !deflated && status->comp_method != ZIP_CM_STORE ? MEMBER_OTHER_METHOD
                  : !find_data(zip, file, status, &member.offset)    ? MEMBER_DAMAGED
                  : deflated                                         ? MEMBER_DEFLATED
                                                                     : MEMBER_STORED;
    return member;
}

static bool fail_zip(zip_error_t *reason, Error *error) {
    return FAIL(error, "cannot be read as a zip; it may be cut or damaged (%s)",
                libzip.zip_error_strerror(reason));
}

static bool visit(zip_t *zip, FILE *file, zip_uint64_t number, EntryHandler handle, void *context,
                  Error *error) {
    zip_stat_t status;
    if (libzip.zip_stat_index(zip, number, 0, &status) != 0)
        return fail_zip(libzip.zip_get_error(zip), error);
    // Some Windows tools separate folders with backslashes.
    char *name = checked(strdup(status.name));
    for (char *backslash = name; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    ArchiveEntry entry = {name, ends_with_any_case(name, "/"), locate(zip, file, &status), NULL,
                          NULL};
    bool handled = handle(context, &entry, error);
    free(name);
    return handled;
}

bool zip_walk(const char *path, EntryHandler handle, void *context, Error *error) {
    if (!libzip_open(error))
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, "%s", strerror(errno));
    zip_error_t reason;
    libzip.zip_error_init(&reason);
    zip_source_t *source =
        libzip.zip_source_filep_create(file, 0, -1, &reason); // it closes the file
    zip_t *zip = source ? libzip.zip_open_from_source(source, ZIP_RDONLY, &reason) : NULL;
    bool walked = zip || fail_zip(&reason, error);
    zip_int64_t count = zip ? libzip.zip_get_num_entries(zip, 0) : 0;
    for (zip_int64_t number = 0; walked && number < count; number++)
        walked = visit(zip, file, (zip_uint64_t)number, handle, context, error);
    if (zip)
        libzip.zip_discard(zip);
    else if (source)
        libzip.zip_source_free(source);
    else
        fclose(file);
    libzip.zip_error_fini(&reason);
    return walked;
}
