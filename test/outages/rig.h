/* What the tests of outages share: servers that a test may break, and one client of either kind. */
#ifndef OUTAGES_RIG_H
#define OUTAGES_RIG_H

#include "support/cluster.h"
#include "support/replication.h"
#include "support/test.h"

/* On a cluster, keys with this subject or tag are on the last primary, and keys with the other on
 * the first, which is the one in the URL. */
#define SUBJECT "joe"
#define OTHER_SUBJECT "ann"
#define TALLY_KEY "{" SUBJECT "}tally"

enum {
    TIMEOUT_MS = 500, /* The client's, where a test lets it run out. */
    WAITED_MS = 200,  /* A call that takes this long has waited for the server. */
    GAP_MS = 10,      /* Between the calls of a series. */
    CALLS_A_SECOND = SECOND_MS / GAP_MS,
    LIMIT = 1000000 /* Of the limiter. */
};

typedef enum { BLOCKING, ON_LOOP, CLIENT_KINDS } client_kind;

/* For a test with a table of cases, which runs each case on both kinds of client. */
#define EACH_CLIENT .rows = CLIENT_KINDS
#define EACH_CLIENT_AND(cases) .rows = (CLIENT_KINDS * COUNT_OF(cases))
#define KIND_OF(row) ((client_kind)((row) % CLIENT_KINDS))
#define CASE_OF(cases, row) ((cases)[(row) / CLIENT_KINDS])

extern deployment *servers;
extern server *primary; /* The first owner of SUBJECT. */
extern proxy *wire;     /* In front of it in the topology "proxied", and otherwise NULL. */

/* Starts a topology of topology.h, or "proxied". */
void servers_start(const char *topology_name);

cluster servers_as_cluster(void);

/* For Sentinel and clusters: the primary's replica, and its promotion once the primary is frozen.
 */
server *replica_of_primary(void);
void promote(const server *replica);

/* Runs a command on every server that answers, sentinels excepted. */
void servers_do(const char *format, ...);

/* The teardown of every test. */
void rig_teardown(void);

/* The client, if it is BLOCKING. One that is ON_LOOP is app_client. */
extern pat_client *blocking_client;

/* Replaces the client. The URL defaults to that of servers, and the timeout to PATIENCE_MS. */
void client_open(client_kind kind, pat_client_options options);

/* These return when the work has completed. errs has count entries. */
pat_error client_run(pat_op op);
void client_run_all(pat_op *ops, size_t count, pat_error *errs);

#define CLIENT_OK(op) EXPECT_OUTCOME(client_run(op), PAT_OK)

/* Begins client_run_all() on another thread, and returns once the client has taken the work. Until
 * client_join(), a client that is ON_LOOP belongs to that thread. */
void client_begin(pat_op *ops, size_t count, pat_error *errs);
void client_join(void);

/* Lets time pass without a call. A loop keeps running. */
void client_idle(int64_t ms);

pat_stats client_stats(void);

/* How many events of a kind there were, and the last of them. */
int event_count(pat_event_kind kind);
pat_event last_event(pat_event_kind kind);

/* Spends 1 of a limit that fails open. */
pat_op check_op(const char *subject, pat_verdict *out);
pat_verdict check(const char *subject);

/* A raw command, from words that are separated by spaces. */
pat_op raw(pat_effect effect, const char *line);

/* A write that can be audited, a read of the same key, and how often s has applied that write. */
pat_op tally_add(void);
pat_op tally_read(void);
int64_t tally_of(const server *s);

#endif
