#include "pipeline/readahead.h"

#include "base/machine.h"
#include "base/util.h"
#include "io/image_file.h"

#include <pthread.h>
#include <stdlib.h>

// Several threads, because opening a cold file waits too.
enum { THREADS = 8, MOST_SAMPLES_AHEAD = 1024 };
#define MOST_BYTES_AHEAD (128 * MIB)

struct Readahead {
    const Job *job;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t threads[THREADS];
    size_t thread_count;
    size_t claimed, next; // sample numbers: the workers' next, and ours
    size_t cold_until;    // each miss moves it on
    double usual_bytes;
    bool stopping;
};

Readahead *readahead_create(const Job *job) {
    Readahead *readahead = allocate_zeroed(1, sizeof *readahead);
    *readahead = (Readahead){job, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                             .usual_bytes = (double)MOST_BYTES_AHEAD / THREADS};
    return readahead;
}

static bool has_work(const Readahead *readahead) {
    size_t ahead = readahead->next - readahead->claimed;
    return readahead->next < MIN(readahead->cold_until, readahead->job->order.end) &&
           ahead < MOST_SAMPLES_AHEAD && (double)ahead * readahead->usual_bytes < MOST_BYTES_AHEAD;
}

// Returns the bytes asked for. Whatever is wrong with a file is for its worker to find.
static size_t request(const Job *job, size_t number) {
    Sample sample = order_sample(&job->order, number);
    return job_skips(job, sample) ? 0
                                  : image_file_request(listing_file(job->listing, sample.index),
                                                       listing_member(job->listing, sample.index));
}

static void *read_ahead(void *argument) {
    Readahead *readahead = argument;
    long blocks_read = 0;
    pthread_mutex_lock(&readahead->lock);
    while (!readahead->stopping) {
        if (!has_work(readahead)) {
            pthread_cond_wait(&readahead->changed, &readahead->lock);
            continue;
        }
        size_t number = readahead->next++;
        pthread_cond_signal(&readahead->changed);
        pthread_mutex_unlock(&readahead->lock);
        size_t bytes = request(readahead->job, number);
        bool missed = machine_thread_read_more(&blocks_read);
        pthread_mutex_lock(&readahead->lock);
        readahead->usual_bytes += ((double)bytes - readahead->usual_bytes) / 8;
        if (missed)
            readahead->cold_until = readahead->next + MOST_SAMPLES_AHEAD;
    }
    pthread_mutex_unlock(&readahead->lock);
    return NULL;
}

void readahead_advance(Readahead *readahead, size_t next_sample) {
    pthread_mutex_lock(&readahead->lock);
    readahead->claimed = next_sample;
    readahead->next = MAX(readahead->next, next_sample);
    if (has_work(readahead))
        pthread_cond_signal(&readahead->changed);
    pthread_mutex_unlock(&readahead->lock);
}

void readahead_note_miss(Readahead *readahead) {
    pthread_mutex_lock(&readahead->lock);
    readahead->cold_until = readahead->next + MOST_SAMPLES_AHEAD;
    while (has_work(readahead) && readahead->thread_count < THREADS &&
           pthread_create(&readahead->threads[readahead->thread_count], NULL, read_ahead,
                          readahead) == 0)
        readahead->thread_count++;
    pthread_mutex_unlock(&readahead->lock);
}

void readahead_destroy(Readahead *readahead) {
    pthread_mutex_lock(&readahead->lock);
    readahead->stopping = true;
    pthread_cond_broadcast(&readahead->changed);
    pthread_mutex_unlock(&readahead->lock);
    for (size_t i = 0; i < readahead->thread_count; i++)
        pthread_join(readahead->threads[i], NULL);
    free(readahead);
}
