/* Each operation reports its own cause, and its status tells the truth about what was applied. */
#include "rig.h"

#include "support/app_loop.h"

FIXTURE(NULL, rig_teardown)

/* A retry may be on its way when the time is up, and is then in doubt. */
static void expect_turned_away(pat_error err, const char *cause) {
    if (err.status != PAT_EINDOUBT)
        EXPECT_OUTCOME(err, PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, cause);
}

static pat_op durable_write(void) {
    return pat_durable(tally_add(), &(pat_durability){.replicas = 1, .wait_ms = 10});
}

static pat_op script_write(void) {
    pat_locks *locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "locks"});
    const pat_op op = lock_acquire(locks, S(SUBJECT), 0, NULL);
    pat_locks_free(locks);
    return op;
}

static pat_op blocking_write(void) {
    pat_list *list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = SUBJECT});
    const pat_op op = list_pop(list, 1, 100, NULL);
    pat_list_free(list);
    return op;
}

static pat_op (*const writes[])(void) = {tally_add, script_write, durable_write, blocking_write};

TEST(a_write_to_a_replica_says_so, EACH_CLIENT_AND(writes)) {
    servers_start("proxied");
    server_do(primary, "REPLICAOF 127.0.0.1 %d", port_reserve().number);
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    for (int i = 0; i < 3; i++) /* Before the breaker opens, and after. */
        expect_turned_away(client_run(CASE_OF(writes, row)()), "is a replica");
    EXPECT_BETWEEN(proxy_count(wire).connections, 1, 9);
}

typedef struct {
    pat_error outcome;
    _Atomic bool done;
} pending_write;

static void on_written(const pat_error *outcome, void *arg) {
    pending_write *write = arg;
    write->outcome = *outcome;
    write->done = true;
}

static void write_on_thread(size_t index, void *write) {
    (void)index;
    const pat_error outcome = client_run(tally_add());
    on_written(&outcome, write);
}

TEST(a_retried_write_does_not_borrow_the_error_of_a_read, EACH_CLIENT, .threaded = true) {
    servers_start("single");
    server_do(primary, "RPUSH list item");
    server_do(primary, "CONFIG SET min-replicas-to-write 1");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    pending_write write = {0};
    thread_group *writer = blocking_client ? threads_start(1, write_on_thread, &write) : NULL;
    if (!writer)
        EXPECT(pat_start(app_client, tally_add(), on_written, &write) != 0);
    while (!write.done) {
        const pat_error read = client_run(raw(PAT_READS, "GET list"));
        EXPECT_OUTCOME(read, PAT_EDATA);
        EXPECT_HIDES(read, "NOREPLICAS");
    }
    if (writer)
        threads_join(writer);
    EXPECT_HIDES(write.outcome, "delete the key");
    expect_turned_away(write.outcome, "NOREPLICAS");
}

TEST(each_operation_of_a_pipeline_names_the_trouble_of_its_own_node, EACH_CLIENT) {
    servers_start("cluster");
    servers_do("CONFIG SET cluster-node-timeout 600000");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    CLIENT_OK(pat_ping());
    server_do(deployment_owner(servers, S(OTHER_SUBJECT)), "CONFIG SET min-replicas-to-write 5");
    server_do(deployment_owner(servers, S("bob")), "RPUSH bob item");
    server_kill(primary);

    pat_op ops[] = {tally_add(), raw(PAT_WRITES, "INCR " OTHER_SUBJECT), raw(PAT_READS, "GET bob"),
                    raw(PAT_READS, "GET " OTHER_SUBJECT)};
    pat_error errs[COUNT_OF(ops)];
    client_run_all(ops, COUNT_OF(ops), errs);
    EXPECT_OUTCOME(errs[0], PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(errs[0], primary->address);
    EXPECT_HIDES(errs[0], "NOREPLICAS");
    expect_turned_away(errs[1], "NOREPLICAS");
    EXPECT_OUTCOME(errs[2], PAT_EDATA);
    EXPECT_OUTCOME(errs[3], PAT_OK);
}

/* Outside a script, each of these errors means "not applied". */
static const char *const raised_after_a_write[] = {
    "redis.call('LPUSH', KEYS[1], 'item')",  "redis.call('INCRBY', KEYS[1], '9223372036854775807')",
    "redis.call('GETRANGE', KEYS[1], 0, 1)", /* The ACL forbids it. */
    "error({err = 'OOM no room'})",          "error({err = 'LOADING not yet'})",
    "error({err = 'CROSSSLOT apart'})",      "error({err = 'NOSCRIPT unknown'})",
};

TEST(an_error_raised_after_a_write_is_in_doubt_and_not_retried, EACH_CLIENT) {
    servers_start("single");
    server_do(primary, "ACL SETUSER default -getrange");
    client_open(KIND_OF(row), (pat_client_options){0});
    for (size_t i = 0; i < COUNT_OF(raised_after_a_write); i++) {
        const char *source = text("redis.call('INCR', KEYS[1]) %s", raised_after_a_write[i]);
        pat_script *script = MUST_MAKE(pat_script_new, PAT_WRITES, pat_cstr(source));
        EXPECT_OUTCOME(client_run(pat_script_call(script, &S(TALLY_KEY), 1, NULL, 0, NULL)),
                       PAT_EINDOUBT);
        EXPECT_INT(tally_of(primary), i + 1);
        pat_script_free(script);
    }
}

static void expect_no_other_node_unblocked(void) {
    for (size_t i = 0; i < servers->server_count; i++) {
        const server *node = servers->servers[i];
        if (node != primary && !node->sentinel)
            EXPECT_INT(server_calls(node, "client|unblock"), 0);
    }
}

static const char *const replicated[] = {"sentinel", "cluster"};

/* The item has left the list, so only the caller can have it. */
TEST(a_durable_pop_that_is_cancelled_while_it_waits_for_a_replica_keeps_its_item,
     EACH_CLIENT_AND(replicated), .threaded = true) {
    servers_start(CASE_OF(replicated, row));
    servers_do("CONFIG SET cluster-node-timeout 600000");
    server *replica = replica_of_primary();
    client_open(KIND_OF(row), (pat_client_options){0});
    pat_list *list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = SUBJECT});
    const pat_durability on_the_replica = {.replicas = 1, .wait_ms = PATIENCE_MS};
    pat_items got;
    pat_op pop = pat_durable(list_pop(list, 1, PATIENCE_MS, &got), &on_the_replica);
    pending_write popped = {0};
    pat_ticket ticket = 0;

    server_pause(replica);
    if (blocking_client)
        client_begin(&pop, 1, &popped.outcome);
    else
        ticket = pat_start(app_client, pop, on_written, &popped);
    WAIT_UNTIL((client_idle(1), strstr(server_text(primary, "CLIENT LIST"), "cmd=bl")));
    server_do(primary, "RPUSH " SUBJECT " item");
    WAIT_UNTIL((client_idle(1), strstr(server_text(primary, "CLIENT LIST"), "cmd=wait")));
    if (blocking_client)
        pat_client_interrupt(blocking_client);
    else
        pat_cancel(app_client, ticket);
    client_idle(200);
    server_resume(replica);
    if (blocking_client)
        client_join();
    else
        APP_UNTIL(popped.done);

    expect_no_other_node_unblocked();
    EXPECT_OUTCOME(popped.outcome, PAT_OK);
    EXPECT_INT(got.count, 1);
    pat_items_clear(&got);
    pat_list_free(list);
}

/* A node announces "?" when clients are to use host names and it has none. Its port on the host
 * that was asked may be anybody's. */
TEST(a_node_with_an_unknown_host_is_not_guessed_at, EACH_CLIENT) {
    servers_start("cluster");
    servers_do("CONFIG SET cluster-preferred-endpoint-type hostname");
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    const int64_t greetings = server_calls(primary, "hello");
    expect_turned_away(client_run(tally_add()), "host");
    EXPECT_INT(server_calls(primary, "hello"), greetings);
    EXPECT(!check(OTHER_SUBJECT).degraded); /* The node in the URL needs no announcement. */

    servers_do("CONFIG SET cluster-preferred-endpoint-type ip");
    WAIT_UNTIL(client_run(tally_add()).status == PAT_OK);
    EXPECT_INT(tally_of(primary), 1);
}
