// WebDataset: KEY.npy, KEY.cls and KEY.json for each row. A key is the index, so no input's name
// can spoil it.
#include "base/util.h"
#include "io/npy.h"
#include "io/sink.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>
#include <stdlib.h>

// The first entry's owner and group tell whose tar it is.
#define OWNER "gpuprep-output"

typedef struct {
    struct archive *tar;
    struct archive_entry *entry;
    Writer *writer; // NULL once nothing more may be written
    Error *error;   // of the call in hand
} Tar;

static la_ssize_t pass_on(struct archive *archive, void *context, const void *bytes, size_t count) {
    (void)archive;
    Tar *tar = context;
    return tar->writer && writer_write(tar->writer, bytes, count, tar->error) ? (la_ssize_t)count
                                                                              : -1;
}

static bool open_tar(Sink *sink, Error *error) {
    if (!npy_check_dtype(sink->options.dtype, error) || !sink_open_file(sink, OWNER, error))
        return false;
    Tar *tar = sink->state = allocate_zeroed(1, sizeof *tar);
    *tar = (Tar){checked(archive_write_new()), checked(archive_entry_new()), sink_writer(sink, 0),
                 error};
    char *group = format_string("format-%d", FORMAT_VERSION);
    archive_entry_set_mode(tar->entry, AE_IFREG | 0644);
    archive_entry_set_uname(tar->entry, OWNER);
    archive_entry_copy_gname(tar->entry, group);
    free(group);
    archive_write_set_format_gnutar(tar->tar);
    archive_write_set_bytes_per_block(tar->tar, 0); // unbuffered, so a row can end a checkpoint
    return archive_write_open(tar->tar, tar, NULL, pass_on, NULL) == ARCHIVE_OK ||
           FAIL(error, "cannot start a tar: %s", archive_error_string(tar->tar));
}

// An unfinished tar must not get its end mark.
static void close_tar(Sink *sink) {
    Tar *tar = sink->state;
    tar->writer = NULL;
    archive_write_free(tar->tar);
    archive_entry_free(tar->entry);
    free(tar);
}

// The entry holds `sink->text`, which is emptied, and then `rest`.
static bool write_entry(Sink *sink, Sample sample, const char *extension, const void *rest,
                        size_t rest_bytes) {
    Tar *tar = sink->state;
    char *name = sink->options.epochs > 1 ? format_string("%04" PRIu64 "-%09zu.%s", sample.epoch,
                                                          sample.index, extension)
                                          : format_string("%09zu.%s", sample.index, extension);
    size_t text_bytes = sink->text.length;
    sink->text.length = 0;
    archive_entry_copy_pathname(tar->entry, name);
    archive_entry_set_size(tar->entry, (la_int64_t)(text_bytes + rest_bytes));
    free(name);
    return archive_write_header(tar->tar, tar->entry) == ARCHIVE_OK &&
           archive_write_data(tar->tar, sink->text.bytes, text_bytes) >= 0 &&
           (!rest_bytes || archive_write_data(tar->tar, rest, rest_bytes) >= 0) &&
           archive_write_finish_entry(tar->tar) == ARCHIVE_OK;
}

static bool write_row(Sink *sink, const SinkRow *row, Error *error) {
    const Listing *listing = sink->options.listing;
    ((Tar *)sink->state)->error = error;
    npy_add_row_header(&sink->text, row->type);
    if (!write_entry(sink, row->sample, "npy", row->values.bytes, row->values.count))
        return false;
    if (listing->labelled) {
        text_printf(&sink->text, "%" PRId64, listing->images[row->sample.index].label);
        if (!write_entry(sink, row->sample, "cls", NULL, 0))
            return false;
    }
    sink_describe_sample(sink, row->sample);
    return write_entry(sink, row->sample, "json", "}", 1);
}

static bool finish(Sink *sink, Error *error) {
    Tar *tar = sink->state;
    tar->error = error;
    return archive_write_close(tar->tar) == ARCHIVE_OK;
}

const SinkFormat TAR_FORMAT = {
    "tar", ".tar", open_tar, .write = write_row, finish, close_tar, .takes_any_size = true};
