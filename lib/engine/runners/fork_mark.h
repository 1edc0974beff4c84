/* Tells whether this is still the process that made the mark, without a system call. */
#ifndef PAT__FORK_MARK_H
#define PAT__FORK_MARK_H

#include <stdbool.h>
#include <unistd.h>

typedef struct {
    bool *page; /* A forked child finds it zeroed. NULL if the kernel would not arrange that. */
    pid_t pid;
} pat__fork_mark;

void pat__fork_mark_init(pat__fork_mark *mark);
void pat__fork_mark_destroy(const pat__fork_mark *mark);

static inline bool pat__is_same_process(const pat__fork_mark *mark) {
    return mark->page ? *mark->page : mark->pid == getpid();
}

#endif
