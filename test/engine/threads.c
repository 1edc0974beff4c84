/* Many threads on one blocking client. */
#include "rig.h"

#include <stdatomic.h>

FIXTURE(rig_setup, rig_teardown)

enum { THREADS = 16, CALLS = 100 };

static void ask_own_questions(size_t index, void *arg) {
    (void)arg;
    const char *name = text("thread-%zu", index);
    for (int i = 1; i <= CALLS; i++) {
        pat_verdict verdict;
        RUN_OK(client, spend(name, &verdict));
        EXPECT_INT(verdict.remaining, LIMIT - i);
        expect_echo(client, name);
        EXPECT_BETWEEN(client_stats().backlog, 0, THREADS);
    }
}

TEST(each_thread_gets_its_own_answers_over_one_connection, .threaded = true) {
    threads_join(threads_start(THREADS, ask_own_questions, NULL));
    EXPECT_INT(proxy_count(wire).connections, 1);
    EXPECT_INT(client_stats().operations[PAT_OK], 2 * THREADS * CALLS);
}

static void spend_a_little(size_t index, void *arg) {
    (void)index, (void)arg;
    for (int i = 0; i < 10; i++)
        RUN_OK(client, spend("ann", NULL));
}

TEST(threads_share_round_trips_and_script_calls, .threaded = true) {
    proxy_delay(wire, 5);
    threads_join(threads_start(THREADS, spend_a_little, NULL));
    EXPECT(client_stats().round_trips < THREADS * 10);
    EXPECT(client_stats().fused > 0);
    EXPECT_INT(spent("ann"), THREADS * 10);
}

static void bump_patiently(size_t index, void *arg) {
    (void)index, (void)arg;
    RUN_OK(client, bump());
}

TEST(a_waiting_thread_keeps_its_own_deadline, .threaded = true) {
    expect_echo(client, "connected");
    proxy_hold(wire);
    thread_group *driver = threads_start(1, bump_patiently, NULL);
    WAIT_UNTIL(bumps() == 1);
    int64_t began_ms = now_ms();
    RUN_FAILS(client, pat_with_timeout(pat_ping(), BRIEF_MS), PAT_EUNAVAILABLE);
    EXPECT_BETWEEN(now_ms() - began_ms, BRIEF_MS - 10, PATIENCE_MS / 2);
    proxy_release(wire);
    threads_join(driver);
}

static void pop_job(size_t index, void *arg) {
    (void)index, (void)arg;
    RUN_OK(client, command(PAT_WRITES, "BLPOP jobs 0", NULL));
}

TEST(a_blocked_thread_does_not_hold_up_the_others, .threaded = true) {
    thread_group *poppers = threads_start(2, pop_job, NULL);
    WAIT_UNTIL(server_info(redis, "blocked_clients") == 2);
    RUN_OK(client, command(PAT_WRITES, "RPUSH jobs one two", NULL));
    threads_join(poppers);
    EXPECT_INT(server_integer(redis, "LLEN jobs"), 0);
}

typedef struct {
    atomic_bool stop;
    atomic_int confirmed, in_doubt;
} ledger;

static void spend_and_tally(size_t index, void *arg) {
    (void)index;
    ledger *books = arg;
    while (!books->stop) {
        pat_error err;
        if (pat_run(client, spend("ann", NULL), &err) == PAT_OK) {
            books->confirmed++;
        } else {
            EXPECT_OUTCOME(err, PAT_EINDOUBT);
            books->in_doubt++;
        }
    }
}

TEST(nothing_is_applied_twice_while_connections_break, .threaded = true) {
    ledger books = {0};
    thread_group *spenders = threads_start(8, spend_and_tally, &books);
    for (int i = 0; i < 10; i++) {
        int goal = books.confirmed + 50;
        WAIT_UNTIL(books.confirmed >= goal);
        if (i % 2)
            proxy_cut(wire);
        else
            server_do(redis, "SCRIPT FLUSH");
    }
    books.stop = true;
    threads_join(spenders);
    EXPECT_BETWEEN(spent("ann"), books.confirmed, books.confirmed + books.in_doubt);
    EXPECT_INT(client_stats().operations[PAT_EINDOUBT], books.in_doubt);
    EXPECT_INT(client_stats().backlog, 0);
}

static void use_private_client(size_t index, void *arg) {
    pat_client *own = MUST_MAKE(pat_client_new, arg);
    expect_echo(own, text("thread-%zu", index));
    RUN_OK(own, spend("ann", NULL));
    pat_client_free(own);
}

TEST(clients_of_different_threads_share_nothing, .threaded = true) {
    pat_client_options options = rig_options((pat_client_options){0});
    threads_join(threads_start(8, use_private_client, &options));
    EXPECT_INT(spent("ann"), 8);
}
