/* A flag that a signal handler can set and any number of loops can watch. */
#ifndef PAT__WAKEUP_PIPE_H
#define PAT__WAKEUP_PIPE_H

#include "patterns/core.h"

#include <stdatomic.h>

/* Zeroed, it is ready. It has no descriptors until it is watched. */
typedef struct {
    atomic_uint_least64_t ends;
} pat__wakeup_pipe;

/* Returns a descriptor that is readable from the next signal until it is cleared, or -1. */
int pat__wakeup_pipe_fd(pat__wakeup_pipe *self, pat_error *err);

void pat__wakeup_pipe_signal(const pat__wakeup_pipe *self);
void pat__wakeup_pipe_clear(const pat__wakeup_pipe *self);
void pat__wakeup_pipe_close(pat__wakeup_pipe *self);

#endif
