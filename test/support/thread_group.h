/* thread_group - runs a function on several threads. Mark the test .threaded = true. */
#ifndef SUPPORT_THREADS_H
#define SUPPORT_THREADS_H

#include "base.h"

typedef struct thread_group thread_group;

/* index counts from 0. */
typedef void thread_fn(size_t index, void *arg);

/* Starts count threads, which enter body together. */
thread_group *threads_start(size_t count, thread_fn *body, void *arg);

/* Waits for them all, and frees the group. */
void threads_join(thread_group *group);

#endif
