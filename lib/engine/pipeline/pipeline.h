/* A line is a connection that carries operations: it matches replies to commands.
 *
 * A node has one shared line. Commands that would hold it up borrow a line of their own, which is
 * kept as a spare for a while afterwards. A line that is no longer trusted is retired: it takes no
 * more work, and closes once nobody waits for what it has. */
#ifndef PAT__LINE_H
#define PAT__LINE_H

#include "core/op.h"
#include "engine/net/connection.h"
#include "engine/pipeline/script_cache.h"
#include "engine/pipeline/sent_calls.h"
#include "engine/pipeline/trials.h"

typedef struct pat__node pat__node;

typedef enum { PAT__SHARED, PAT__BORROWED, PAT__SPARE, PAT__RETIRED } pat__line_role;

typedef struct pat__line {
    pat__link link;
    pat__node *node;
    pat__connection *connection; /* NULL once it is closed. The node then frees the line. */
    pat__line_role role;
    pat__list queue; /* Of a borrowed line: not yet sent. */
    pat__list aside; /* Of a shared line: to borrow one, once what went before is answered. */
    pat__list sent;
    size_t awaited, abandoned; /* Commands in flight, by whether their operation still waits. */
    int64_t busy_since_us;     /* When sent last ceased to be empty. */
    bool timing;
    pat__timer idle; /* Ends a spare line, or asks again to unblock a borrowed one. */
    int64_t unblock_pause_ms;

    pat__sent_calls calls;
    pat__script_cache scripts;
    pat__form_trials trials;

    /* Durability. */
    pat__durability durability;
    pat__list held;      /* Answered, but not yet confirmed. */
    unsigned checks_due; /* Replies to come that belong to no command. */
    unsigned abilities;  /* The promises that the server is known to understand. */
} pat__line;

static inline bool pat__line_ready(const pat__line *line) {
    return line && line->connection && line->connection->state == PAT__READY;
}

/* Returns NULL if memory is out. */
pat__line *pat__line_open(pat__node *node, pat__line_role role);

/* Sends from queue as much as the connection has room for. */
void pat__line_write(pat__line *line, pat__list *queue);

void pat__line_retire(pat__line *line);

/* Closes the line and settles its commands: each is sent again elsewhere, or fails with why. */
void pat__line_close(pat__line *line, const pat_error *why);

/* Closes it, if it is open, and takes it off its node. */
void pat__line_free(pat__line *line);

/* Takes a command out of flight. Returns false if its operation is gone, and the command too. */
bool pat__line_land(pat__line *line, pat__command *command);

/* Notes that a finished operation no longer waits for its commands in flight. */
void pat__lines_abandon(pat__op *op);

/* Asks the server to let go of the blocking command on a borrowed line. */
void pat__line_unblock(pat__line *line);

const pat__address *pat__line_address(const pat__line *line);

/* answer.c: deals with the reply to the oldest call, and takes ownership of it. */
void pat__line_answer(pat__line *line, redisReply *reply);

/* durable.c: the next thing to send on a borrowed line, and the replies to that. */
bool pat__durable_prepare(pat__line *line);
void pat__durable_confirm(pat__line *line);
void pat__durable_reply(pat__line *line, const redisReply *reply);

#endif
