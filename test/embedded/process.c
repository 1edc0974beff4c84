/* Processes, threads and descriptors. */
#include "host.h"

#include "support/app_loop.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4, CHECKS = 100, LIMIT = 250, MOST_DESCRIPTORS = 256 };

static server *redis;
static pat_ratelimit *api;

static void setup(void) {
    redis = server_start(NULL);
    api = MUST_MAKE(
        pat_ratelimit_new,
        &(pat_ratelimit_options){.name = "api", .limit = LIMIT, .window_ms = 1000 * DAY_MS});
}

static void teardown(void) {
    host_close();
    pat_ratelimit_free(api);
    server_free(redis);
}

FIXTURE(setup, teardown)

/* The child exits with what body returns. */
static pid_t start_child(int (*body)(int loop), int loop) {
    const pid_t child = fork();
    EXPECT(child >= 0);
    if (child == 0)
        _exit(body(loop));
    return child;
}

static int await_child(pid_t child) {
    int status;
    EXPECT(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static int serve_requests(int loop) {
    int allowed = 0;
    host_open(loop, (pat_client_options){.url = redis->url});
    for (int i = 0; i < CHECKS; i++) {
        pat_verdict verdict;
        host_run(pat_ratelimit_check(api, S("ann"), 1, &verdict), PAT_OK);
        allowed += verdict.allowed;
    }
    host_close();
    return allowed;
}

/* The master has used a client of its own, and made the handle. */
TEST(the_workers_of_a_prefork_server_share_a_limit, .rows = LOOPS) {
    pid_t workers[WORKERS];
    int allowed = serve_requests(EPOLL_LEVEL);
    for (int i = 0; i < WORKERS; i++)
        workers[i] = start_child(serve_requests, row);
    for (int i = 0; i < WORKERS; i++)
        allowed += await_child(workers[i]);
    EXPECT_INT(allowed, LIMIT);
}

static void set_flag(void *flag) {
    *(bool *)flag = true;
}

static call started;

static int use_the_parents_client(int loop) {
    (void)loop;
    pat_op ping = pat_ping();
    pat_error err;
    bool closed = false;
    EXPECT_INT(pat_async_fd(client), -1);
    EXPECT_INT(pat_start_all(client, &ping, 1, &err, NULL, NULL), 0);
    EXPECT_OUTCOME(err, PAT_EINVAL);
    EXPECT_MENTIONS(err, "fork");
    EXPECT_MENTIONS(MUST_REFUSE(pat_keeper_start, client, NULL), "fork");
    EXPECT_STATUS(pat_async_set_credentials(client, "child", "secret", NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_async_reload_tls(client, NULL), PAT_EINVAL);
    pat_cancel(client, started.ticket);
    pat_async_dispatch(client);
    pat_async_close(client, set_flag, &closed);
    return closed ? EXIT_SUCCESS : EXIT_FAILURE;
}

TEST(a_child_cannot_disturb_its_parents_client, .rows = LOOPS) {
    host_open(row, (pat_client_options){.url = redis->url});
    host_run(pat_ping(), PAT_OK);
    const int64_t connections = server_info(redis, "total_connections_received");
    call_start(&started, pat_ping());
    EXPECT_INT(await_child(start_child(use_the_parents_client, row)), EXIT_SUCCESS);
    EXPECT_OUTCOME(call_await(&started), PAT_OK);
    host_run(pat_ping(), PAT_OK);
    EXPECT_INT(server_info(redis, "total_connections_received"), connections + 1);
}

static void dispatch_until(pat_async *own, const bool *done) {
    while (!*done) {
        EXPECT_INT(
            poll(&(struct pollfd){.fd = pat_async_fd(own), .events = POLLIN}, 1, PATIENCE_MS), 1);
        pat_async_dispatch(own);
    }
}

static pat_error run_on(pat_async *own, pat_op op) {
    call one = {0};
    EXPECT(pat_start(own, op, call_finish, &one));
    dispatch_until(own, &one.done);
    return one.outcome;
}

static void close_own(pat_async *own) {
    bool closed = false;
    pat_async_close(own, set_flag, &closed);
    dispatch_until(own, &closed);
}

static pat_async *new_own(void) {
    return MUST_MAKE(pat_async_new_embedded,
                     &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
}

static void serve_on_thread(size_t index, void *allowed) {
    pat_async *const own = new_own();
    (void)index;
    for (int i = 0; i < CHECKS; i++) {
        pat_verdict verdict;
        EXPECT_OUTCOME(run_on(own, pat_ratelimit_check(api, S("ann"), 1, &verdict)), PAT_OK);
        *(_Atomic int *)allowed += verdict.allowed;
    }
    close_own(own);
}

TEST(each_thread_has_a_client_of_its_own, .threaded = true) {
    _Atomic int allowed = 0;
    threads_join(threads_start(WORKERS, serve_on_thread, &allowed));
    EXPECT_INT(allowed, LIMIT);
}

static int count_descriptors(bool only_inheritable) {
    int count = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        const int flags = fcntl(fd, F_GETFD);
        count += flags >= 0 && !(only_inheritable && flags & FD_CLOEXEC);
    }
    return count;
}

TEST(descriptors_close_on_exec_and_with_the_client) {
    close_own(new_own()); /* libuv keeps a pipe for the life of the process. */
    const int all = count_descriptors(false), inheritable = count_descriptors(true);
    pat_async *const own = new_own();
    EXPECT_OUTCOME(run_on(own, pat_ping()), PAT_OK);
    EXPECT_INT(count_descriptors(true), inheritable);
    close_own(own);
    MUST_REFUSE(pat_async_new_embedded, &(pat_client_options){.url = "http://localhost"});
    EXPECT_INT(count_descriptors(false), all);
}

/* Such a daemon later opens /dev/null or a log on them. */
static int work_without_standard_streams(int loop) {
    (void)loop;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    pat_async *const own = new_own();
    EXPECT_OUTCOME(run_on(own, pat_ping()), PAT_OK);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        EXPECT_INT(fcntl(fd, F_GETFD), -1);
    close_own(own);
    return EXIT_SUCCESS;
}

TEST(the_standard_descriptors_are_left_free) {
    EXPECT_INT(await_child(start_child(work_without_standard_streams, 0)), EXIT_SUCCESS);
}

TEST(other_clients_have_no_descriptor) {
    app_open((pat_client_options){.url = redis->url});
    EXPECT_INT(pat_async_fd(app_client), -1);
    EXPECT_INT(pat_async_fd(NULL), -1);
    call ping = {0};
    EXPECT(pat_start(app_client, pat_list_length(NULL, NULL), call_finish, &ping));
    pat_async_dispatch(app_client);
    pat_async_dispatch(NULL);
    EXPECT(!ping.done);
    app_close();
}
