#include "ops/weight_cache.h"

#include "base/util.h"

#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

enum { SLOT_COUNT = 4096, MOST_PROBES = 8 };

#define LARGEST_TABLE (64 * KIB)

static _Alignas(CachedWeights) uint8_t storage[4 * MIB];
static _Atomic size_t stored_bytes;
static const CachedWeights *_Atomic slots[SLOT_COUNT + MOST_PROBES];

static size_t first_slot(WeightKey key) {
    return XXH64(&key, sizeof key, 0) % SLOT_COUNT;
}

const CachedWeights *weight_cache_find(WeightKey key) {
    for (size_t first = first_slot(key), i = first; i < first + MOST_PROBES; i++) {
        const CachedWeights *weights = slots[i];
        if (!weights || memcmp(&weights->key, &key, sizeof key) == 0)
            return weights;
    }
    return NULL;
}

CachedWeights *weight_cache_reserve(size_t table_bytes) {
    size_t bytes = sizeof(CachedWeights) + table_bytes;
    if (table_bytes > LARGEST_TABLE || stored_bytes + bytes > sizeof storage)
        return NULL;
    size_t offset = atomic_fetch_add(&stored_bytes, bytes);
    return offset + bytes <= sizeof storage ? (CachedWeights *)(storage + offset) : NULL;
}

void weight_cache_publish(const CachedWeights *weights) {
    for (size_t first = first_slot(weights->key), i = first; i < first + MOST_PROBES; i++) {
        const CachedWeights *empty = NULL;
        if (atomic_compare_exchange_strong(&slots[i], &empty, weights))
            return;
    }
}
