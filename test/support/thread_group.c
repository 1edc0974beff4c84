#include "thread_group.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct thread_group {
    thread_fn *body;
    void *arg;
    pthread_barrier_t start;
    atomic_size_t entered;
    size_t count;
    pthread_t threads[];
};

static void *run_member(void *arg) {
    thread_group *group = arg;
    size_t index = group->entered++;
    pthread_barrier_wait(&group->start);
    group->body(index, group->arg);
    return NULL;
}

thread_group *threads_start(size_t count, thread_fn *body, void *arg) {
    thread_group *group = allocate(sizeof *group + count * sizeof(pthread_t));
    group->body = body;
    group->arg = arg;
    group->count = count;
    pthread_barrier_init(&group->start, NULL, (unsigned)count);
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&group->threads[i], NULL, run_member, group) != 0)
            fatal("cannot start thread %zu of %zu", i + 1, count);
    return group;
}

void threads_join(thread_group *group) {
    for (size_t i = 0; i < group->count; i++)
        pthread_join(group->threads[i], NULL);
    pthread_barrier_destroy(&group->start);
    free(group);
}
