#include "cl/program.h"

#include "base/text.h"
#include "base/util.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <xxhash.h>

extern const char KERNEL_SOURCE[]; // generated from the shared headers and cl/kernels

static const char OPTIONS[] = "-cl-std=CL1.2 -w";

#define LARGEST_BINARY (256 * MIB)

// A cache file is this, then the binary. Drivers may crash on a damaged one, hence the checksum.
typedef struct {
    uint64_t length, checksum;
} EntryHeader;

// Creates the folder if it can. NULL if there is no home to put it in.
static char *entry_path(const ClDevice *device) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if ((!base || !*base) && !home)
        return NULL;
    Text path = {0};
    text_printf(&path, "%s%s", base && *base ? base : home, base && *base ? "" : "/.cache");
    mkdir(path.bytes, 0700);
    text_add(&path, "/gpuprep");
    mkdir(path.bytes, 0700);
    const char *parts[] = {KERNEL_SOURCE,   OPTIONS,        device->name,
                           device->version, device->driver, device->platform_name};
    uint64_t key = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        key = XXH64(parts[i], strlen(parts[i]), key);
    text_printf(&path, "/%016" PRIx64 ".bin", key);
    return path.bytes;
}

static unsigned char *read_entry(const char *path, size_t *length) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    EntryHeader header;
    unsigned char *binary = NULL;
    if (fread(&header, sizeof header, 1, file) == 1 && header.length <= LARGEST_BINARY) {
        *length = header.length;
        binary = allocate_zeroed(*length, 1);
        if (fread(binary, *length, 1, file) != 1 || XXH64(binary, *length, 0) != header.checksum) {
            free(binary);
            binary = NULL;
        }
    }
    fclose(file);
    return binary;
}

static cl_program load_cached(cl_context context, const ClDevice *device, const char *path) {
    size_t length = 0;
    unsigned char *binary = read_entry(path, &length);
    if (!binary)
        return NULL;
    cl_program program = opencl.CreateProgramWithBinary(
        context, 1, &device->id, &length, (const unsigned char *[]){binary}, NULL, NULL);
    free(binary);
    if (program && opencl.BuildProgram(program, 1, &device->id, OPTIONS, NULL, NULL)) {
        opencl.ReleaseProgram(program);
        return NULL;
    }
    return program;
}

static bool write_entry(FILE *file, cl_program program) {
    size_t length = 0;
    opencl.GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof length, &length, NULL);
    unsigned char *binary = allocate_zeroed(length, 1);
    bool written =
        !opencl.GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    EntryHeader header = {length, XXH64(binary, length, 0)};
    written = written && fwrite(&header, sizeof header, 1, file) && fwrite(binary, length, 1, file);
    free(binary);
    return written;
}

// A cache that cannot be written only costs the next run a build.
static void save_cached(cl_program program, const char *path) {
    char *temporary = format_string("%s.%d", path, (int)getpid());
    FILE *file = fopen(temporary, "wbe");
    if (file) {
        bool written = write_entry(file, program);
        if (fclose(file) != 0 || !written || rename(temporary, path) != 0)
            unlink(temporary);
    }
    free(temporary);
}

static cl_program compile(cl_context context, const ClDevice *device, Error *error) {
    cl_int status;
    cl_program program =
        opencl.CreateProgramWithSource(context, 1, (const char *[]){KERNEL_SOURCE}, NULL, &status);
    if (!cl_check(status, "create a program", error))
        return NULL;
    status = opencl.BuildProgram(program, 1, &device->id, OPTIONS, NULL, NULL);
    if (status == CL_SUCCESS)
        return program;
    size_t length = 0;
    opencl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &length);
    char *log = allocate_zeroed(length + 1, 1);
    opencl.GetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, length, log, NULL);
    error_set(error, "OpenCL could not build the kernels (error %d): %s", status, log);
    free(log);
    opencl.ReleaseProgram(program);
    return NULL;
}

cl_program cl_program_build(cl_context context, const ClDevice *device, Error *error) {
    char *path = entry_path(device);
    cl_program program = path ? load_cached(context, device, path) : NULL;
    if (!program && (program = compile(context, device, error)) && path)
        save_cached(program, path);
    free(path);
    return program;
}
