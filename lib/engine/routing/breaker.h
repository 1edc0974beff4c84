/* Where commands wait for a connection: it paces the attempts and turns callers away in an outage.
 */
#ifndef PAT__GATE_H
#define PAT__GATE_H

#include "core/command.h"
#include "engine/net/connection.h"
#include "patterns/async.h"

typedef struct {
    pat__engine *engine;
    pat__list waiting;
    pat_error cause;       /* Why there is no connection. */
    int64_t down_since_ms; /* 0 while there is one, or none was tried. */
    int64_t attempt_ms;    /* When the running attempt began; 0 if there is none. */
    int64_t next_attempt_ms;
    unsigned failures;
    pat_ticket probe; /* In an outage, the one request that may wait for the attempt. */
    pat__timer retry, grace;
} pat__gate;

void pat__gate_init(pat__gate *gate, pat__engine *engine);
void pat__gate_close(pat__gate *gate);

/* Queues a command. In an outage it may fail it at once instead, and then returns false. */
bool pat__gate_add(pat__gate *gate, pat__command *command);

/* Returns whether to begin an attempt now. If it is too early, a turn is scheduled for later. */
bool pat__gate_begin_attempt(pat__gate *gate, const pat__address *address);

void pat__gate_opened(pat__gate *gate);
void pat__gate_attempt_failed(pat__gate *gate, const pat_error *why);

/* A connection that was open is gone. */
void pat__gate_lost(pat__gate *gate, const pat_error *why);

#endif
