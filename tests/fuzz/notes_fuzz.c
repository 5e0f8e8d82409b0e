// Any bytes as each small thing that is read back or given beside the images: an output's manifest
// and list of files, an interrupted run's journal and bad files, --classes and --shard.
#include "io/sidecars.h"
#include "io/source.h"
#include "io/tree.h"
#include "pipeline/journal.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

static void check_options(const uint8_t *bytes, size_t length) {
    StringList classes = {0};
    if (classes_file_read(&classes, file_holding(bytes, length), &(Error){0}))
        for (size_t i = 0; i < classes.count; i++)
            assert(string_list_find(&classes, string_list_at(&classes, i)) == i);
    string_list_free(&classes);
    char *text = checked(strndup((const char *)bytes, length));
    Shard shard;
    assert(!shard_parse(text, &shard, &(Error){0}) || shard.index < shard.count);
    free(text);
}

static void check_output(const Listing *listing, const uint8_t *bytes, size_t length) {
    SinkOptions options = {
        .path = "out", .stamp = "", .skip_existing = true, .listing = listing, .spec_json = "{}"};
    Error error;
    Sink *sink = sink_open(&FILES_FORMAT, &options, &error);
    if (!sink)
        return;
    sink_knew_bad(sink, 0);
    write_file("out/.gpuprep.partial/.gpuprep.bad", bytes, length);
    write_file("out/.gpuprep.partial/" JOURNAL_NAME, bytes, length);
    assert(!journal_read("out/.gpuprep.partial", &(Checkpoint){0}));
    FileLengths lengths = {.bytes[NOTE_BAD] = length};
    assert(sink_resume(sink, (SinkProgress){0}, &lengths, &(bool){0}, &error));
    destination_keep(sink->destination, false);
    sink_close(sink);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    check_options(bytes, length);
    mkdir("out", 0700);
    write_file("out/manifest.json", bytes, length);
    write_file("out/" TREE_LIST_NAME, bytes, length);
    StringList names = tree_read_list("out");
    for (size_t i = 0; i < names.count; i++)
        assert_confined(string_list_at(&names, i));
    string_list_free(&names);
    Listing listing;
    assert(listing_build(&listing, &(Input){"/dev/null", INPUT_PATH}, 1, NULL, 1, &(Error){0}));
    check_output(&listing, bytes, length);
    listing_free(&listing);
    return 0;
}
