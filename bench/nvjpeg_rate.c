// usage: nvjpeg_rate THREADS SECONDS FILE...
// Prints how many images a second NVIDIA's JPEG hardware decodes from host memory into GPU memory.
// It reads no files and resizes nothing while timed, so this is a ceiling for DALI's decoder.
#include <cuda_runtime_api.h>
#include <nvjpeg.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCH = 256, WARM_UP_BATCHES = 3, MAX_THREADS = 16 };

typedef struct {
    nvjpegHandle_t library;
    nvjpegJpegState_t state;
    cudaStream_t stream;
    const unsigned char *files[BATCH];
    size_t lengths[BATCH];
    nvjpegImage_t pictures[BATCH];
    double rate;
} Decoder;

static pthread_barrier_t warmed_up;
static double duration;

static void require(int status, const char *call) {
    if (status == 0)
        return;
    fprintf(stderr, "%s failed with status %d\n", call, status);
    _Exit(1);
}

#define REQUIRE(call) require((int)(call), #call)

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static unsigned char *read_file(const char *path, size_t *length) {
    FILE *file = fopen(path, "rb");
    REQUIRE(!file || fseek(file, 0, SEEK_END));
    *length = (size_t)ftell(file);
    unsigned char *bytes = malloc(*length);
    REQUIRE(!bytes || fseek(file, 0, SEEK_SET) || fread(bytes, 1, *length, file) != *length);
    fclose(file);
    return bytes;
}

// Returns 0 for a file that the hardware does not take.
static int add_file(Decoder *decoder, nvjpegJpegStream_t header, int slot, const char *path) {
    size_t length;
    unsigned char *bytes = read_file(path, &length);
    int declined = 1;
    if (nvjpegJpegStreamParseHeader(decoder->library, bytes, length, header) ||
        nvjpegDecodeBatchedSupported(decoder->library, header, &declined) || declined) {
        free(bytes);
        return 0;
    }
    int components, widths[NVJPEG_MAX_COMPONENT], heights[NVJPEG_MAX_COMPONENT];
    nvjpegChromaSubsampling_t sampling;
    REQUIRE(nvjpegGetImageInfo(decoder->library, bytes, length, &components, &sampling, widths,
                               heights));
    decoder->files[slot] = bytes;
    decoder->lengths[slot] = length;
    nvjpegImage_t *picture = &decoder->pictures[slot];
    picture->pitch[0] = (3 * (size_t)widths[0] + 255) / 256 * 256;
    REQUIRE(cudaMalloc((void **)&picture->channel[0], picture->pitch[0] * (size_t)heights[0]));
    return 1;
}

// Threads take up the list where the one before left it, so that every file weighs about the same.
static void prepare(Decoder *decoder, char **paths, int path_count, int *next_path) {
    nvjpegJpegStream_t header;
    REQUIRE(nvjpegCreateEx(NVJPEG_BACKEND_HARDWARE, NULL, NULL, 0, &decoder->library));
    REQUIRE(nvjpegJpegStateCreate(decoder->library, &decoder->state));
    REQUIRE(nvjpegJpegStreamCreate(decoder->library, &header));
    REQUIRE(nvjpegDecodeBatchedInitialize(decoder->library, decoder->state, BATCH, 1,
                                          NVJPEG_OUTPUT_RGBI));
    REQUIRE(cudaStreamCreateWithFlags(&decoder->stream, cudaStreamNonBlocking));
    for (int filled = 0, tried = 0; filled < BATCH; tried++) {
        require(!filled && tried == path_count, "finding a file that the hardware takes");
        filled += add_file(decoder, header, filled, paths[(*next_path)++ % path_count]);
    }
}

static void decode_batch(Decoder *decoder) {
    REQUIRE(nvjpegDecodeBatched(decoder->library, decoder->state, decoder->files, decoder->lengths,
                                decoder->pictures, decoder->stream));
    REQUIRE(cudaStreamSynchronize(decoder->stream));
}

static void *measure(void *argument) {
    Decoder *decoder = argument;
    REQUIRE(cudaSetDevice(0)); // the hardware decoder needs a context on its own thread
    for (int i = 0; i < WARM_UP_BATCHES; i++)
        decode_batch(decoder);
    pthread_barrier_wait(&warmed_up);
    double began = seconds_now(), images = 0;
    for (; seconds_now() - began < duration; images += BATCH)
        decode_batch(decoder);
    decoder->rate = images / (seconds_now() - began);
    return NULL;
}

int main(int argc, char **argv) {
    static Decoder decoders[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    int count = argc > 3 ? atoi(argv[1]) : 0, next_path = 0;
    if (count < 1 || count > MAX_THREADS) {
        fputs("usage: nvjpeg_rate THREADS SECONDS FILE...\n", stderr);
        return 2;
    }
    duration = atof(argv[2]);
    pthread_barrier_init(&warmed_up, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        prepare(&decoders[i], argv + 3, argc - 3, &next_path);
    for (int i = 0; i < count; i++)
        REQUIRE(pthread_create(&threads[i], NULL, measure, &decoders[i]));
    double rate = 0;
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        rate += decoders[i].rate;
    }
    printf("%.0f\n", rate);
    return 0;
}
