// Any bytes as a --list. No path may lead out of an output folder, and it must not matter where in
// the text the reader's buffer ends.
#include "io/listing.h"
#include "tests/fuzz/fuzz.h"

#define READER_BUFFER MIB

static bool list(Listing *listing, const uint8_t *bytes, size_t length) {
    Error error = {0};
    bool listed = listing_build(listing, &(Input){file_holding(bytes, length), INPUT_LIST}, 1, NULL,
                                1, &error);
    assert(listed || (error.usage && *error.text));
    return listed;
}

static void check_paths(const uint8_t *bytes, size_t length) {
    Listing listing;
    size_t count = list(&listing, bytes, length) ? listing.count : 0;
    size_t shared = listing_shared_folder_length(&listing);
    for (size_t i = 0; i < count; i++) {
        const char *path = listing_path(&listing, i);
        assert(*path && !strpbrk(path, "\t\r\n"));
        assert_confined(listing_relative_path(&listing, i, shared));
    }
    listing_free(&listing);
}

static bool list_after_line(Listing *listing, size_t line, const uint8_t *bytes, size_t length) {
    uint8_t *text = allocate_dirty(line + 1 + length, 'a');
    text[line] = '\n';
    memcpy(text + line + 1, bytes, length);
    bool listed = list(listing, text, line + 1 + length);
    free(text);
    return listed;
}

static void check_across_buffers(const uint8_t *bytes, size_t length, size_t cut) {
    Listing whole, split;
    bool listed = list_after_line(&whole, 1, bytes, length);
    bool listed_split = list_after_line(&split, READER_BUFFER - cut, bytes, length);
    assert(listed == listed_split && (!listed || whole.count == split.count));
    for (size_t i = 1; listed && i < whole.count; i++)
        assert(strcmp(listing_path(&whole, i), listing_path(&split, i)) == 0 &&
               whole.images[i].label == split.images[i].label);
    listing_free(&whole);
    listing_free(&split);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    check_paths(bytes, length);
    Random random = random_from(bytes, length);
    if (length < READER_BUFFER && one_in(&random, 32))
        check_across_buffers(bytes, length, (size_t)random_integer(&random, 0, (int32_t)length));
    return 0;
}
