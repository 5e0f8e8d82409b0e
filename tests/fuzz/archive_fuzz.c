// Any bytes as a tar or a zip. Every member is read, is found again by its path, and stays inside
// an output folder.
#include "io/archive.h"
#include "io/image_file.h"
#include "io/listing.h"
#include "tests/fuzz/fuzz.h"

enum { TAR_BLOCK = 512, CHECKSUM_AT = 148, CHECKSUM_BYTES = 8, MAGIC_AT = 257 };

// A header's checksum would stop every mutation of a name.
static void repair_tar(uint8_t *bytes, size_t length) {
    for (uint8_t *block = bytes; block + TAR_BLOCK <= bytes + length; block += TAR_BLOCK) {
        if (memcmp(block + MAGIC_AT, "ustar", 5) != 0)
            continue;
        memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
        unsigned sum = 0;
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += block[i];
        snprintf((char *)block + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum);
    }
}

static void read_member(const Listing *listing, size_t index, TarReader *reader) {
    const Member *member = listing_member(listing, index);
    ImageFile file;
    Error error;
    if (!image_file_open(&file, listing_file(listing, index), member, &error))
        return;
    uint8_t *bytes = file.room <= MIB ? allocate_dirty(file.room, 0) : NULL;
    if (bytes && member->kind == MEMBER_STREAMED)
        tar_read_member(reader, listing_file(listing, index), member, bytes, &error);
    else if (bytes)
        image_file_read(&file, bytes, &error);
    free(bytes);
    image_file_close(&file);
}

static void check_listing(const Listing *listing) {
    TarReader reader = {0};
    for (size_t i = 0; i < listing->count; i++) {
        assert_confined(listing_relative_path(listing, i, 0));
        int64_t label = listing->images[i].label;
        assert(!listing->classes.count || (label >= -1 && label < (int64_t)listing->classes.count));
        read_member(listing, i, &reader);
    }
    tar_reader_close(&reader);
    Listing named;
    Input input = {listing_path(listing, listing->count - 1), INPUT_PATHS};
    input.path = file_holding(input.path, strlen(input.path) + 1);
    assert(listing_build(&named, &input, 1, NULL, 1, &(Error){0}) && listing_member(&named, 0));
    listing_free(&named);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    const char *path = length && *bytes == 'P' ? "x.zip" : "x.tar";
    uint8_t *copy = memcpy(allocate_dirty(length, 0), bytes, length);
    repair_tar(copy, length);
    write_file(path, copy, length);
    free(copy);
    Listing listing;
    Error error = {0};
    if (!listing_build(&listing, &(Input){path, INPUT_PATH}, 1, NULL, 1, &error))
        assert(strncmp(error.text, path, strlen(path)) == 0);
    else if (listing.count)
        check_listing(&listing);
    listing_free(&listing);
    return 0;
}
