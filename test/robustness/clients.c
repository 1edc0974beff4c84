/* A client's whole life, with each allocation failing in turn: connecting, finding the servers,
 * loading scripts, fusing, waiting, blocking, confirming and closing. */
#include "heap.h"
#include "sweep.h"

#include "support/test.h"

#include <poll.h>
#include <sys/resource.h>
#include <uv.h>

enum { CHECKS = 4, OPS = CHECKS + 4, REDLOCK_SERVERS = 3 };

typedef struct {
    pat_ratelimit *limiter;
    pat_locks *locks;
    pat_list *list;
    pat_op ops[OPS];
    pat_error errs[OPS];
    pat_verdict verdicts[CHECKS];
    pat_lease first, second;
    bool done;
} workload;

static server *own[REDLOCK_SERVERS];

DEPLOYMENT_FIXTURE(NULL, NULL)

static void prepare(workload *w, const char *name) {
    *w = (workload){0};
    w->limiter =
        MUST_MAKE(pat_ratelimit_new,
                  &(pat_ratelimit_options){.name = name, .limit = 1000, .window_ms = DAY_MS});
    w->locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = name});
    w->list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = name});
    sweep_begin();
}

/* The operations' own allocations are tried elsewhere. */
static void build(workload *w) {
    static const pat_durability unreachable = {.replicas = 99, .wait_ms = 1};
    heap_spare(true);
    for (size_t i = 0; i < CHECKS; i++)
        w->ops[i] = pat_ratelimit_check(w->limiter, S("ann"), 1, &w->verdicts[i]);
    w->ops[CHECKS] = pat_lock_acquire(w->locks, S("door"), 0, &w->first);
    w->ops[CHECKS + 1] = pat_lock_acquire(w->locks, S("door"), 30, &w->second);
    w->ops[CHECKS + 2] = pat_list_pop(w->list, 1, 1, NULL);
    w->ops[CHECKS + 3] = pat_durable(pat_ratelimit_reset(w->limiter, S("bob")), &unreachable);
    heap_spare(false);
}

/* Returns whether to run it again. */
static bool judge(const workload *w) {
    const pat_error *const durable = &w->errs[OPS - 1];
    const bool lacks_wait = db_is_managed() && durable->status == PAT_ESERVER;
    bool again = durable->status != PAT_EINDOUBT && !lacks_wait && sweep_retries(durable);
    DEMAND(durable->status != PAT_OK && !(w->first.held && w->second.held));
    for (size_t i = 0; i < OPS - 1; i++)
        again |= sweep_retries(&w->errs[i]);
    for (size_t i = 0; i < CHECKS; i++)
        DEMAND(w->verdicts[i].allowed == (w->errs[i].status == PAT_OK));
    return again;
}

static void dismiss(workload *w) {
    pat_ratelimit_free(w->limiter);
    pat_locks_free(w->locks);
    pat_list_free(w->list);
}

static pat_client *connect_with(pat_client_options options) {
    pat_client *client;
    pat_error err;
    do
        client = pat_client_new(&options, &err);
    while (sweep_retries(&err));
    DEMAND(!client == (err.status != PAT_OK));
    return client;
}

static void await_ping(pat_client *client) {
    pat_error err;
    do
        (void)(pat_run(client, pat_ping(), &err) == PAT_OK);
    while (sweep_retries(&err));
}

static void use_blocking_client(const char *name) {
    workload w;
    prepare(&w, name);
    pat_client *const client = connect_with(db_options());
    for (bool again = client; again; again = judge(&w)) {
        build(&w);
        DEMAND(pat_run_all(client, w.ops, OPS, w.errs) != PAT_OK);
    }
    heap_restore();
    if (client)
        WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
    pat_client_free(client);
    dismiss(&w);
}

TEST(a_blocking_client_recovers) {
    sweep(use_blocking_client, 3);
}

static void on_done(const pat_error *outcome, void *arg) {
    workload *const w = arg;
    demand_well_formed(outcome);
    DEMAND(!w->done);
    w->done = true;
}

static void use_async_client(const char *name) {
    const pat_client_options options = db_options();
    uv_loop_t loop;
    pat_async *client;
    pat_error err;
    workload w;
    DEMAND(uv_loop_init(&loop) == 0);
    prepare(&w, name);
    do
        client = pat_async_new(&loop, &options, &err);
    while (sweep_retries(&err));
    for (bool again = client; again;) {
        build(&w);
        w.done = false;
        const pat_ticket ticket = pat_start_all(client, w.ops, OPS, w.errs, on_done, &w);
        uv_run(&loop, UV_RUN_DEFAULT);
        DEMAND(w.done == (ticket != 0));
        again = ticket ? judge(&w) : !sweep_hopeless();
    }
    pat_async_close(client, NULL, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    DEMAND(uv_loop_close(&loop) == 0);
    dismiss(&w);
}

TEST(a_client_on_a_loop_recovers) {
    sweep(use_async_client, 1);
}

static void dispatch_until(pat_async *client, const bool *done) {
    struct pollfd readable = {.fd = pat_async_fd(client), .events = POLLIN};
    while (!*done) {
        DEMAND(poll(&readable, 1, 2 * PATIENCE_MS) == 1);
        pat_async_dispatch(client);
    }
}

static void set_flag(void *flag) {
    *(bool *)flag = true;
}

static void close_embedded(pat_async *client) {
    bool closed = !client;
    pat_async_close(client, set_flag, &closed);
    dispatch_until(client, &closed);
}

static void use_embedded_client(const char *name) {
    const pat_client_options options = db_options();
    pat_async *client;
    pat_error err;
    workload w;
    prepare(&w, name);
    do
        client = pat_async_new_embedded(&options, &err);
    while (sweep_retries(&err));
    for (bool again = client; again;) {
        build(&w);
        w.done = false;
        const pat_ticket ticket = pat_start_all(client, w.ops, OPS, w.errs, on_done, &w);
        if (ticket)
            dispatch_until(client, &w.done);
        again = ticket ? judge(&w) : !sweep_hopeless();
    }
    close_embedded(client);
    dismiss(&w);
}

TEST(an_embedded_client_recovers) {
    sweep(use_embedded_client, 1);
}

static void note_outcome(const pat_error *outcome, void *arg) {
    workload *const w = arg;
    w->errs[0] = *outcome;
    on_done(outcome, w);
}

static void ping_embedded(pat_async *client, int64_t timeout_ms, pat_status status) {
    workload w = {0};
    EXPECT(pat_start(client, pat_with_timeout(pat_ping(), timeout_ms), note_outcome, &w));
    dispatch_until(client, &w.done);
    EXPECT_OUTCOME(w.errs[0], status);
}

static void limit_descriptors(rlim_t count) {
    struct rlimit limit;
    EXPECT_INT(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = count;
    EXPECT_INT(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

TEST(an_embedded_client_outlasts_a_lack_of_descriptors) {
    enum { FEW = 3, PLENTY = 256 };
    const pat_client_options options = db_options();
    pat_async *client = NULL;
    for (rlim_t count = FEW; !client; count++) {
        pat_error err;
        limit_descriptors(count);
        client = pat_async_new_embedded(&options, &err);
        limit_descriptors(PLENTY);
        EXPECT_OUTCOME(err, client ? PAT_OK : PAT_EUNAVAILABLE);
    }
    limit_descriptors(FEW);
    ping_embedded(client, 50, PAT_EUNAVAILABLE);
    limit_descriptors(PLENTY);
    ping_embedded(client, PATIENCE_MS, PAT_OK);
    close_embedded(client);
}

static void reach_by_name(const char *name) {
    (void)name;
    sweep_begin();
    pat_client *const client = connect_with((pat_client_options){
        .url = text("redis://:secret@localhost:%d/1", own[0]->port), .timeout_ms = PATIENCE_MS});
    if (client)
        await_ping(client);
    pat_client_free(client);
}

TEST(a_host_name_is_resolved_in_the_end) {
    own[0] = server_start(&(server_options){.password = "secret", .config = "bind 127.0.0.1 -::1"});
    sweep(reach_by_name, 1);
    server_free(own[0]);
}

static void hold_and_release(pat_redlock *redlock) {
    pat_lease lease;
    pat_error err;
    /* What a failed attempt could not release is in the way, so each has its own resource. */
    size_t attempts = 0;
    pat_str resource;
    do {
        resource = member_at(attempts++ % MANY);
        const pat_status status = pat_redlock_acquire(redlock, resource, 0, &lease, &err);
        DEMAND_OF(&err, status == err.status && lease.held == (status == PAT_OK));
    } while (sweep_retries(&err));
    if (!lease.held)
        return;
    do
        (void)(pat_redlock_extend(redlock, resource, &lease, &err) == PAT_OK);
    while (sweep_retries(&err));
    DEMAND(lease.held);
    do
        (void)(pat_redlock_release(redlock, resource, &lease, NULL, &err) == PAT_OK);
    while (sweep_retries(&err));
}

static void use_redlock(const char *name) {
    pat_client *servers[REDLOCK_SERVERS];
    for (int i = 0; i < REDLOCK_SERVERS; i++)
        servers[i] = MUST_MAKE(pat_client_new, &(pat_client_options){.url = own[i]->url});
    const pat_redlock_options options = {.name = name,
                                         .servers = servers,
                                         .server_count = REDLOCK_SERVERS,
                                         .lease_ms = HOUR_MS,
                                         .timeout_ms = PATIENCE_MS};
    pat_redlock *redlock;
    pat_error err;
    sweep_begin();
    do
        redlock = pat_redlock_new(&options, &err);
    while (sweep_retries(&err));
    if (redlock)
        hold_and_release(redlock);
    pat_redlock_free(redlock);
    for (int i = 0; i < REDLOCK_SERVERS; i++)
        pat_client_free(servers[i]);
}

TEST(a_redlock_recovers) {
    for (int i = 0; i < REDLOCK_SERVERS; i++)
        own[i] = server_start(NULL);
    sweep(use_redlock, 1);
    for (int i = 0; i < REDLOCK_SERVERS; i++)
        server_free(own[i]);
}
