// Batch-sized slots in memory that a trainer shares, where rows are computed in place. The trainer
// may also share GPU memory of the same layout, which then gets the rows that the device computes.
#pragma once

#include "base/tensor_type.h"
#include "cl/batch.h"
#include "cl/context.h"
#include "io/sample.h"

typedef struct Ring Ring;

typedef struct {
    TensorType type;
    size_t slot_bytes, slot_count;
} RingShape;

typedef struct {
    int host, device; // descriptors; the second may be -1
    size_t device_bytes;
} RingMemory;

// With as many slots as keep a GPU busy, if `bytes` allows, and at least three.
RingShape ring_plan(TensorType type, size_t batch_rows, size_t epoch_batches, size_t bytes);

// No slot is free at first.
Ring *ring_open(RingShape shape, RingMemory memory, Error *error);

// Accepts NULL. Call it before the device is closed.
void ring_close(Ring *ring);

// Slots go to batches in the order in which they were freed.
bool ring_free_slot(Ring *ring, size_t slot);

// The next slot will go to this batch. No row may be under way.
void ring_restart(Ring *ring, size_t batch_number);

// The first batch that has no slot yet.
size_t ring_end(const Ring *ring);

// Gives the oldest batch's slot to the trainer.
size_t ring_hand_over(Ring *ring);

// The rest are thread-safe, for batches before ring_end.

// NULL if the row has another type than the ring.
uint8_t *ring_place(const Ring *ring, size_t batch_number, size_t place, TensorType type);

// Readies the batch's slot for copies from the device. NULL if they go to host memory.
const ClMirror *ring_prepare(Ring *ring, ClContext *context, size_t batch_number);

// Whether the rows that the device has computed so far went to the trainer's GPU memory.
bool ring_is_mirrored(const Ring *ring);
