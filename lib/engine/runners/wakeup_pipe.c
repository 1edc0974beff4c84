#include "engine/runners/wakeup_pipe.h"

#include "core/error.h"

#include <sys/socket.h>
#include <unistd.h>

/* Both descriptors are in one word, so that they appear together without a lock. */
static int reading_end(uint64_t ends) {
    return (int)(uint32_t)ends;
}

static int writing_end(uint64_t ends) {
    return (int)(ends >> 32);
}

static void close_ends(uint64_t ends) {
    if (ends != 0) {
        close(reading_end(ends));
        close(writing_end(ends));
    }
}

int pat__wakeup_pipe_fd(pat__wakeup_pipe *self, pat_error *err) {
    uint64_t ends = self->ends;
    int pair[2];
    if (ends != 0)
        return reading_end(ends);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, pair) != 0) {
        pat__error(err, PAT_EUNAVAILABLE, "cannot open a socket pair: too many open files");
        return -1;
    }
    const uint64_t made = (uint64_t)pair[1] << 32 | (uint32_t)pair[0];
    if (atomic_compare_exchange_strong(&self->ends, &ends, made))
        return pair[0];
    close_ends(made);
    return reading_end(ends);
}

void pat__wakeup_pipe_signal(const pat__wakeup_pipe *self) {
    const uint64_t ends = self->ends;
    if (ends != 0)
        (void)send(writing_end(ends), "!", 1, MSG_NOSIGNAL);
}

void pat__wakeup_pipe_clear(const pat__wakeup_pipe *self) {
    const uint64_t ends = self->ends;
    char bytes[64];
    while (ends != 0 && recv(reading_end(ends), bytes, sizeof bytes, 0) > 0)
        continue;
}

void pat__wakeup_pipe_close(pat__wakeup_pipe *self) {
    close_ends(atomic_exchange(&self->ends, 0));
}
