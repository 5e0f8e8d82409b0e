// usage: nvjpeg_rate hardware|CUDA BATCH THREADS SECONDS FILE...
// Prints how many images a second nvJPEG decodes from host memory into GPU memory, or 0 if that
// decoder takes none of them. It reads no files and resizes nothing while timed, so this is a
// ceiling for DALI, torchvision and TorchCodec on a GPU.
#include "rate.h"

#include <cuda_runtime_api.h>
#include <nvjpeg.h>
#include <stdbool.h>
#include <string.h>

enum { LARGEST_BATCH = 256 };

typedef struct {
    nvjpegHandle_t library;
    nvjpegJpegState_t state;
    cudaStream_t stream;
    const unsigned char *files[LARGEST_BATCH];
    size_t lengths[LARGEST_BATCH];
    nvjpegImage_t pictures[LARGEST_BATCH];
} Decoder;

static Decoder decoders[MAX_THREADS];
static File *files;
static int file_count, batch;
static bool uses_hardware;

// False for a file that the decoder does not take.
static bool add_file(Decoder *decoder, nvjpegJpegStream_t header, int slot, File file) {
    int declined = 0;
    if (nvjpegJpegStreamParseHeader(decoder->library, file.bytes, file.length, header) ||
        (uses_hardware && nvjpegDecodeBatchedSupported(decoder->library, header, &declined)) ||
        declined)
        return false;
    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t sampling;
    REQUIRE(nvjpegGetImageInfo(decoder->library, file.bytes, file.length, &components, &sampling,
                               widths, heights));
    decoder->files[slot] = file.bytes;
    decoder->lengths[slot] = file.length;
    nvjpegImage_t *picture = &decoder->pictures[slot];
    picture->pitch[0] = (3 * (size_t)widths[0] + 255) / 256 * 256;
    REQUIRE(cudaMalloc((void **)&picture->channel[0], picture->pitch[0] * (size_t)heights[0]));
    return true;
}

// Threads take up the list where the one before left it, so that every file weighs about the same.
static bool prepare(Decoder *decoder, int *next_file) {
    nvjpegJpegStream_t header;
    REQUIRE(nvjpegCreateEx(uses_hardware ? NVJPEG_BACKEND_HARDWARE : NVJPEG_BACKEND_GPU_HYBRID,
                           NULL, NULL, 0, &decoder->library));
    REQUIRE(nvjpegJpegStateCreate(decoder->library, &decoder->state));
    REQUIRE(nvjpegJpegStreamCreate(decoder->library, &header));
    REQUIRE(nvjpegDecodeBatchedInitialize(decoder->library, decoder->state, batch, 1,
                                          NVJPEG_OUTPUT_RGBI));
    REQUIRE(cudaStreamCreateWithFlags(&decoder->stream, cudaStreamNonBlocking));
    int filled = 0;
    for (int tried = 0; filled < batch && (filled || tried < file_count); tried++)
        filled += add_file(decoder, header, filled, files[(*next_file)++ % file_count]);
    return filled;
}

static int decode_batch(int thread) {
    Decoder *decoder = &decoders[thread];
    REQUIRE(cudaSetDevice(0)); // the hardware decoder needs a context on its own thread
    REQUIRE(nvjpegDecodeBatched(decoder->library, decoder->state, decoder->files, decoder->lengths,
                                decoder->pictures, decoder->stream));
    REQUIRE(cudaStreamSynchronize(decoder->stream));
    return batch;
}

int main(int argc, char **argv) {
    int threads = argc > 5 ? atoi(argv[3]) : 0, next_file = 0;
    batch = threads ? atoi(argv[2]) : 0;
    if (threads < 1 || threads > MAX_THREADS || batch < 1 || batch > LARGEST_BATCH) {
        fputs("usage: nvjpeg_rate hardware|CUDA BATCH THREADS SECONDS FILE...\n", stderr);
        return 2;
    }
    uses_hardware = strcmp(argv[1], "hardware") == 0;
    file_count = argc - 5;
    files = read_files(argv + 5, file_count);
    for (int i = 0; i < threads; i++)
        if (!prepare(&decoders[i], &next_file))
            return puts("0") < 0;
    print_rate(decode_batch, threads, atof(argv[4]));
    return 0;
}
