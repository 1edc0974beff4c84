/* rig - what the engine's tests stand on: a server of their own, a proxy before it, and clients. */
#ifndef ENGINE_RIG_H
#define ENGINE_RIG_H

#include "support/test.h"

#include <uv.h>

enum {
    BRIEF_MS = 200, /* A timeout that is meant to pass. */
    LIMIT = 1000000000
};

extern server *redis;
extern proxy *wire;
extern pat_client *client;     /* Goes through wire. Not yet connected. */
extern pat_ratelimit *limiter; /* Allows LIMIT, in a window that never ends. */

void rig_setup(void);
void rig_teardown(void);

/* Fills in what options leave out: the URL of wire, and a timeout of PATIENCE_MS. */
pat_client_options rig_options(pat_client_options options);

/* Replace client with one made from rig_options(). */
void use_options(pat_client_options options);
void use_url(const char *url);

/* Replaces redis, wire and client. */
void use_server(server_options options);

pat_ratelimit *new_limiter(const char *name, int64_t limit);

/* pat_command() of words, split at spaces. */
pat_op command(pat_effect effect, const char *words, redisReply **out);

/* A plain write, and how often the server has applied it. */
pat_op bump(void);
int64_t bumps(void);

/* A scripted write that can be fused, and how much the server has charged to subject. */
pat_op spend(const char *subject, pat_verdict *out);
int64_t spent(const char *subject);

/* Checks that who gets the answer to its own question. */
void expect_echo(pat_client *who, const char *word);

pat_stats client_stats(void);

/* The libuv side, set up on top of the above. */

extern uv_loop_t loop;
extern pat_async *async;

void loop_setup(void);
void loop_teardown(void); /* Also checks that the client leaves nothing on the loop. */

/* Replaces async with one made from rig_options(). */
void use_async(pat_client_options options);

/* Closes async, if it is open, and runs the loop dry. */
void close_async(void);

/* What a done callback was given. */
typedef struct {
    int calls;
    pat_error outcome;
} receipt;

/* A pat_done_fn whose argument is a receipt. */
void record(const pat_error *outcome, void *arg);

/* pat_start() on async, which must accept op. */
pat_ticket start(pat_op op, receipt *done);

/* Runs the loop until it has no work, as an application does. */
void run_loop(void);

/* Turns the loop until condition holds. */
#define TURN_UNTIL(condition) WAIT_UNTIL((uv_run(&loop, UV_RUN_NOWAIT), (condition)))

/* The callback ran once, with this status. */
#define EXPECT_DONE(done, status) \
    (EXPECT_INT((done).calls, 1), EXPECT_OUTCOME((done).outcome, status))

/* Connects async and loads the limiter's script. */
void warm_async(void);

pat_stats async_stats(void);

#endif
