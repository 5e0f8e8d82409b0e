#include "base/pool.h"
#include "base/util.h"
#include "ops/random.h"

#include <criterion/criterion.h>
#include <pthread.h>
#include <stdatomic.h>

static PoolResult acquire(Pool *pool, size_t size, size_t surcharge, PoolMode mode, Block **block) {
    return pool_acquire(pool, (PoolRequest){&HEAP_ALLOCATOR, size, surcharge, mode}, block,
                        &(Error){0});
}

Test(pool, a_released_block_is_reused) {
    Pool *pool = pool_create(MIB);
    Block *block = NULL;
    for (size_t size = 9000; size > 1000; size -= 1000) {
        cr_assert_eq(acquire(pool, size, 0, POOL_WAIT, &block), POOL_OK);
        cr_assert_geq(block->size, size);
        pool_release(&block);
        cr_assert_null(block);
    }
    cr_assert(pool_stats(pool).allocated == 1 && pool_stats(pool).reused == 7);
    pool_destroy(pool);
}

Test(pool, only_force_passes_the_limit_and_surcharges_count) {
    Pool *pool = pool_create(MIB);
    Block *first = NULL, *second = NULL;
    cr_assert_eq(acquire(pool, 300 * KIB, 400 * KIB, POOL_TRY, &first), POOL_OK);
    cr_assert_eq(acquire(pool, 400 * KIB, 0, POOL_TRY, &second), POOL_FULL);
    cr_assert_eq(acquire(pool, 400 * KIB, 0, POOL_FORCE, &second), POOL_OK);
    cr_assert_eq(pool_stats(pool).peak_bytes, 1100 * KIB);
    pool_release(&first);
    pool_release(&second);
    pool_destroy(pool);
}

static Pool *shared_pool;
static atomic_size_t held_bytes, next_seed, violations, acquisitions;

static void *churn(void *unused) {
    Random random = random_start((SampleKey){.seed = next_seed++}, 0);
    for (int i = 0; i < 2000; i++) {
        size_t size = i % 100 ? (size_t)random_integer(&random, 1, 400 * 1024) : 3 * MIB;
        Block *block = NULL;
        acquisitions += acquire(shared_pool, size, 0, POOL_WAIT, &block) == POOL_OK;
        size_t held = atomic_fetch_add(&held_bytes, block->size) + block->size;
        violations += held > MIB && held != block->size;
        sched_yield();
        held_bytes -= block->size;
        pool_release(&block);
    }
    return unused;
}

Test(pool, threads_stay_under_the_limit_and_a_larger_request_runs_alone, .timeout = 120) {
    shared_pool = pool_create(MIB);
    pthread_t threads[6];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, churn, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    cr_assert(acquisitions == 12000 && violations == 0);
    cr_assert_eq(pool_stats(shared_pool).peak_bytes, 3 * MIB);
    pool_destroy(shared_pool);
}
