/* The state of a command between its operation and the server. docs/architecture.md has the table
 * of transitions. In each state but the first and the last, a command is on exactly one list. */
#ifndef PAT__DELIVERY_H
#define PAT__DELIVERY_H

#include "core/run.h"

typedef enum {
    PAT__BUILT,
    PAT__UNROUTED,           /* The router has yet to choose its node. */
    PAT__BACKING_OFF,        /* It was refused, and is routed again after a pause. */
    PAT__HELD,               /* It waits for the topology to be known, or a breaker to close. */
    PAT__QUEUED,             /* It waits for its node's shared connection. */
    PAT__DEFERRED,           /* It needs a dedicated one, once earlier commands are answered. */
    PAT__AWAITING_DEDICATED, /* It waits for the pool to give it one. */
    PAT__ASSIGNED,           /* It has one, which is not ready yet. */
    PAT__SENT,
    PAT__UNCONFIRMED, /* A durable write has its reply, and waits for WAIT. */
    PAT__DONE
} pat__command_state;

/* How a pipeline reports to the task that runs an operation. op->runner points to it, and becomes
 * NULL when the operation ends, as at its deadline. */
typedef struct pat__submitter {
    /* The command has a reply or has failed. The operation may be freed before this returns.
     * Returns false if the reply made no sense to it. */
    bool (*resolved)(struct pat__submitter *submitter);
    /* A command that was in flight is not any more, so the operation could now be cancelled. */
    void (*requeued)(struct pat__submitter *submitter);
    /* A write is less durable than was asked. */
    void (*not_durable)(struct pat__submitter *submitter, const pat_error *why);
} pat__submitter;

/* Test builds abort on a transition that is not in the table. */
#ifdef PAT_ASSERTIONS
void pat__assert_transition(const pat__command *command, pat__command_state to);
#else
#define pat__assert_transition(command, to) ((void)0)
#endif

/* Gives the command its next state, and moves it to the end of list, or off its list if NULL. */
static inline void pat__command_move(pat__command *command, pat__command_state to,
                                     pat__list *list) {
    pat__assert_transition(command, to);
    command->delivery.state = (uint8_t)to;
    if (list)
        pat__list_move(list, &command->link);
    else
        pat__list_remove(&command->link);
}

static inline bool pat__is_in_flight(const pat__command *command) {
    return command->delivery.state == PAT__SENT || command->delivery.state == PAT__UNCONFIRMED;
}

/* Tells the submitter that the command has its reply or has failed; see resolved above. */
bool pat__command_resolve(pat__command *command);

/* Fails a command that is not in flight. No other command leaves its list, since an operation ends
 * only when all of its commands are resolved. */
void pat__command_fail(pat__command *command, const pat_error *error);
void pat__commands_fail(pat__list *commands, const pat_error *error);

/* Resolves a slice (core/slices.h) without sending it, because no connection can be spared for it.
 * Its operation polls instead. */
void pat__command_decline(pat__command *command);

/* Keeps why the command has to be sent again, for the message if its operation times out. */
void pat__command_note_cause(pat__command *command, const pat_error *cause);

#endif
