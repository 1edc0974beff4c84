/* Short forms for the tests of queues. They run on client, which is db unless a test changes it. */
#ifndef QUEUE_RIG_H
#define QUEUE_RIG_H

#include "support/stepped_server.h"
#include "support/test.h"

extern pat_client *client;
extern pat_queue *queue;
extern pat_jobs jobs; /* The latest that were read. */

void rig_setup(void);
void rig_teardown(void);

/* The same on a server of the test's own, whose clock set_clock() puts so far ahead. */
extern stepped_server stepped;
void stepped_setup(void);
void stepped_teardown(void);
void set_clock(int64_t offset_ms);

/* The same with app_client open. */
void worker_setup(void);
void worker_teardown(void);
#define START(...) \
    MUST_MAKE(pat_worker_start, app_client, queue, &(pat_worker_options){__VA_ARGS__})

/* Runs its loop for longer than any poll takes, and tells whether no script was called. */
bool falls_silent(void);

/* Replaces queue with another handle of the same name. */
#define USE_QUEUE(...) use_queue((pat_queue_options){.name = "mail", __VA_ARGS__})
void use_queue(pat_queue_options options);

/* Pushes a job whose payload is its id, and returns whether it was added. */
#define PUSH(...) push((pat_push_options){.id = __VA_ARGS__})
bool push(pat_push_options options);
void push_many(size_t count);

/* Pushes payload in place of the job with an id. */
#define REPLACE(payload, ...) \
    replace(payload, (pat_push_options){.replace = true, .id = __VA_ARGS__})
pat_pushed replace(pat_str payload, pat_push_options options);

/* Reserves into jobs, and returns their payloads with spaces between. */
pat_str reserve(size_t max, int64_t wait_ms);

#define RECEIPT (jobs.jobs[0].receipt)

/* Acknowledges all of jobs in one pipeline. */
void ack_all(void);

/* Looks a job up into seen, and returns its state. */
extern pat_job_status seen;
pat_job_state state_of(pat_str id);

/* Runs an operation whose result is &answer, and yields that. */
extern bool answer;
#define ASK(op) (RUN_OK(client, op), answer)

pat_queue_counts counts(void);
bool is_drained(void); /* No job is ready, delayed or leased. */
#define EXPECT_COUNTS(...) expect_counts(PLACE("the counts"), (pat_queue_counts){__VA_ARGS__})
void expect_counts(source_place at, pat_queue_counts wanted);

#endif
