#include "rig.h"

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

static bool give_back(const pat_lease *lease) {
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
    EXPECT(give_back(&lease) && !give_back(&lease));
    EXPECT(pat_redlock_extend(redlock, S("door"), &lease, NULL) == PAT_OK && !lease.held);

    lease = take(0, PAT_OK);
    take_down(servers[4]);
    EXPECT_STATUS(pat_redlock_extend(redlock, S("door"), &lease, &err), PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "no quorum");
    EXPECT(lease.held && lease.valid_ms <= 29698 - TIMEOUT_MS);
    EXPECT_STATUS(pat_redlock_release(redlock, S("door"), &lease, NULL, NULL), PAT_EINDOUBT);
    EXPECT(!take(0, PAT_EUNAVAILABLE).held && locks_on(1) + locks_on(2) == 0);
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
    EXPECT(give_back(&lease));
}

static _Atomic int inside;

static void take_turns(size_t index, void *arg) {
    (void)index, (void)arg;
    for (int turn = 0; turn < 10; turn++) {
        const pat_lease lease = take(PATIENCE_MS, PAT_OK);
        EXPECT(lease.held && ++inside == 1);
        RUN_OK(clients[0], pat_ping());
        inside--;
        EXPECT(give_back(&lease));
    }
}

TEST(rivals_take_turns, .threaded = true) {
    threads_join(threads_start(4, take_turns, NULL));
}

TEST(a_forked_child_is_a_rival) {
    const pat_lease lease = take(0, PAT_OK);
    int status;
    const pid_t child = fork();
    if (child == 0)
        _exit(take(0, PAT_OK).held);
    EXPECT(waitpid(child, &status, 0) == child && status == 0 && give_back(&lease));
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
