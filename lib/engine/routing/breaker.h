/* A circuit breaker, and the one owner of a server's failure counts.
 *
 * While an outage is young, commands wait for its end, so a short restart is ridden out. Once it
 * has lasted the client's timeout the breaker opens, and commands fail at once. The breaker sends
 * nothing: its owner probes the server and reports what it finds. */
#ifndef PAT__BREAKER_H
#define PAT__BREAKER_H

#include "engine/net/reactor.h"
#include "engine/pipeline/delivery.h"

/* A blocking client probes only while it is called. So that one that is seldom called does not fail
 * calls long after the server is back, the first command after such a pause gives a probe a moment.
 */
enum { PAT__BREAKER_PAUSE_MS = 250 };

typedef enum {
    PAT__BREAKER_CLOSED,  /* Commands pass, though the server may have refused some. */
    PAT__BREAKER_HOLDING, /* They wait until a probe succeeds. */
    PAT__BREAKER_OPEN     /* They fail, unless their own timeout is longer than the outage. */
} pat__breaker_state;

typedef struct {
    pat__reactor *reactor;
    const pat__address *address; /* For events. */
    bool writes_only;
    pat__breaker_state state;
    pat__list held;
    pat_error cause;

    int64_t down_since_ms; /* 0 if there has been no failure since the last success. */
    int64_t last_failure_ms;
    int64_t last_command_ms; /* When one was last held, rejected or refused. */
    int64_t next_retry_ms;
    unsigned consec_failures;
    bool recovered; /* A probe has succeeded since the last failure. */

    int64_t connect_ms;     /* How long connecting takes when all is well. The owner sets it. */
    int64_t last_probed_ms; /* When probing had last gone on without a pause. The owner sets it. */
    pat__timer grace;
} pat__breaker;

void pat__breaker_init(pat__breaker *breaker, pat__reactor *reactor, const pat__address *address,
                       bool writes_only);
void pat__breaker_destroy(pat__breaker *breaker);

static inline bool pat__breaker_passes(const pat__breaker *breaker) {
    return breaker->state == PAT__BREAKER_CLOSED;
}

/* Reports an event for this breaker, and changes nothing. */
void pat__breaker_report(const pat__breaker *breaker, pat_event_kind kind, const char *detail);

/* Holds a command that cannot go on, or fails it if the breaker is open. Returns false if it
 * failed. */
bool pat__breaker_stop(pat__breaker *breaker, pat__command *command);

/* The server has not served since since_ms, and does not now. Commands are held from here on. */
void pat__breaker_note_failure(pat__breaker *breaker, const pat_error *cause, int64_t since_ms);

/* The server has refused a command for a reason that concerns all of its kind. With hold, later
 * commands wait for a probe; otherwise they find out for themselves until the breaker opens. */
void pat__breaker_note_refusal(pat__breaker *breaker, const pat_error *cause, bool hold);

/* Counts a failed attempt, and sets next_retry_ms to a while after from_ms. */
void pat__breaker_back_off(pat__breaker *breaker, int64_t from_ms);

/* When the outage will have lasted long enough for the next failure to open the breaker. */
static inline int64_t pat__breaker_opens_at_ms(const pat__breaker *breaker) {
    return breaker->down_since_ms + breaker->reactor->config->connect_ms;
}

/* These close the breaker, after which the owner takes the held commands. how is for the event.
 *
 * recover is for a probe's success: if the server then refuses commands all the same, the outage
 * goes on where it left off. reset is for a command's success, and forgets the outage. */
void pat__breaker_recover(pat__breaker *breaker, const char *how);
void pat__breaker_reset(pat__breaker *breaker, const char *how);

#endif
