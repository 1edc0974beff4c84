#include "queue_workers.h"

/* On a loop, since a sanitizer allows a forked child no threads. */
void run_worker(const campaign *c, const pat_queue *queue, pat_worker_options options) {
    pat_async *client = MUST_MAKE(pat_async_new, uv_default_loop(), &c->options);
    MUST_MAKE(pat_worker_start, client, queue, &options);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

bool is_drained(pat_client *client, const pat_queue *queue) {
    pat_queue_counts counts;
    RUN_OK(client, queue_stats(queue, &counts));
    return counts.ready + counts.delayed + counts.leased == 0;
}
