/* Many services on one client. */
#include "helpers.h"

enum { CROWD = 100 };

static size_t handled;

FIXTURE(servers_setup, servers_teardown)

/* Runs the loop until the client has sent nothing for a while, and returns all that it has sent. */
static int64_t bytes_once_quiet(void) {
    int64_t bytes;
    do {
        bytes = proxy_count(wire).bytes;
        app_run_for(100);
    } while (proxy_count(wire).bytes != bytes);
    return bytes;
}

static pat_job_outcome count_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    handled++;
    return PAT_JOB_DONE;
}

/* What the client sends for jobs that are pushed one at a time to this many idle workers. */
static int64_t bytes_for_jobs(size_t workers) {
    enum { JOBS = 50 };
    pat_queue *const queue =
        MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = text("mail%03zu", workers)});
    const pat_worker_options options = {.on_job = count_job, .on_error = fail_at_error};
    app_open((pat_client_options){.url = proxy_url(wire)});
    for (size_t i = 0; i < workers; i++)
        MUST_MAKE(pat_worker_start, app_client, queue, &options);
    const int64_t before = bytes_once_quiet();
    for (handled = 0; handled < JOBS;) {
        const size_t wanted = handled + 1;
        RUN_OK(direct, pat_queue_push(queue, S("work"), NULL, NULL));
        APP_UNTIL(handled == wanted);
    }
    pat_queue_free(queue);
    return bytes_once_quiet() - before;
}

TEST(a_job_costs_no_more_with_many_idle_workers_than_with_a_few) {
    const int64_t few = bytes_for_jobs(4);
    EXPECT_BETWEEN(bytes_for_jobs(CROWD), 1, 2 * few);
}

static pat_entry_outcome count_entry(pat_consumer *consumer, const pat_stream_entry *entry,
                                     void *arg) {
    (void)consumer, (void)entry, (void)arg;
    handled++;
    return PAT_ENTRY_DONE;
}

TEST(more_consumers_than_dedicated_connections_are_all_served) {
    enum { CAP = 8 };
    pat_stream *streams[CROWD];
    const pat_consumer_options options = {
        .group = "team", .name = "ann", .on_entry = count_entry, .on_error = fail_at_error};
    app_open((pat_client_options){.url = proxy_url(wire), .max_dedicated_connections = CAP});
    for (size_t i = 0; i < CROWD; i++) {
        streams[i] = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = text("events%zu", i)});
        MUST_MAKE(pat_consumer_start, app_client, streams[i], &options);
    }
    APP_UNTIL(server_calls(redis, "xgroup|create") >= CROWD &&
              server_info(redis, "blocked_clients") > 0);
    for (size_t round = 1; round <= 2; round++) {
        for (size_t i = 0; i < CROWD; i++)
            RUN_OK(direct, pat_stream_append(streams[i], S("sale"), NULL));
        APP_UNTIL(handled == round * CROWD);
        EXPECT_BETWEEN(proxy_count(wire).open, 1, CAP + 1);
    }
    for (size_t i = 0; i < CROWD; i++)
        pat_stream_free(streams[i]);
}
