// What the fuzz targets share. Each NAME_fuzz.c is one program.
#pragma once

#include "base/util.h"
#include "ops/random.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

// libFuzzer's own mutations, for a custom mutator to build on.
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t length, size_t room);

// Choices that follow from the input. It stays an ordinary file, and a failure repeats.
static inline Random random_from(const uint8_t *bytes, size_t length) {
    return random_start((SampleKey){.seed = XXH64(bytes, length, 0)}, 0);
}

static inline bool one_in(Random *random, int32_t count) {
    return random_integer(random, 1, count) == 1;
}

// Exactly as large as was asked for, so that the sanitizer sees any overrun. Two runs with
// different `dirt` disagree if they use what they never wrote.
static inline void *allocate_dirty(size_t bytes, int dirt) {
    void *memory = NULL;
    return memset(checked(posix_memalign(&memory, 64, bytes) ? NULL : memory), dirt, bytes);
}

// The path of a file in memory, which holds these bytes until the next call.
static inline const char *file_holding(const void *bytes, size_t length) {
    static char path[32];
    static int descriptor;
    if (!*path)
        snprintf(path, sizeof path, "/dev/fd/%d", descriptor = memfd_create("input", 0));
    if (ftruncate(descriptor, 0) != 0 || pwrite(descriptor, bytes, length, 0) != (ssize_t)length)
        abort();
    return path;
}

// For a file whose name matters. Targets run in a folder of their own.
static inline void write_file(const char *path, const void *bytes, size_t length) {
    unlink(path);
    FILE *file = checked(fopen(path, "wb"));
    if (fwrite(bytes, 1, length, file) != length || fclose(file) != 0)
        abort();
}

static inline void assert_confined(const char *path) {
    assert(*path != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../"));
}
