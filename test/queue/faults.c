#include "rig.h"

enum { TIMEOUT_MS = 200 };

static server *redis;
static proxy *wire;
static pat_client *proxied;
static _Atomic int done, errors;

static void setup(void) {
    redis = server_start(NULL);
    wire = proxy_start(redis);
    rig_setup();
    client = MUST_MAKE(pat_client_new,
                       &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
    proxied = MUST_MAKE(pat_client_new,
                        &(pat_client_options){.url = proxy_url(wire), .timeout_ms = TIMEOUT_MS});
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(proxied);
    pat_client_free(client);
    proxy_free(wire);
    server_free(redis);
}

FIXTURE(setup, teardown)

TEST(a_push_whose_reply_is_lost_adds_one_job, .rows = 2) {
    const pat_push_options options = {.id = row ? S("mine") : S("")};
    pat_pushed pushed;
    proxy_inject(wire, (proxy_fault){.action = DROP_REPLY, .command = "EVALSHA"});
    RUN_OK(proxied, pat_with_timeout(queue_push(queue, S("a"), &options, &pushed), PATIENCE_MS));
    EXPECT(pushed.added && proxy_count(wire).faults == 1);
    EXPECT_COUNTS(.ready = 1);
}

static void push_with_held_reply(size_t index, void *options) {
    pat_pushed pushed;
    (void)index;
    RUN_OK(proxied, pat_with_timeout(queue_push(queue, S("a"), options, &pushed), PATIENCE_MS));
    EXPECT(pushed.added);
}

TEST(a_push_that_is_sent_again_after_its_job_is_done_adds_nothing, .rows = 3, .threaded = true) {
    pat_push_options options[] = {
        {.priority = 0}, {.order_key = S("k")}, {.id = S("a"), .replace = true}};
    USE_QUEUE(.keep_done_ms = HOUR_MS);
    RUN_OK(client, queue_push(queue, S("a"), &options[row], NULL)); /* Loads the script. */
    RUN_OK(client, queue_clear(queue));
    proxy_inject(wire, (proxy_fault){.action = HOLD_REPLY, .command = "EVALSHA"});
    thread_group *pusher = threads_start(1, push_with_held_reply, &options[row]);
    EXPECT_STR(reserve(1, PATIENCE_MS), S("a"));
    ack_all();
    proxy_cut(wire);
    proxy_release(wire);
    threads_join(pusher);
    EXPECT(is_drained() && counts().done == 1);
}

TEST(a_push_in_doubt_can_be_repeated_by_its_id) {
    pat_pushed pushed;
    RUN_OK(proxied, pat_with_timeout(pat_ping(), PATIENCE_MS));
    proxy_hold(wire);
    RUN_FAILS(proxied, queue_push(queue, S("a"), NULL, &pushed), PAT_EINDOUBT);
    WAIT_UNTIL(counts().ready == 1);
    EXPECT(!pushed.added && !PUSH(pat_cstr(text("%s", pushed.id))));
}

static pat_job_outcome count_job(pat_worker *worker, const pat_job *job, void *drop_the_ack) {
    (void)worker, (void)job;
    if (drop_the_ack)
        proxy_inject(wire, (proxy_fault){.action = DROP_COMMAND, .command = "EVALSHA"});
    done++;
    return PAT_JOB_DONE;
}

static void count_error(const pat_error *error, void *arg) {
    (void)arg;
    EXPECT(error->status == PAT_EUNAVAILABLE || error->status == PAT_EINDOUBT);
    errors++;
}

static void work(size_t index, void *arg) {
    const pat_worker_options options = {.on_job = count_job, .on_error = count_error, .arg = arg};
    (void)index;
    EXPECT_STATUS(pat_worker_run(proxied, queue, &options, NULL), PAT_OK);
}

static void stop_after(thread_group *worker, int job_count) {
    WAIT_UNTIL(done == job_count && counts().leased == 0);
    pat_client_interrupt(proxied);
    threads_join(worker);
}

TEST(a_worker_resumes_after_an_outage_longer_than_every_timeout, .threaded = true) {
    thread_group *worker = threads_start(1, work, NULL);
    PUSH(S("before"));
    WAIT_UNTIL(done == 1 && counts().leased == 0);
    server_kill(redis);
    const int before = errors;
    WAIT_UNTIL(errors > before + 3);
    server_restart(redis);
    PUSH(S("after"));
    stop_after(worker, 2);
}

TEST(a_lost_ack_is_sent_again, .threaded = true) {
    PUSH(S("a"));
    stop_after(threads_start(1, work, wire), 1);
    EXPECT(errors > 0);
}

TEST(a_push_during_a_cut_is_not_missed, .threaded = true) {
    thread_group *worker = threads_start(1, work, NULL);
    WAIT_UNTIL(server_calls(redis, "ssubscribe") > 0 && server_calls(redis, "evalsha") >= 2);
    proxy_blackhole(wire, true);
    PUSH(S("a"));
    proxy_blackhole(wire, false);
    stop_after(worker, 1);
}

TEST(a_producer_without_channels_does_not_silence_the_others, .threaded = true) {
    server_do(redis, "ACL SETUSER app on >secret ~mail:* resetchannels +@all -@dangerous");
    pat_client *mute = MUST_MAKE(pat_client_new, &(pat_client_options){.url = redis->url,
                                                                       .timeout_ms = PATIENCE_MS,
                                                                       .username = "app",
                                                                       .password = "secret"});
    thread_group *worker = threads_start(1, work, NULL);
    WAIT_UNTIL(server_calls(redis, "ssubscribe") > 0 && server_calls(redis, "evalsha") >= 2);
    RUN_OK(mute, queue_push(queue, S("unheard"), NULL, NULL));
    PUSH(S("heard"));
    EXPECT(server_calls(redis, "spublish") > 0);
    stop_after(worker, 2);
    pat_client_free(mute);
}
