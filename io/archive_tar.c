// Tar, plain or compressed, through libarchive.
#include "base/util.h"
#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>

enum { TAR_BLOCK = 512, LONGEST_LABEL = 63 };

static bool fail_tar(const TarReader *reader, Error *error) {
    const char *reason = reader->gzip ? gzip_failure(reader->gzip) : NULL;
    reason = reason ? reason : archive_error_string(reader->tar);
    return FAIL(error, "cannot be read as a tar; it may be cut or damaged (%s)",
                reason ? reason : "it ends early");
}

static la_ssize_t read_gzip(struct archive *tar, void *gzip, const void **piece) {
    (void)tar;
    return gzip_read(gzip, piece);
}

// Naming the filters keeps libarchive from running outside programs.
static bool open_tar(TarReader *reader, const char *path, Error *error) {
    struct archive *tar = checked(archive_read_new());
    *reader = (TarReader){tar, gzip_open(path), path, 0};
    archive_read_support_format_tar(tar);
    archive_read_support_filter_gzip(tar); // for a download that was compressed a second time
    archive_read_support_filter_bzip2(tar);
    archive_read_support_filter_xz(tar);
    archive_read_support_filter_zstd(tar);
    // Shards joined with `cat` have end marks in the middle.
    archive_read_set_format_option(tar, "tar", "read_concatenated_archives", "1");
    int status = reader->gzip ? archive_read_open(tar, reader->gzip, NULL, read_gzip, NULL)
                              : archive_read_open_filename(tar, path, PAGE);
    return status == ARCHIVE_OK || fail_tar(reader, error);
}

// A warning is about metadata, such as a name that is not UTF-8.
static bool has_entry(int status) {
    return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

static bool read_data(const TarReader *reader, void *bytes, size_t count, Error *error) {
    for (size_t done = 0; done < count;) {
        la_ssize_t got = archive_read_data(reader->tar, (char *)bytes + done, count - done);
        if (got <= 0)
            return fail_tar(reader, error);
        done += (size_t)got;
    }
    return true;
}

static Member locate(const TarReader *reader, struct archive_entry *header, uint64_t number) {
    struct archive *tar = reader->tar;
    bool compressed = reader->gzip || archive_filter_code(tar, 0) != ARCHIVE_FILTER_NONE;
    return (Member){.offset = compressed ? number : (uint64_t)archive_filter_bytes(tar, 0),
                    .bytes = (uint64_t)MAX(archive_entry_size(header), 0),
                    .kind = archive_entry_filetype(header) != AE_IFREG ? MEMBER_LINK
                            : compressed                               ? MEMBER_STREAMED
                            : archive_entry_sparse_count(header)       ? MEMBER_SPARSE
                                                                       : MEMBER_PLAIN};
}

static bool visit(const TarReader *reader, struct archive_entry *header, uint64_t number,
                  EntryHandler handle, void *context, Error *error) {
    ArchiveEntry entry = {archive_entry_pathname(header),
                          archive_entry_filetype(header) == AE_IFDIR,
                          locate(reader, header, number), archive_entry_hardlink(header), NULL};
    if (!entry.name)
        return FAIL(error, "the name of an entry cannot be read");
    char label[LONGEST_LABEL + 1] = {0};
    if (entry.member.kind != MEMBER_LINK && ends_with_any_case(entry.name, ".cls")) {
        if (!read_data(reader, label, MIN(entry.member.bytes, LONGEST_LABEL), error))
            return false;
        entry.label = label;
    }
    return handle(context, &entry, error) &&
           (archive_read_data_skip(reader->tar) == ARCHIVE_OK || fail_tar(reader, error));
}

static bool visit_all(const TarReader *reader, EntryHandler handle, void *context, Error *error) {
    struct archive *tar = reader->tar;
    for (uint64_t number = 0;; number++) {
        la_int64_t last_end = archive_filter_bytes(tar, 0);
        struct archive_entry *header;
        int status = archive_read_next_header(tar, &header);
        if (status == ARCHIVE_EOF) // libarchive accepts a cut between two entries
            return archive_filter_bytes(tar, 0) >= last_end + TAR_BLOCK ||
                   FAIL(error, "the tar is cut: it has no end mark");
        if (!has_entry(status))
            return fail_tar(reader, error);
        if (!visit(reader, header, number, handle, context, error))
            return false;
    }
}

bool tar_walk(const char *path, EntryHandler handle, void *context, Error *error) {
    TarReader reader;
    bool walked = open_tar(&reader, path, error) && visit_all(&reader, handle, context, error);
    tar_reader_close(&reader);
    return walked;
}

static bool advance(TarReader *reader, const Member *member, Error *error) {
    struct archive_entry *header = NULL;
    for (; reader->next_entry <= member->offset; reader->next_entry++)
        if (!has_entry(archive_read_next_header(reader->tar, &header)))
            return fail_tar(reader, error);
    return (uint64_t)archive_entry_size(header) == member->bytes ||
           FAIL(error, "the archive changed after it was listed");
}

bool tar_read_member(TarReader *reader, const char *path, const Member *member, uint8_t *bytes,
                     Error *error) {
    if (reader->path != path || reader->next_entry > member->offset)
        tar_reader_close(reader);
    if ((reader->tar || open_tar(reader, path, error)) && advance(reader, member, error) &&
        read_data(reader, bytes, member->bytes, error))
        return true;
    tar_reader_close(reader);
    return false;
}

void tar_reader_close(TarReader *reader) {
    archive_read_free(reader->tar);
    gzip_close(reader->gzip);
    *reader = (TarReader){0};
}
