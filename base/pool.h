// Recycles large buffers under a byte limit. Every function is thread-safe.
//
// A thread that waits on a pool must hold no block of it, and all threads must take several pools
// in one order.
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct Pool Pool;
typedef struct Allocator Allocator;

typedef struct Block {
    uint8_t *bytes; // NULL for device memory
    void *handle;   // the allocator's own
    size_t size;
    size_t surcharge;
    const Allocator *allocator;
    Pool *pool;
    struct Block *next_idle;
    _Atomic int sharers; // beside whoever acquired it
} Block;

struct Allocator {
    bool (*create)(void *owner, Block *block, Error *error); // `size` is set
    void (*destroy)(void *owner, Block *block);
    void *owner;
};

extern const Allocator HEAP_ALLOCATOR;

typedef enum {
    POOL_WAIT,  // for room; a request above the limit waits until it has the pool to itself
    POOL_TRY,   // return POOL_FULL rather than wait
    POOL_FORCE, // go over the limit rather than wait
} PoolMode;

typedef struct {
    const Allocator *allocator;
    size_t size;
    size_t surcharge; // memory that a library will allocate by itself while the block is held
    PoolMode mode;
} PoolRequest;

typedef enum { POOL_OK, POOL_FULL, POOL_FAILED } PoolResult;

typedef struct {
    size_t peak_bytes, allocated, reused;
} PoolStats;

// The bytes of several pools together. Zero-initialise to start.
typedef struct {
    _Atomic size_t bytes, peak_bytes;
} PoolTotal;

Pool *pool_create(size_t limit);
void pool_count_in(Pool *pool, PoolTotal *total); // before its first use
void pool_destroy(Pool *pool); // accepts NULL; every block must have been released
void pool_trim(Pool *pool);    // frees the blocks that nobody holds
size_t pool_limit(const Pool *pool);
PoolStats pool_stats(Pool *pool);

// The block may be larger than asked for and holds stale bytes. `error` is set for POOL_FAILED.
PoolResult pool_acquire(Pool *pool, PoolRequest request, Block **block, Error *error);

// The block then needs one more release.
Block *pool_share(Block *block);

// Clears the pointer, which may already be NULL.
void pool_release(Block **block);
