/* The library as a guest in someone's process: forks, descriptors, signals and memory. */
#include "rig.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

FIXTURE(rig_setup, rig_teardown)

/* Runs body in a child. It leaves by _exit(), as what it inherited is not its own to free. */
static pid_t start_child(void (*body)(void)) {
    pid_t child = fork();
    EXPECT(child >= 0);
    if (child == 0) {
        body();
        _exit(EXIT_SUCCESS);
    }
    return child;
}

static void await_child(pid_t child) {
    int status = -1;
    WAIT_UNTIL(waitpid(child, &status, WNOHANG) == child);
    EXPECT_INT(status, 0);
}

static void converse(void) {
    const char *name = text("process-%d", getpid());
    for (int i = 0; i < 50; i++) {
        expect_echo(client, name);
        RUN_OK(client, bump());
    }
}

static void converse_and_free(void) {
    EXPECT_INT(client_stats().operations[PAT_OK], 0);
    converse();
    EXPECT_INT(client_stats().operations[PAT_OK], 100);
    pat_client_free(client);
}

TEST(parent_and_children_use_one_client, .rows = 3) {
    /* Resolving a name starts a thread, which a child does not inherit. */
    if (row == 2)
        use_url(text("localhost:%d", proxy_port(wire)));
    if (row > 0)
        RUN_OK(client, pat_ping());
    pid_t first = start_child(converse_and_free), second = start_child(converse_and_free);
    converse();
    await_child(first);
    await_child(second);
    converse();
    EXPECT_INT(bumps(), 200);
    EXPECT_INT(proxy_count(wire).connections, 3);
}

static void only_free(void) {
    pat_client_free(client);
}

static void exit_in_full(void) {
    exit(EXIT_SUCCESS);
}

TEST(a_child_may_exit_after_the_parent_resolved_a_name) {
    use_url(text("localhost:%d", proxy_port(wire)));
    converse();
    await_child(start_child(exit_in_full));
}

TEST(a_child_that_frees_the_client_leaves_the_parent_connected) {
    RUN_OK(client, pat_ping());
    await_child(start_child(only_free));
    converse();
    EXPECT_INT(proxy_count(wire).connections, 1);
}

static void converse_around_a_child(void) {
    converse();
    await_child(start_child(converse));
    converse();
}

TEST(a_grandchild_works_too) {
    RUN_OK(client, pat_ping());
    await_child(start_child(converse_around_a_child));
    EXPECT_INT(bumps(), 150);
}

static void spend_once(size_t index, void *arg) {
    (void)index, (void)arg;
    RUN_OK(client, spend("ann", NULL));
}

static void release_and_converse(void) {
    server_do(redis, "CLIENT UNPAUSE");
    converse_and_free();
}

TEST(a_child_neither_waits_for_nor_repeats_the_calls_of_other_threads) {
    use_url(redis->url);
    RUN_OK(client, spend("ann", NULL));
    server_do(redis, "CLIENT PAUSE %d WRITE", PATIENCE_MS);
    thread_group *callers = threads_start(1, spend_once, NULL);
    WAIT_UNTIL(server_info(redis, "blocked_clients") == 1);
    await_child(start_child(release_and_converse));
    threads_join(callers);
    EXPECT_INT(spent("ann"), 2);
}

static void work_without_standard_streams(void) {
    for (int fd = 0; fd < 3; fd++)
        close(fd);
    use_url(redis->url);
    converse();
    /* Were a socket given one of these numbers, a stray printf() would write to the server. */
    (void)!write(STDOUT_FILENO, "INCR bumps\r\n", 12);
    (void)!write(STDERR_FILENO, "INCR bumps\r\n", 12);
    expect_echo(client, "still in step");
    pat_client_free(client);
}

TEST(a_daemon_may_close_its_standard_streams) {
    await_child(start_child(work_without_standard_streams));
    EXPECT_INT(bumps(), 50);
}

enum { MAX_FD = 256 };

static int count_descriptors(int with_flags) {
    int count = 0;
    for (int fd = 0; fd < MAX_FD; fd++) {
        int flags = fcntl(fd, F_GETFD);
        count += flags >= 0 && (flags & with_flags) == with_flags;
    }
    return count;
}

TEST(descriptors_are_closed_on_exec_and_on_free) {
    use_url(redis->url);
    RUN_OK(client, pat_ping()); /* libuv keeps a pipe for the life of the process. */
    use_url(redis->url);
    int all = count_descriptors(0), inheritable = all - count_descriptors(FD_CLOEXEC);
    RUN_OK(client, pat_ping());
    EXPECT_INT(count_descriptors(0) - count_descriptors(FD_CLOEXEC), inheritable);
    use_url(redis->url);
    EXPECT_INT(count_descriptors(0), all);
}

static void work_with_ever_more_descriptors(void) {
    pat_client_options options = {.url = redis->url, .timeout_ms = 20};
    struct rlimit limit;
    EXPECT_INT(getrlimit(RLIMIT_NOFILE, &limit), 0);
    pat_error err = {.status = PAT_EUNAVAILABLE};
    for (limit.rlim_cur = 3; err.status != PAT_OK; limit.rlim_cur++) {
        EXPECT_INT(setrlimit(RLIMIT_NOFILE, &limit), 0);
        pat_client *starved = pat_client_new(&options, &err);
        if (starved && pat_run(starved, pat_ping(), &err) != PAT_OK)
            EXPECT(err.status == PAT_EUNAVAILABLE || err.status == PAT_ENOMEM);
        pat_client_free(starved);
    }
}

TEST(running_out_of_descriptors_is_an_error_not_an_abort) {
    await_child(start_child(work_with_ever_more_descriptors));
}

static void kill_once_written_to(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(client_stats().round_trips > 1);
    server_kill(redis);
}

TEST(writing_to_a_closed_peer_raises_no_signal, .rows = 2) {
    enum { SIZE = 16 << 20 };
    EXPECT(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    use_url(row ? text("unix://%s", redis->socket_path) : redis->url);
    RUN_OK(client, pat_ping());
    server_pause(redis);
    char *value = allocate(SIZE);
    pat_op op = pat_command(PAT_WRITES, (pat_str[]){S("SET"), S("key"), {value, SIZE}}, 3, NULL);
    free(value);

    thread_group *killer = threads_start(1, kill_once_written_to, NULL);
    pat_status status = pat_run(client, pat_with_timeout(op, 5 * BRIEF_MS), NULL);
    threads_join(killer);
    EXPECT(status == PAT_EINDOUBT || status == PAT_EUNAVAILABLE);
    EXPECT(signal(SIGPIPE, SIG_DFL) == SIG_DFL);
}

static atomic_int signals;

static void count_signal(int number) {
    (void)number;
    signals++;
}

TEST(signals_neither_break_a_call_nor_extend_its_deadline) {
    const struct sigaction without_restart = {.sa_handler = count_signal};
    const struct timeval tick = {.tv_usec = 500};
    EXPECT_INT(sigaction(SIGALRM, &without_restart, NULL), 0);
    EXPECT_INT(setitimer(ITIMER_REAL, &(struct itimerval){tick, tick}, NULL), 0);

    proxy_delay(wire, 1);
    converse();
    proxy_hold(wire);
    int64_t began_ms = now_ms();
    RUN_FAILS(client, pat_with_timeout(pat_ping(), BRIEF_MS), PAT_EUNAVAILABLE);
    EXPECT_BETWEEN(now_ms() - began_ms, BRIEF_MS - 10, PATIENCE_MS / 2);

    EXPECT_INT(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL), 0);
    EXPECT(signals > 10);
    EXPECT_INT(bumps(), 50);
}

static void spend_many(int pipelines) {
    pat_op ops[500];
    while (pipelines-- > 0) {
        for (size_t i = 0; i < COUNT_OF(ops); i++)
            ops[i] = i % 50 ? spend("ann", NULL) : bump();
        RUN_ALL_OK(client, ops, COUNT_OF(ops));
    }
}

static int64_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

TEST(memory_stays_flat) {
    SKIP_UNLESS(heap_bytes() > 0); /* A sanitizer's allocator does not report. */
    use_url(redis->url);
    spend_many(20);
    int64_t before = heap_bytes();
    spend_many(400);
    EXPECT_BETWEEN(heap_bytes() - before, INT64_MIN, 128 << 10); /* Under a byte per operation. */
}
