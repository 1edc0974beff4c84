/* managed - the limits of a managed service, all at once. proxy_manage() applies them.
 *
 * The service looks like one server, but is sharded behind its proxy:
 *
 * - A command or script whose keys are in several slots gets CROSSSLOT. In a transaction the first
 *   command in another slot gets it, and EXEC then gets EXECABORT, as on Redis Enterprise.
 * - A request of more than MANAGED_MAX_WORDS words, the command's name included, is refused.
 * - WAIT, WAITAOF, PSUBSCRIBE, PUNSUBSCRIBE and CONFIG are unknown commands. */
#ifndef SUPPORT_MANAGED_H
#define SUPPORT_MANAGED_H

#include <patterns/core.h>

enum { MANAGED_MAX_WORDS = 3999 };

/* Which part of a key decides its slot. An empty tag is none, and the whole key then decides. */
typedef enum {
    TAG_TO_FIRST_BRACE, /* From the first { to the next }, as on Redis Cluster. */
    TAG_TO_LAST_BRACE   /* From the first { to the last }. */
} tag_policy;

int managed_slot(pat_str key, tag_policy policy);

/* The rest is for the proxy. */

/* The state of one connection. It starts zeroed. */
typedef struct {
    bool in_transaction;
    int slot; /* Of the transaction's keys so far. */
} managed_session;

/* Takes one whole command. Returns an empty string if the service runs it. Otherwise it returns, in
 * static storage, the command to send to the server in its place. */
pat_str managed_refusal(managed_session *session, tag_policy policy, pat_str command);

/* Returns what the client gets for one whole reply of the server: reply, or static storage. */
pat_str managed_reply(pat_str reply);

#endif
