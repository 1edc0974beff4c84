/* queue_workers - what the invariants about queues share. */
#ifndef CAMPAIGN_QUEUE_WORKERS_H
#define CAMPAIGN_QUEUE_WORKERS_H

#include "process_pool.h"

#include <uv.h>

/* Runs a worker on uv_default_loop(), in a child of a pool, until it is killed. */
void run_worker(const campaign *c, const pat_queue *queue, pat_worker_options options);

/* Whether every job has ended. Fatal if the queue's keys disagree, as every script then fails. */
bool is_drained(pat_client *client, const pat_queue *queue);

#endif
