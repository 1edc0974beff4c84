#include "services/worker/thread_pool.h"

#include "core/error.h"
#include "engine/net/thread.h"

#include <signal.h>
#include <stdlib.h>

struct pat__thread_pool {
    void (*run)(pat__link *item);
    /* The threads use the signal mask of the pool's creator, because programs that a handler starts
     * inherit it. */
    sigset_t signal_mask;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    pat__list items;
    size_t unfinished;
    bool closing;
    size_t count, max_threads;
    pthread_t threads[];
};

static void *take_items(void *arg) {
    pat__thread_pool *const pool = arg;
    pthread_sigmask(SIG_SETMASK, &pool->signal_mask, NULL);
    pthread_mutex_lock(&pool->mutex);
    while (!pool->closing || !pat__list_empty(&pool->items)) {
        pat__link *const item = pool->items.next;
        if (pat__list_empty(&pool->items)) {
            pthread_cond_wait(&pool->changed, &pool->mutex);
            continue;
        }
        pat__list_remove(item);
        pthread_mutex_unlock(&pool->mutex);
        pool->run(item);
        pthread_mutex_lock(&pool->mutex);
        pool->unfinished--;
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

static bool add_thread(pat__thread_pool *pool, pat_error *err) {
    const bool started = pat__thread_start(&pool->threads[pool->count], take_items, pool, err);
    pool->count += started;
    return started;
}

pat__thread_pool *pat__thread_pool_new(size_t max_threads, void (*run)(pat__link *item),
                                       pat_error *err) {
    pat__thread_pool *const pool = malloc(sizeof *pool + max_threads * sizeof(pthread_t));
    if (!pool) {
        pat__out_of_memory(err);
        return NULL;
    }
    *pool = (pat__thread_pool){.run = run,
                               .mutex = PTHREAD_MUTEX_INITIALIZER,
                               .changed = PTHREAD_COND_INITIALIZER,
                               .max_threads = max_threads};
    pthread_sigmask(SIG_SETMASK, NULL, &pool->signal_mask);
    pat__list_init(&pool->items);
    if (add_thread(pool, err))
        return pool;
    free(pool);
    return NULL;
}

void pat__thread_pool_add(pat__thread_pool *pool, pat__link *item) {
    pthread_mutex_lock(&pool->mutex);
    pat__list_move(&pool->items, item);
    const bool needs_thread = ++pool->unfinished > pool->count && pool->count < pool->max_threads;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_signal(&pool->changed);
    if (needs_thread)
        add_thread(pool, NULL); /* If this fails, the item waits for a free thread. */
}

void pat__thread_pool_free(pat__thread_pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    for (size_t i = 0; i < pool->count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}
