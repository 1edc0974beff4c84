/* The benchmark harness, for two programs:
 *
 *   make bench        times the comparisons in groups/, each file of which holds a BENCH_GROUP
 *   make bench-cost   counts the server's instructions for the rows in costs/; see cost.h
 *
 * The work that both measure is in cases/. A failure or a wrong result ends the run with fatal().
 */
#ifndef BENCH_H
#define BENCH_H

#include "support/server.h"

#include <hiredis.h>
#include <patterns.h>

/* Defines a group, which starts with an empty server. BENCH=name selects it. */
#define BENCH_GROUP(name) BENCH_DEFINE_GROUP(name, false)

#define BENCH_DEFINE_GROUP(name, on_cluster)                              \
    static void run_##name(void);                                         \
    __attribute__((constructor)) static void register_##name(void) {      \
        static bench_group group = {#name, run_##name, on_cluster, NULL}; \
        bench_register(&group);                                           \
    }                                                                     \
    static void run_##name(void)

typedef struct bench_group {
    const char *name;
    void (*run)(void);
    bool on_cluster;
    struct bench_group *next;
} bench_group;

void bench_register(bench_group *group);

/* Returns count, or a hundredth of it in quick mode: for the sizes of large data sets. */
size_t bench_scaled(size_t count);

/* Returns the subject of operation i, already formatted. Any population (up to a million)
 * consecutive values of i visit each subject once, in scattered order. */
pat_str bench_subject(uint64_t i, size_t population);

/* Work. An operation is a chain of steps, such as acquire then release, and most have one. Each
 * step starts when the one before has been checked. Operations are numbered by i, which starts
 * from 0 on each side of a comparison and rises through all its rounds. The functions must be safe
 * to call from several threads. */

enum { BENCH_MAX_STEPS = 4 };

enum { BENCH_MAX_PIPELINE = 4 };

/* Work done through the library. Each operation in flight has result_size bytes of its own, which
 * its steps share. check may be NULL, and must free whatever the result owns. A step that is a
 * pipeline has build_all in place of build: it fills in ops and returns how many. */
typedef struct {
    size_t result_size;
    struct {
        pat_op (*build)(const void *arg, uint64_t i, void *result);
        bool (*check)(const void *arg, uint64_t i, void *result);
        size_t (*build_all)(const void *arg, uint64_t i, void *result,
                            pat_op ops[BENCH_MAX_PIPELINE]);
    } steps[BENCH_MAX_STEPS];
} bench_ops;

/* Work done by hand. append queues a step's commands with bench_append() and returns how many;
 * check then sees each one's reply, numbered from 0. */
typedef struct {
    struct {
        size_t (*append)(const void *arg, uint64_t i, redisContext *context);
        bool (*check)(const redisReply *reply, size_t nth);
    } steps[BENCH_MAX_STEPS];
} bench_commands;

/* Checks for a baseline's replies, by their type alone. */
bool bench_is_integer(const redisReply *reply, size_t nth);
bool bench_is_string(const redisReply *reply, size_t nth);
bool bench_is_not_nil(const redisReply *reply, size_t nth);

/* A check for an operation whose result is a bool that must be true. */
bool bench_is_true(const void *arg, uint64_t i, void *result);

/* The same job done both ways. Each side's functions are given arg. */
typedef struct {
    const bench_commands *by_hand;
    const bench_ops *library;
    const void *arg;
} bench_case;

/* Queues one command of at most 32 words with redisAppendCommandArgv(). */
void bench_append(redisContext *context, const pat_str *argv, size_t argc);

/* The same, with the words as arguments, each a pat_str. */
#define BENCH_APPEND(context, ...)                        \
    bench_append(context, (const pat_str[]){__VA_ARGS__}, \
                 COUNT_OF(((const pat_str[]){__VA_ARGS__})))

typedef struct {
    char bytes[96];
} bench_key_buffer;

/* Returns prefix followed by subject, stored in buffer. */
pat_str bench_key(bench_key_buffer *buffer, const char *prefix, pat_str subject);

/* Returns number in decimal, stored in buffer. */
pat_str bench_number(bench_key_buffer *buffer, int64_t number);

/* Drivers. A side is some work and the way to drive it; it borrows work and arg. */

typedef struct bench_round bench_round;

/* Servers of a group's own. */
typedef struct {
    pat_client_options options;
    server *const *servers;
    size_t count;
} bench_deployment;

typedef struct bench_side {
    const char *label;
    void (*drive)(const struct bench_side *side, bench_round *round); /* See round.h. */
    size_t width;                                                     /* Operations at a time. */
    const void *work;
    const void *arg;
    const bench_deployment *deployment; /* For bench_on_loop(). NULL: the common server. */
} bench_side;

/* Keeps in_flight operations running on one pat_async. */
bench_side bench_on_loop(size_t in_flight, const bench_ops *work, const void *arg);

/* The same on an embedded client, in an epoll loop. */
bench_side bench_embedded(size_t in_flight, const bench_ops *work, const void *arg);

/* Calls pat_run() from threads that share one pat_client. */
bench_side bench_on_client(size_t threads, const bench_ops *work, const void *arg);

/* Keeps depth operations outstanding on one hiredis connection. */
bench_side bench_pipelined(size_t depth, const bench_commands *work, const void *arg);

/* Gives each thread a hiredis connection, with one operation outstanding. */
bench_side bench_connection_each(size_t threads, const bench_commands *work, const void *arg);

/* Runs each, which it borrows, in every one of count processes. */
bench_side bench_in_processes(size_t count, const bench_side *each);

/* Measuring. */

/* What a round measured. Latency is that of a whole chain. */
typedef struct {
    double per_second;
    double server_cpu_us; /* Per operation. */
    double p50_us, p99_us;
    double resident_growth; /* Bytes, in this process, read before the side disconnects. */
} bench_result;

/* The ratio is the contender's rate over the baseline's. A floor or aim of 0 means none. */
typedef struct {
    const char *name;
    bench_side baseline, contender;
    double floor, aim;
    bool by_server_time; /* The rate is in operations for a second of the server's processor. */
} bench_comparison;

/* Runs the two sides in alternating rounds, about 6 seconds in all, and reports the medians. */
void bench_compare(bench_comparison comparison);

/* The same with a Node.js library as the baseline, if it is installed. Returns our share of its
 * server CPU, or 0. */
double bench_compare_peer(const char *library, bench_comparison comparison);

/* One client's way to wake another. */
typedef struct {
    void (*begin_waiting)(pat_async *sleeper, bool *woken); /* Arranges for *woken to be set. */
    pat_op (*signal)(void);
} bench_wake;

/* Reports the median time from the signal to the waking, and that in PINGs on the same idle loop.
 */
void bench_wake_up(const char *name, const bench_wake *wake, double ceiling);

/* Performs operations 0 to count - 1 and reports nothing: for loading data, or for a figure. */
bench_result bench_repeat(bench_side side, size_t count);

/* Does the same, and returns the bytes of server memory that each operation left in use. The
 * first is not counted, since it also loads scripts. */
double bench_bytes_per_item(bench_side side, size_t count);

/* Performs op, which must succeed, and reports two figures: how long it took, and the longest that
 * one command held the server meanwhile, by SLOWLOG and at least 1 ms. The ceiling is for the
 * second. */
void bench_slowest_command(const char *name, pat_client *client, pat_op op, double ceiling_ms);

/* Reports a single figure. A ceiling of 0 means none. */
void bench_figure(const char *name, double value, const char *unit, double ceiling);

/* The server. A client or connection made here has already completed a round trip. */

/* For server_do(), server_calls() and the like. */
const server *bench_server(void);

/* Loads a baseline's script and returns its SHA-1. source must last until the group ends. */
const char *bench_script(const char *source);

/* Deletes every key. */
void bench_flush(void);

/* Returns the options that reach the server. */
pat_client_options bench_client_options(void);

/* Returns a connected client, which the caller frees with pat_client_free(). */
pat_client *bench_client_new(void);

/* Performs an operation that must succeed. */
void bench_run(pat_client *client, pat_op op);

/* Returns a connected client on loop, which it first initialises if asked. options may be NULL. */
pat_async *bench_async_new(struct uv_loop_s *loop, bool new_loop,
                           const pat_client_options *options);

/* Closes the client and the loop. */
void bench_async_free(struct uv_loop_s *loop, pat_async *client);

/* Starts an operation that must succeed, and then sets *done, if done is not NULL. */
void bench_start(pat_async *client, pat_op op, bool *done);

/* Yields constructor(arguments, &err), which must succeed. */
#define BENCH_MAKE(constructor, ...)                            \
    __extension__({                                             \
        pat_error made_err;                                     \
        __auto_type made = constructor(__VA_ARGS__, &made_err); \
        if (!made)                                              \
            fatal("%s", made_err.message);                      \
        made;                                                   \
    })

/* Returns a new TCP connection, which the caller frees with redisFree(). */
redisContext *bench_connect(void);

#endif
