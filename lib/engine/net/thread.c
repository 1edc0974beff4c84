#include "engine/net/thread.h"

#include "core/error.h"

#include <signal.h>

bool pat__thread_start(pthread_t *thread, void *(*body)(void *), void *arg, pat_error *err) {
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    const bool started = pthread_create(thread, NULL, body, arg) == 0;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return started || pat__error(err, PAT_ENOMEM, "cannot start a thread");
}
