/* A connection that serves one blocking command, or one group of durable writes, at a time. */
#ifndef PAT__DEDICATED_H
#define PAT__DEDICATED_H

#include "engine/pipeline/pipeline.h"

typedef struct {
    pat__pipeline pipeline;
    pat__link link;
    enum { PAT__IDLE, PAT__BLOCKING, PAT__DURABLE } use;
    bool retired; /* It takes no more work, and closes once nobody waits for what it has. */
    pat__list assigned;
    pat__durability durability;
    bool supports_wait, supports_waitaof; /* The server has shown that it accepts them. */
    pat__timer timer; /* Repeats CLIENT UNBLOCK, or retires it when it is idle. */
    int64_t unblock_pause_ms;
} pat__dedicated;

static inline pat__dedicated *pat__dedicated_of(pat__pipeline *pipeline) {
    return PAT__CONTAINER_OF(pipeline, pat__dedicated, pipeline);
}

/* Returns NULL if memory is out. */
pat__dedicated *pat__dedicated_open(pat__endpoint *endpoint);

/* Closes it and frees it. Commands that it has not sent go back to the router. */
void pat__dedicated_free(pat__dedicated *dedicated);

/* Gives it a command. Several must be durable writes that ask for the same durability. */
void pat__dedicated_assign(pat__dedicated *dedicated, pat__command *command);

/* Sends what is due: the assigned commands, and then WAIT. Returns false if it is of no more use,
 * and should be freed. */
bool pat__dedicated_advance(pat__dedicated *dedicated);

/* Asks the server to end a blocking command that has been sent. */
void pat__dedicated_unblock(const pat__command *command);

#endif
