/* Short forms for the tests of queues. They run on client, which is db unless a test changes it. */
#ifndef QUEUE_RIG_H
#define QUEUE_RIG_H

#include "support/test.h"

extern pat_client *client;
extern pat_queue *queue;
extern pat_jobs jobs; /* The latest that were read. */

void rig_setup(void);
void rig_teardown(void);

/* Replaces queue with another handle of the same name. */
#define USE_QUEUE(...) use_queue((pat_queue_options){.name = "mail", __VA_ARGS__})
void use_queue(pat_queue_options options);

/* Pushes a job whose payload is its id, and returns whether it was added. */
#define PUSH(...) push((pat_push_options){.id = __VA_ARGS__})
bool push(pat_push_options options);
void push_many(size_t count);

/* Reserves into jobs, and returns their payloads with spaces between. */
pat_str reserve(size_t max, int64_t wait_ms);

/* Runs an operation whose result is &answer, and yields that. */
extern bool answer;
#define ASK(op) (RUN_OK(client, op), answer)

pat_queue_counts counts(void);
#define EXPECT_COUNTS(...) expect_counts(PLACE("the counts"), (pat_queue_counts){__VA_ARGS__})
void expect_counts(source_place at, pat_queue_counts wanted);

#endif
