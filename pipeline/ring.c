#include "pipeline/ring.h"

#include "base/util.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// The trainer holds two batches while it asks for a third.
enum { FEWEST_SLOTS = 3, USUAL_SLOTS = 8, WANTED_ROWS = 4096 };

typedef struct {
    pthread_mutex_t lock;
    atomic_bool is_ready;
    cl_mem pin;
} Slot;

struct Ring {
    RingShape shape;
    RingMemory memory;
    ClMirror mirror;
    Slot import; // its lock and flag guard `mirror.buffer`
    Slot *slots;
    size_t *queue; // of free slots
    size_t freed, handed_over;
    size_t shift; // from a batch's number to its place in the queue
};

RingShape ring_plan(TensorType type, size_t batch_rows, size_t epoch_batches, size_t bytes) {
    // Slots are pinned one by one, and the spare page keeps a copy from spanning two.
    size_t slot_bytes = round_up(batch_rows * tensor_bytes(type), PAGE) + PAGE;
    size_t useful = MAX(MIN(WANTED_ROWS / batch_rows, 2 * epoch_batches), USUAL_SLOTS);
    return (RingShape){type, slot_bytes, MAX(MIN(useful, bytes / slot_bytes), FEWEST_SLOTS)};
}

Ring *ring_open(RingShape shape, RingMemory memory, Error *error) {
    size_t bytes = shape.slot_bytes * shape.slot_count;
    void *host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory.host, 0);
    if (host == MAP_FAILED) {
        error_set(error, "cannot map the loader's memory: %s", strerror(errno));
        return NULL;
    }
    Ring *ring = allocate_zeroed(1, sizeof *ring);
    *ring = (Ring){shape, memory, {host, bytes, NULL}, .import.lock = PTHREAD_MUTEX_INITIALIZER};
    ring->queue = allocate_zeroed(shape.slot_count, sizeof *ring->queue);
    ring->slots = allocate_zeroed(shape.slot_count, sizeof *ring->slots);
    for (size_t i = 0; i < shape.slot_count; i++)
        pthread_mutex_init(&ring->slots[i].lock, NULL);
    return ring;
}

void ring_close(Ring *ring) {
    if (!ring)
        return;
    for (size_t i = 0; i < ring->shape.slot_count; i++)
        cl_buffer_release(ring->slots[i].pin);
    cl_buffer_release(ring->mirror.buffer);
    munmap(ring->mirror.host, ring->mirror.bytes);
    free(ring->slots);
    free(ring->queue);
    free(ring);
}

bool ring_free_slot(Ring *ring, size_t slot) {
    size_t count = ring->shape.slot_count;
    if (slot >= count || ring->freed - ring->handed_over == count)
        return false;
    ring->queue[ring->freed++ % count] = slot;
    return true;
}

void ring_restart(Ring *ring, size_t batch_number) {
    ring->shift = ring->handed_over - batch_number;
}

size_t ring_end(const Ring *ring) {
    return ring->freed - ring->shift;
}

size_t ring_hand_over(Ring *ring) {
    return ring->queue[ring->handed_over++ % ring->shape.slot_count];
}

static size_t slot_of(const Ring *ring, size_t batch_number) {
    return ring->queue[(batch_number + ring->shift) % ring->shape.slot_count];
}

static uint8_t *slot_start(const Ring *ring, size_t slot) {
    return ring->mirror.host + slot * ring->shape.slot_bytes;
}

uint8_t *ring_place(const Ring *ring, size_t batch_number, size_t place, TensorType type) {
    return size_equals(type.size, ring->shape.type.size)
               ? slot_start(ring, slot_of(ring, batch_number)) + place * tensor_bytes(type)
               : NULL;
}

// Entered with the slot's lock. Without a pin, copies are only slower.
static void pin_and_unlock(Ring *ring, ClContext *context, size_t number) {
    Slot *slot = &ring->slots[number];
    if (!slot->is_ready)
        slot->pin = cl_context_pin(context, slot_start(ring, number), ring->shape.slot_bytes);
    slot->is_ready = true;
    pthread_mutex_unlock(&slot->lock);
}

// While another thread pins this slot, the time goes to one that will be needed next.
static void pin_slot(Ring *ring, ClContext *context, size_t wanted) {
    Slot *slots = ring->slots;
    for (size_t i = wanted; i < ring->shape.slot_count && !slots[wanted].is_ready; i++)
        if (pthread_mutex_trylock(&slots[i].lock) == 0)
            pin_and_unlock(ring, context, i);
    if (slots[wanted].is_ready)
        return;
    pthread_mutex_lock(&slots[wanted].lock);
    pin_and_unlock(ring, context, wanted);
}

const ClMirror *ring_prepare(Ring *ring, ClContext *context, size_t batch_number) {
    if (!ring->import.is_ready) {
        pthread_mutex_lock(&ring->import.lock);
        if (!ring->import.is_ready && ring->memory.device >= 0)
            ring->mirror.buffer =
                cl_context_import(context, ring->memory.device, ring->memory.device_bytes);
        ring->import.is_ready = true;
        pthread_mutex_unlock(&ring->import.lock);
    }
    if (ring->mirror.buffer)
        return &ring->mirror;
    pin_slot(ring, context, slot_of(ring, batch_number));
    return NULL;
}

bool ring_is_mirrored(const Ring *ring) {
    return ring->import.is_ready && ring->mirror.buffer;
}
