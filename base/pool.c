#include "base/pool.h"

#include "base/util.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t limit, held_bytes, idle_bytes;
    size_t next_ticket, served_ticket; // waiters go in turn, or a large request would starve
    Block *idle;
    PoolStats stats;
    PoolTotal *total;
    size_t counted_bytes; // in `total`
};

// Straight from the kernel: malloc keeps freed aligned blocks, which the limit has stopped
// counting.
static bool heap_create(void *owner, Block *block, Error *error) {
    (void)owner;
    size_t slack = block->size >= HUGE_PAGE ? HUGE_PAGE : 0, size = round_up(block->size, PAGE);
    uint8_t *start =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return FAIL(error, "out of memory for a buffer of %zu bytes", block->size);
    block->bytes = start;
    if (!slack)
        return true;
    size_t skipped = -(uintptr_t)start % HUGE_PAGE;
    block->bytes += skipped;
    if (skipped)
        munmap(start, skipped);
    munmap(block->bytes + size, slack - skipped);
    madvise(block->bytes, size, MADV_HUGEPAGE); // far fewer page faults, and far quicker to pin
    return true;
}

static void heap_destroy(void *owner, Block *block) {
    (void)owner;
    munmap(block->bytes, block->size);
}

const Allocator HEAP_ALLOCATOR = {heap_create, heap_destroy, NULL};

Pool *pool_create(size_t limit) {
    Pool *pool = allocate_zeroed(1, sizeof *pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    pool->limit = limit;
    return pool;
}

void pool_count_in(Pool *pool, PoolTotal *total) {
    pool->total = total;
}

// Locked.
static void count_bytes(Pool *pool) {
    size_t bytes = pool->held_bytes + pool->idle_bytes;
    pool->stats.peak_bytes = MAX(pool->stats.peak_bytes, bytes);
    if (!pool->total || bytes == pool->counted_bytes)
        return;
    size_t change = bytes - pool->counted_bytes; // may wrap
    size_t total = atomic_fetch_add(&pool->total->bytes, change) + change;
    pool->counted_bytes = bytes;
    for (size_t peak = pool->total->peak_bytes;
         peak < total && !atomic_compare_exchange_weak(&pool->total->peak_bytes, &peak, total);) {
    }
}

static void destroy_blocks(Block *block) {
    while (block) {
        Block *next = block->next_idle;
        block->allocator->destroy(block->allocator->owner, block);
        free(block);
        block = next;
    }
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    assert(!pool->held_bytes);
    destroy_blocks(pool->idle);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_trim(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    Block *idle = pool->idle;
    pool->idle = NULL;
    pool->idle_bytes = 0;
    count_bytes(pool);
    pthread_mutex_unlock(&pool->lock);
    destroy_blocks(idle);
}

size_t pool_limit(const Pool *pool) {
    return pool->limit;
}

PoolStats pool_stats(Pool *pool) {
    pthread_mutex_lock(&pool->lock);
    PoolStats stats = pool->stats;
    pthread_mutex_unlock(&pool->lock);
    return stats;
}

static bool has_room(const Pool *pool, size_t bytes) {
    return pool->held_bytes + bytes <= pool->limit;
}

// Powers of two make reuse likely, but are too wasteful for a block that nears the limit.
static size_t size_to_allocate(const Pool *pool, PoolRequest request) {
    size_t size = PAGE;
    while (size < request.size)
        size *= 2;
    bool affordable = size <= pool->limit / 4 && has_room(pool, size + request.surcharge);
    return affordable ? size : request.size;
}

static Block *unlink_idle(Pool *pool, Block **link) {
    Block *block = *link;
    *link = block->next_idle;
    block->next_idle = NULL;
    pool->idle_bytes -= block->size;
    return block;
}

static void evict(Pool *pool, Block **link, Block **evicted) {
    Block *block = unlink_idle(pool, link);
    block->next_idle = *evicted;
    *evicted = block;
}

// Takes the smallest idle block that serves. Failing that, one that is too small is evicted, so
// that growing needs replace blocks instead of piling them up.
static Block *take_idle(Pool *pool, PoolRequest request, Block **evicted) {
    Block **best = NULL, **outgrown = NULL;
    for (Block **link = &pool->idle; *link; link = &(*link)->next_idle) {
        size_t size = (*link)->size;
        if ((*link)->allocator != request.allocator)
            continue;
        if (size < request.size)
            outgrown = link;
        else if (has_room(pool, size + request.surcharge) && (!best || size < (*best)->size))
            best = link;
    }
    if (!best && outgrown)
        evict(pool, outgrown, evicted);
    return best ? unlink_idle(pool, best) : NULL;
}

static bool admit(Pool *pool, PoolRequest request) {
    size_t bytes = request.size + request.surcharge;
    if (request.mode != POOL_WAIT)
        return request.mode == POOL_FORCE || has_room(pool, bytes);
    size_t ticket = pool->next_ticket++;
    while (ticket != pool->served_ticket || (pool->held_bytes && !has_room(pool, bytes)))
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->served_ticket++;
    pthread_cond_broadcast(&pool->changed);
    return true;
}

static void give_back(Block *block, bool keep) {
    Pool *pool = block->pool;
    pthread_mutex_lock(&pool->lock);
    pool->held_bytes -= block->size + block->surcharge;
    if (keep) {
        block->next_idle = pool->idle;
        pool->idle = block;
        pool->idle_bytes += block->size;
    }
    count_bytes(pool);
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    if (!keep)
        free(block);
}

PoolResult pool_acquire(Pool *pool, PoolRequest request, Block **result, Error *error) {
    request.size = round_up(MAX(request.size, 1), 256);
    pthread_mutex_lock(&pool->lock);
    if (!admit(pool, request)) {
        pthread_mutex_unlock(&pool->lock);
        return POOL_FULL;
    }
    Block *evicted = NULL, *block = take_idle(pool, request, &evicted);
    bool reused = block;
    if (!reused) {
        block = allocate_zeroed(1, sizeof *block);
        *block = (Block){
            .size = size_to_allocate(pool, request), .allocator = request.allocator, .pool = pool};
    }
    block->surcharge = request.surcharge;
    block->sharers = 0;
    pool->held_bytes += block->size + block->surcharge;
    while (pool->idle && !has_room(pool, pool->idle_bytes))
        evict(pool, &pool->idle, &evicted);
    ++*(reused ? &pool->stats.reused : &pool->stats.allocated);
    count_bytes(pool);
    pthread_mutex_unlock(&pool->lock);

    destroy_blocks(evicted);
    if (!reused && !request.allocator->create(request.allocator->owner, block, error)) {
        give_back(block, false);
        return POOL_FAILED;
    }
    *result = block;
    return POOL_OK;
}

Block *pool_share(Block *block) {
    block->sharers++;
    return block;
}

void pool_release(Block **pointer) {
    Block *block = *pointer;
    *pointer = NULL;
    if (!block || block->sharers-- > 0)
        return;
    bool keep = block->size <= block->pool->limit;
    if (!keep)
        block->allocator->destroy(block->allocator->owner, block);
    give_back(block, keep);
}
