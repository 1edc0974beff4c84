/* The thread that the keepers of one blocking client share. */
#include "rig.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEASE_MS = 1500, MANY = 100 };

static const pat_locks *locks;

static void setup(void) {
    own_server_setup();
    locks = locks_of(LEASE_MS);
}

FIXTURE(setup, own_server_teardown)

/* A directory has two links, and one more for each directory in it. */
static int64_t thread_count(void) {
    struct stat tasks;
    EXPECT(stat("/proc/self/task", &tasks) == 0);
    return (int64_t)tasks.st_nlink - 2;
}

static pat_str door(size_t index) {
    return pat_cstr(text("door%zu", index));
}

static pat_lease take(size_t index) {
    pat_lease lease;
    RUN_OK(direct, lock_acquire(locks, door(index), 0, &lease));
    return lease;
}

static pat_keeper *keep(pat_client *client, size_t index, const pat_lease *lease,
                        void (*on_lost)(const pat_error *, void *), void *arg) {
    const pat_keeper_options options = {
        .locks = locks, .resource = door(index), .lease = lease, .on_lost = on_lost, .arg = arg};
    return MUST_MAKE(pat_keeper_start_thread, client, &options);
}

/* Waits until the first lease would have ended, and checks that the lock is still held. */
static void expect_renewed(pat_keeper *keeper, size_t index, const pat_lease *lease) {
    WAIT_UNTIL(now_ms() > lease->valid_until_ms + LEASE_MS / 10);
    EXPECT(pat_keeper_held(keeper) && !take(index).held);
}

TEST(a_hundred_keepers_cost_one_thread_and_one_connection, .threaded = true) {
    static pat_keeper *keepers[MANY];
    static pat_lease leases[MANY];
    const int64_t threads = thread_count();
    for (size_t i = 0; i < MANY; i++) {
        leases[i] = take(i);
        keepers[i] = keep(proxied, i, &leases[i], NULL, NULL);
    }
    for (size_t i = 0; i < MANY; i++)
        expect_renewed(keepers[i], i, &leases[i]);
    EXPECT_INT(thread_count(), threads + 1);
    EXPECT_INT(proxy_count(wire).connections, 1);

    for (size_t i = 0; i < MANY; i++)
        pat_keeper_stop(keepers[i]);
    WAIT_UNTIL(thread_count() == threads && proxy_count(wire).open == 0);
}

static _Atomic int callbacks_begun, callbacks_ended;
static _Atomic bool callbacks_may_end;

static void block_at_loss(const pat_error *why, void *arg) {
    (void)arg;
    callbacks_begun++;
    WAIT_UNTIL(callbacks_may_end);
    sleep_ms(50); /* For pat_keeper_stop() to overtake it, if it did not wait. */
    EXPECT_MENTIONS(*why, "has ended");
    callbacks_ended++;
}

TEST(a_slow_on_lost_delays_no_other_keeper, .threaded = true) {
    pat_keeper *keepers[3];
    pat_lease leases[3];
    for (size_t i = 0; i < 3; i++) {
        leases[i] = take(i);
        keepers[i] = keep(proxied, i, &leases[i], block_at_loss, NULL);
    }
    RUN_OK(direct, lock_release(locks, door(0), &leases[0], NULL));
    WAIT_UNTIL(callbacks_begun == 1);
    sleep_ms(LEASE_MS);
    expect_renewed(keepers[2], 2, &leases[2]);
    RUN_OK(direct, lock_release(locks, door(1), &leases[1], NULL));
    WAIT_UNTIL(callbacks_begun == 2);
    pat_keeper_stop(keepers[2]);

    callbacks_may_end = true;
    pat_keeper_stop(keepers[0]);
    pat_keeper_stop(keepers[1]);
    EXPECT(callbacks_begun == 2 && callbacks_ended == 2);
}

static void start_and_stop(size_t index, void *arg) {
    const pat_lease *const leases = arg;
    for (int round = 0; round < 50; round++)
        pat_keeper_stop(keep(proxied, index, &leases[index], NULL, NULL));
}

TEST(a_keeper_may_start_while_the_last_one_stops, .threaded = true) {
    pat_lease leases[4];
    const int64_t threads = thread_count();
    for (size_t i = 0; i < COUNT_OF(leases); i++)
        leases[i] = take(i);
    threads_join(threads_start(COUNT_OF(leases), start_and_stop, leases));
    WAIT_UNTIL(thread_count() == threads);
}

TEST(a_keeper_outlives_its_client, .threaded = true) {
    const pat_lease lease = take(0);
    pat_keeper *const keeper = keep(proxied, 0, &lease, NULL, NULL);
    pat_client_free(proxied);
    proxied = NULL;
    expect_renewed(keeper, 0, &lease);
    pat_keeper_stop(keeper);
}

static pat_keeper *_Atomic last;

static void stop_at_event(const pat_event *event, void *arg) {
    (void)event, (void)arg;
    WAIT_UNTIL(callbacks_may_end);
    pat_keeper_stop(last);
    last = NULL;
}

TEST(on_event_may_stop_the_last_keeper, .threaded = true) {
    const pat_client_options options = {.url = redis->url, .on_event = stop_at_event};
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    const int64_t threads = thread_count();
    const pat_lease lease = take(0);
    last = keep(client, 0, &lease, NULL, NULL);
    callbacks_may_end = true;
    WAIT_UNTIL(last == NULL && thread_count() == threads);
    pat_client_free(client);
}

TEST(a_forked_child_has_its_own_keeper_thread) {
    const pat_lease lease = take(0);
    pat_keeper *const keeper = keep(direct, 0, &lease, NULL, NULL);
    WAIT_UNTIL(server_calls(redis, "pexpire") > 0);
    int status;
    const pid_t child = fork();
    if (child == 0) {
        const pat_lease own = take(1);
        pat_keeper *const childs = keep(direct, 1, &own, NULL, NULL);
        pat_keeper_stop(keeper);
        expect_renewed(childs, 1, &own);
        pat_keeper_stop(childs);
        pat_client_free(direct);
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    expect_renewed(keeper, 0, &lease);
    pat_keeper_stop(keeper);
}
