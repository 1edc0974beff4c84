#include "rig.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SERVERS = 5, TIMEOUT_MS = 700 };

static server *servers[SERVERS];
static pat_client *clients[SERVERS];
static pat_redlock *redlock;
static pat_error err;

static pat_redlock_options options(void) {
    return (pat_redlock_options){
        .name = "app", .servers = clients, .server_count = SERVERS, .timeout_ms = TIMEOUT_MS};
}

static void setup(void) {
    for (size_t i = 0; i < SERVERS; i++) {
        servers[i] = server_start(NULL);
        clients[i] = MUST_MAKE(pat_client_new, &(pat_client_options){.url = servers[i]->url});
    }
    const pat_redlock_options five = options();
    redlock = MUST_MAKE(pat_redlock_new, &five);
}

static void teardown(void) {
    pat_redlock_free(redlock);
    free_handles();
    for (size_t i = 0; i < SERVERS; i++) {
        pat_client_free(clients[i]);
        server_free(servers[i]);
    }
}

FIXTURE(setup, teardown)

static pat_lease take(int64_t wait_ms, pat_status wanted) {
    pat_lease lease;
    pat_error outcome;
    EXPECT_STATUS(pat_redlock_acquire(redlock, S("door"), wait_ms, &lease, &outcome), wanted);
    EXPECT_OUTCOME(outcome, wanted);
    return lease;
}

static bool unlock(const pat_lease *lease) {
    bool was_held;
    EXPECT_STATUS(pat_redlock_release(redlock, S("door"), lease, &was_held, NULL), PAT_OK);
    return was_held;
}

static int64_t locks_on(size_t index) {
    return server_integer(servers[index], "EVAL %s 0", "return #redis.call('KEYS', 'app:lock*')");
}

TEST(it_works_with_two_servers_down_and_not_with_three, .rows = 2) {
    void (*const take_down)(server *) = row ? server_pause : server_kill;
    take_down(servers[0]);
    take_down(servers[3]);
    pat_lease lease = take(0, PAT_OK);
    EXPECT(lease.held && lease.fence == 0 && lease.valid_ms <= 29698);
    EXPECT(!take(0, PAT_OK).held);
    EXPECT(pat_redlock_extend(redlock, S("door"), &lease, NULL) == PAT_OK && lease.held);
    EXPECT(unlock(&lease) && !unlock(&lease));
    EXPECT(pat_redlock_extend(redlock, S("door"), &lease, NULL) == PAT_OK && !lease.held);

    lease = take(0, PAT_OK);
    take_down(servers[4]);
    EXPECT_STATUS(pat_redlock_extend(redlock, S("door"), &lease, &err), PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "no quorum");
    EXPECT(lease.held && lease.valid_ms <= 29698 - TIMEOUT_MS);
    EXPECT_STATUS(pat_redlock_release(redlock, S("door"), &lease, NULL, NULL), PAT_EINDOUBT);
    EXPECT(!take(0, PAT_EUNAVAILABLE).held && locks_on(1) + locks_on(2) == 0);
}

static void adopt_keys(void) {
    pat_redlock_options adopted = options();
    adopted.name = NULL;
    adopted.key_template = "app:lock:<subject>";
    pat_redlock_free(redlock);
    redlock = MUST_MAKE(pat_redlock_new, &adopted);
}

static bool extends(pat_lease *lease) {
    EXPECT_STATUS(pat_redlock_extend(redlock, S("door"), lease, NULL), PAT_OK);
    return lease->held;
}

TEST(a_holder_that_extends_outlasts_restarts_one_by_one, .rows = 2) {
    if (row)
        adopt_keys();
    pat_lease lease = take(0, PAT_OK);
    for (size_t i = 0; i < SERVERS; i++) {
        server_restart(servers[i]);
        WAIT_UNTIL(extends(&lease) && locks_on(i) == 1);
    }
    EXPECT(!take(0, PAT_OK).held && unlock(&lease));
}

TEST(an_extension_without_a_majority_takes_no_server) {
    pat_lease lease = take(0, PAT_OK);
    for (size_t i = 0; i < 3; i++)
        server_do(servers[i], "FLUSHALL");
    EXPECT(!extends(&lease) && locks_on(0) + locks_on(1) + locks_on(2) == 0);
}

TEST(adopted_keys_are_shared_with_another_redlock_library) {
    adopt_keys();
    for (size_t i = 0; i < 3; i++)
        server_do(servers[i], "SET app:lock:door theirs");
    EXPECT(!take(20, PAT_OK).held);
    server_do(servers[2], "DEL app:lock:door");
    pat_lease lease = take(PATIENCE_MS, PAT_OK);
    EXPECT(lease.held && extends(&lease) && unlock(&lease));
    EXPECT_STR(pat_cstr(server_text(servers[0], "GET app:lock:door")), S("theirs"));
    EXPECT_INT(server_integer(servers[0], "PTTL app:lock:door"), -1);
}

TEST(a_minority_of_grants_is_given_back) {
    for (size_t i = 0; i < 3; i++)
        acquire(clients[i], locks_of(0), 0);
    EXPECT(!take(60, PAT_OK).held);
    for (size_t i = 0; i < SERVERS; i++)
        WAIT_UNTIL(locks_on(i) == (i < 3));
    pat_client_interrupt(clients[4]);
    take(HOUR_MS, PAT_ECANCELED);
}

TEST(connections_that_were_closed_between_calls_are_replaced) {
    const pat_lease lease = take(0, PAT_OK);
    for (size_t i = 0; i < SERVERS; i++)
        server_do(servers[i], "CLIENT KILL TYPE normal");
    EXPECT(unlock(&lease));
}

static _Atomic int inside;

static void take_turns(size_t index, void *arg) {
    (void)index, (void)arg;
    for (int turn = 0; turn < 10; turn++) {
        const pat_lease lease = take(PATIENCE_MS, PAT_OK);
        EXPECT(lease.held && ++inside == 1);
        RUN_OK(clients[0], pat_ping());
        inside--;
        EXPECT(unlock(&lease));
    }
}

TEST(threads_take_turns, .threaded = true) {
    threads_join(threads_start(4, take_turns, NULL));
}

enum { CROWD = 200 };

static pat_redlock *handles[CROWD];
static _Atomic size_t served;

static _Atomic long newest_waiter; /* Its thread id. */

static void arrive(void) {
    newest_waiter = syscall(SYS_gettid);
}

/* A waiter's thread sleeps once it is in the queue. */
static bool is_asleep(long thread_id) {
    char path[64], line[256];
    (void)snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread_id);
    FILE *const file = fopen(path, "r");
    EXPECT(file);
    const bool asleep = fgets(line, sizeof line, file) && strstr(line, ") S ");
    (void)fclose(file);
    return asleep;
}

/* Starts waiter 0, 1 and so on, each when the one before is waiting. */
static void start_in_order(thread_group **waiters, size_t count, thread_fn *body) {
    for (size_t i = 0; i < count; i++) {
        newest_waiter = 0;
        waiters[i] = threads_start(1, body, &handles[i]);
        WAIT_UNTIL(newest_waiter != 0 && is_asleep(newest_waiter));
    }
}

static void wait_for_turn(size_t index, void *arg) {
    pat_redlock **const handle = arg;
    pat_lease lease;
    (void)index;
    arrive();
    EXPECT_STATUS(pat_redlock_acquire(*handle, S("door"), MINUTE_MS, &lease, NULL), PAT_OK);
    EXPECT(lease.held);
    EXPECT_INT(served++, handle - handles);
    EXPECT_STATUS(pat_redlock_release(*handle, S("door"), &lease, NULL, NULL), PAT_OK);
}

/* In row 1 each waiter has a Redlock of its own, over the same clients in another order. */
TEST(a_crowd_shares_connections_and_is_served_in_order, .rows = 2, .threaded = true) {
    static thread_group *waiters[CROWD];
    pat_client *const reversed[] = {clients[4], clients[3], clients[2], clients[1], clients[0]};
    pat_redlock_options own = options();
    own.servers = reversed;
    struct rlimit files;
    EXPECT(getrlimit(RLIMIT_NOFILE, &files) == 0);
    files.rlim_cur = 1024;
    EXPECT(setrlimit(RLIMIT_NOFILE, &files) == 0);
    for (size_t i = 0; i < CROWD; i++)
        handles[i] = row ? MUST_MAKE(pat_redlock_new, &own) : redlock;

    const pat_lease lease = take(0, PAT_OK);
    start_in_order(waiters, CROWD, wait_for_turn);
    for (size_t i = 0; i < SERVERS; i++) /* The other is the one that asks. */
        WAIT_UNTIL(server_info(servers[i], "connected_clients") == 2);

    server_do(servers[0], "CONFIG RESETSTAT");
    const int64_t began_ms = now_ms();
    EXPECT(unlock(&lease));
    for (size_t i = 0; i < CROWD; i++)
        threads_join(waiters[i]);
    EXPECT_INT(served, CROWD);
    /* An acquire and a release for each, and one waiter's polls, of two calls each. */
    EXPECT_BETWEEN(server_calls(servers[0], "evalsha"), CROWD,
                   2 * CROWD + 10 + (now_ms() - began_ms) / 10);
    for (size_t i = 0; row && i < CROWD; i++)
        pat_redlock_free(handles[i]);
}

static void wait_for_interrupt(size_t index, void *arg) {
    (void)index, (void)arg;
    arrive();
    take(HOUR_MS, PAT_ECANCELED);
}

TEST(waiters_behind_others_time_out_and_are_interrupted, .threaded = true) {
    thread_group *waiters[8];
    EXPECT(take(0, PAT_OK).held);
    start_in_order(waiters, COUNT_OF(waiters), wait_for_interrupt);
    EXPECT(!take(60, PAT_OK).held);
    pat_lease other;
    EXPECT(pat_redlock_acquire(redlock, S("gate"), HOUR_MS, &other, NULL) == PAT_OK && other.held);
    for (size_t i = 0; i < 3; i++)
        server_kill(servers[i]);
    take(60, PAT_EUNAVAILABLE);
    pat_client_interrupt(clients[1]);
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        threads_join(waiters[i]);
}

static _Atomic bool rival_served;

static void keep_it_busy(size_t index, void *arg) {
    (void)index, (void)arg;
    while (!rival_served) {
        const pat_lease lease = take(PATIENCE_MS, PAT_OK);
        served++;
        sleep_ms(20);
        EXPECT(unlock(&lease));
    }
}

TEST(a_busy_queue_lets_other_processes_in, .threaded = true) {
    pat_client *others[SERVERS];
    for (size_t i = 0; i < SERVERS; i++)
        others[i] = MUST_MAKE(pat_client_new, &(pat_client_options){.url = servers[i]->url});
    pat_redlock_options elsewhere = options();
    elsewhere.servers = others;
    pat_redlock *const rival = MUST_MAKE(pat_redlock_new, &elsewhere);
    thread_group *const crowd = threads_start(4, keep_it_busy, NULL);
    for (size_t round = 0; round < 3; round++) {
        pat_lease lease;
        const size_t before = served;
        WAIT_UNTIL(served > before + 1);
        EXPECT_STATUS(pat_redlock_acquire(rival, S("door"), PATIENCE_MS, &lease, NULL), PAT_OK);
        EXPECT(lease.held);
        EXPECT_BETWEEN(served - before, 2, 100); /* The queue yields after at most 25 turns. */
        EXPECT_STATUS(pat_redlock_release(rival, S("door"), &lease, NULL, NULL), PAT_OK);
    }
    rival_served = true;
    threads_join(crowd);
    pat_redlock_free(rival);
    for (size_t i = 0; i < SERVERS; i++)
        pat_client_free(others[i]);
}

static void remake_with(pat_client_options each) {
    pat_redlock_free(redlock);
    for (size_t i = 0; i < SERVERS; i++) {
        pat_client_free(clients[i]);
        each.url = servers[i]->url;
        clients[i] = MUST_MAKE(pat_client_new, &each);
    }
    const pat_redlock_options five = options();
    redlock = MUST_MAKE(pat_redlock_new, &five);
}

static size_t connects, breakers_open;

static void use_the_redlock(const pat_event *event, void *arg) {
    const pat_str log = pat_cstr(text("log %zu", connects));
    pat_lease lease;
    bool was_held;
    (void)arg;
    EXPECT_STATUS(pat_redlock_acquire(redlock, log, HOUR_MS, &lease, NULL), PAT_OK);
    EXPECT_STATUS(pat_redlock_extend(redlock, log, &lease, NULL), PAT_OK);
    EXPECT_STATUS(pat_redlock_release(redlock, log, &lease, &was_held, NULL), PAT_OK);
    EXPECT(was_held);
    connects += event->kind == PAT_EVENT_CONNECTED;
}

TEST(the_clients_get_its_events_and_may_use_it_from_there) {
    remake_with((pat_client_options){.on_event = use_the_redlock});
    EXPECT(take(HOUR_MS, PAT_OK).held);
    WAIT_UNTIL(!take(0, PAT_OK).held && connects == SERVERS);
    RUN_OK(clients[0], pat_ping());
    EXPECT_INT(connects, SERVERS + 1);
}

static void count_breakers(const pat_event *event, void *arg) {
    (void)arg;
    breakers_open += event->kind == PAT_EVENT_BREAKER_OPENED;
    breakers_open -= event->kind == PAT_EVENT_BREAKER_CLOSED;
}

/* Nothing runs between calls, so the probes must get along within them. */
TEST(servers_count_again_after_an_outage_that_opened_their_breakers, .rows = 2) {
    remake_with((pat_client_options){.on_event = count_breakers, .timeout_ms = TIMEOUT_MS});
    pat_lease lease = take(0, PAT_OK);
    for (size_t i = 0; i < SERVERS; i++)
        (row ? server_pause : server_kill)(servers[i]);
    WAIT_UNTIL(!take(0, PAT_EUNAVAILABLE).held && breakers_open == SERVERS);
    for (size_t i = 0; i < SERVERS; i++)
        (row ? server_resume : server_restart)(servers[i]);
    WAIT_UNTIL(pat_redlock_acquire(redlock, S("gate"), 0, &lease, NULL) == PAT_OK &&
               breakers_open == 0);
}

TEST(a_forked_child_does_not_share_the_lock) {
    const pat_lease lease = take(0, PAT_OK);
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(take(0, PAT_OK).held);
    EXPECT(waitpid(child, &status, 0) == child && status == 0 && unlock(&lease));
}

TEST(bad_servers_and_arguments_are_refused) {
    pat_client *const twice[] = {clients[0], clients[1], clients[0]};
    pat_redlock_options bad = options();
    pat_lease lease;
    bad.servers = twice;
    bad.server_count = 3;
    EXPECT_MENTIONS(MUST_REFUSE(pat_redlock_new, &bad), "independent");
    bad.server_count = 0;
    MUST_REFUSE(pat_redlock_new, &bad);
    take(-1, PAT_EINVAL);
    EXPECT_STATUS(pat_redlock_acquire(redlock, (pat_str){NULL, 1}, 50, &lease, NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_redlock_extend(redlock, S("door"), NULL, NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_redlock_release(NULL, S("door"), &lease, NULL, NULL), PAT_EINVAL);
}
