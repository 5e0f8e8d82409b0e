// What the programs that time a decoder share.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REQUIRE(call) require((int)(call), #call)

enum { MAX_THREADS = 1024, WARM_UP_STEPS = 2 };

typedef struct {
    const unsigned char *bytes;
    size_t length;
} File;

// Decodes some images on the numbered thread, and returns how many.
typedef int (*Step)(int thread);

typedef struct {
    pthread_t id;
    pthread_barrier_t *warmed_up;
    Step step;
    int number;
    double seconds, rate;
} Timer;

static void require(int status, const char *call) {
    if (status == 0)
        return;
    fprintf(stderr, "%s failed with status %d\n", call, status);
    _Exit(1);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static File *read_files(char **paths, int count) {
    File *files = calloc((size_t)count, sizeof *files);
    for (int i = 0; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        REQUIRE(!files || !file || fseek(file, 0, SEEK_END));
        size_t length = (size_t)ftell(file);
        unsigned char *bytes = malloc(length);
        REQUIRE(!bytes || fseek(file, 0, SEEK_SET) || fread(bytes, 1, length, file) != length);
        fclose(file);
        files[i] = (File){bytes, length};
    }
    return files;
}

static void *time_steps(void *argument) {
    Timer *timer = argument;
    for (int i = 0; i < WARM_UP_STEPS; i++)
        timer->step(timer->number);
    pthread_barrier_wait(timer->warmed_up);
    double began = seconds_now(), images = 0;
    while (seconds_now() - began < timer->seconds)
        images += timer->step(timer->number);
    timer->rate = images / (seconds_now() - began);
    return NULL;
}

// Prints the images a second of all threads together.
static void print_rate(Step step, int threads, double seconds) {
    static Timer timers[MAX_THREADS];
    static pthread_barrier_t warmed_up;
    pthread_barrier_init(&warmed_up, NULL, (unsigned)threads);
    for (int i = 0; i < threads; i++) {
        timers[i] = (Timer){.warmed_up = &warmed_up, .step = step, .number = i, .seconds = seconds};
        REQUIRE(pthread_create(&timers[i].id, NULL, time_steps, &timers[i]));
    }
    double rate = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(timers[i].id, NULL);
        rate += timers[i].rate;
    }
    printf("%.1f\n", rate);
}
