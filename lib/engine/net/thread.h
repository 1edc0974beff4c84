/* Threads of the library's own. */
#ifndef PAT__THREAD_H
#define PAT__THREAD_H

#include "patterns/core.h"

#include <pthread.h>

/* The thread blocks all signals, so that the application's never land on it. */
bool pat__thread_start(pthread_t *thread, void *(*body)(void *), void *arg, pat_error *err);

#endif
