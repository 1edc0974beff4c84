/* What the client asks of its loop: nothing while idle, and a little at a time in a flood. */
#include "host.h"

static deployment *servers;

static void teardown(void) {
    host_close();
    deployment_free(servers);
}

FIXTURE(NULL, teardown)

static server *open_on(const char *topology_name, int loop) {
    servers = deployment_start(topology_name);
    host_open(loop, servers->options);
    return servers->servers[0];
}

/* Longer than the second after which a connection that owes a reply counts as silent. */
enum { QUIET_MS = 1200 };

TEST(an_idle_client_is_quiet, .rows = LOOPS) {
    const server *const redis = open_on("single", row);
    EXPECT_INT(host_run_for(50), 0);
    host_run(pat_ping(), PAT_OK);
    host_settle();
    EXPECT_INT(host_run_for(QUIET_MS), 0);

    server_do(redis, "CLIENT KILL TYPE normal");
    HOST_UNTIL(host_run_for(100) == 0);
    host_run(pat_ping(), PAT_OK);
}

/* The pop leaves a timer behind, which closes its connection after ten seconds. */
TEST(a_deadline_that_was_met_wakes_nobody) {
    const pat_str pop[] = {S("BLPOP"), S("inbox"), S("0.01")};
    open_on("single", EPOLL_LEVEL);
    host_run(pat_command(PAT_WRITES, pop, 3, NULL), PAT_OK);
    host_run(pat_with_timeout(pat_ping(), QUIET_MS - 200), PAT_OK);
    host_settle();
    EXPECT_INT(host_run_for(QUIET_MS), 0);
}

TEST(a_needless_dispatch_loses_no_wake_up, .rows = LOOPS) {
    open_on("single", row);
    for (int needless = 0; needless < 6; needless++) {
        call ping;
        call_start(&ping, pat_ping());
        for (int i = 0; i < needless; i++)
            pat_async_dispatch(client);
        EXPECT_OUTCOME(call_await(&ping), PAT_OK);
    }
}

static void fail_again(const pat_error *outcome, void *count) {
    EXPECT_OUTCOME(*outcome, PAT_EINVAL);
    ++*(int64_t *)count;
    (void)!pat_start(client, pat_list_length(NULL, NULL), fail_again, count);
}

TEST(endless_callbacks_leave_the_loop_its_turns, .rows = LOOPS) {
    enum { CHAINS = 5000, MOST_PER_DISPATCH = 256 };
    static int64_t callbacks;
    open_on("single", row);
    for (int i = 0; i < CHAINS; i++)
        EXPECT(pat_start(client, pat_list_length(NULL, NULL), fail_again, &callbacks));
    HOST_UNTIL(dispatches == 100);
    EXPECT_BETWEEN(callbacks, 100, 100 * MOST_PER_DISPATCH);
    host_run(pat_ping(), PAT_OK);
}

/* The loop is busy between dispatches, so the socket is full at each. */
TEST(a_flood_of_bytes_is_read_in_parts, .rows = 4) {
    enum { MEBIBYTES = 24, ITEM = 32, ITEMS = (MEBIBYTES << 20) / ITEM, MOST_MEBIBYTES = 3 };
    enum { BUSY_MS = 20 };
    const server *const redis = open_on(row / 2 ? "tls" : "single", row % 2);
    const pat_str many[] = {S("SRANDMEMBER"), S("set"), pat_cstr(text("-%d", ITEMS))};
    redisReply *reply;
    call flood;
    server_do(redis, "SADD set %s", text("%*d", ITEM - 7, 1));
    host_run(pat_ping(), PAT_OK);
    dispatches = 0;
    call_start(&flood, pat_command(PAT_READS, many, 3, &reply));
    HOST_UNTIL((sleep_ms(BUSY_MS), flood.done));
    EXPECT_OUTCOME(flood.outcome, PAT_OK);
    EXPECT_INT(reply->elements, ITEMS);
    EXPECT_BETWEEN(dispatches, MEBIBYTES / MOST_MEBIBYTES, INT32_MAX);
    freeReplyObject(reply);
}

static int64_t received, longest_run, run, last_dispatch;
static bool subscribed;

static void on_subscribed(pat_subscriber *subscriber, const pat_subscription *it, void *arg) {
    (void)subscriber, (void)it, (void)arg;
    subscribed = true;
}

static void on_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)subscriber, (void)message, (void)arg;
    sleep_ms(1);
    received++;
    run = dispatches == last_dispatch ? run + 1 : 1;
    last_dispatch = dispatches;
    longest_run = run > longest_run ? run : longest_run;
}

TEST(a_flood_of_messages_is_handled_in_parts, .rows = LOOPS) {
    enum { MESSAGES = 200 };
    const server *const redis = open_on("single", row);
    pat_pubsub *const bus = MUST_MAKE(pat_pubsub_new, NULL);
    const pat_subscriber_options options = {.channels = &S("news"),
                                            .channel_count = 1,
                                            .on_message = on_message,
                                            .on_subscribed = on_subscribed};
    MUST_MAKE(pat_subscriber_start, client, bus, &options);
    HOST_UNTIL(subscribed);
    server_do(redis, "EVAL %s 0",
              text("for i = 1, %d do redis.call('PUBLISH', 'news', i) end", MESSAGES));
    HOST_UNTIL(received == MESSAGES);
    EXPECT_BETWEEN(longest_run, 1, 20);
    pat_pubsub_free(bus);
}
