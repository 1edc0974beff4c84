/* Waiters cost work in line with their number, are served in order, and share few connections. */
#include "rig.h"

#include "support/app_loop.h"

enum {
    LONG_WAIT_MS = 600 * SECOND_MS,
    DEFAULT_CAP = 64,
    /* Beside the dedicated ones: the shared connection, one for pub/sub, and the test's own. */
    OTHER_CONNECTIONS = 3,
    MAX_WAITERS = 1500
};

static pat_locks *locks;
static pat_semaphore *semaphore;
static pat_queue *queue;
static pat_list *list;

typedef struct {
    pat_ticket ticket;
    pat_error outcome;
    pat_lease lease;
    pat_jobs jobs;
    pat_items items;
} waiter;

static waiter waiters[MAX_WAITERS];
static size_t served[MAX_WAITERS]; /* Indexes of waiters, in the order of their completion. */
static _Atomic size_t served_count;

static void setup(void) {
    locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "l", .lease_ms = LONG_WAIT_MS});
    const pat_semaphore_options one_permit = {.name = "s", .permits = 1, .lease_ms = LONG_WAIT_MS};
    semaphore = MUST_MAKE(pat_semaphore_new, &one_permit);
    queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = SUBJECT});
    list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = SUBJECT});
}

static void teardown(void) {
    rig_teardown();
    pat_locks_free(locks);
    pat_semaphore_free(semaphore);
    pat_queue_free(queue);
    pat_list_free(list);
}

FIXTURE(setup, teardown)

static pat_op wait_for_lock(waiter *w) {
    return lock_acquire(locks, S(SUBJECT), LONG_WAIT_MS, &w->lease);
}

static pat_op release_lock(const waiter *w) {
    return lock_release(locks, S(SUBJECT), &w->lease, NULL);
}

static pat_op wait_for_permit(waiter *w) {
    return semaphore_acquire(semaphore, S(SUBJECT), LONG_WAIT_MS, &w->lease);
}

static pat_op release_permit(const waiter *w) {
    return semaphore_release(semaphore, S(SUBJECT), &w->lease, NULL);
}

static pat_op wait_for_job(waiter *w) {
    return queue_reserve(queue, 1, LONG_WAIT_MS, &w->jobs);
}

static pat_op push_job(const waiter *w) {
    (void)w;
    return queue_push(queue, S("job"), NULL, NULL);
}

static pat_op wait_for_item(waiter *w) {
    return list_pop(list, 1, LONG_WAIT_MS, &w->items);
}

static pat_op push_item(const waiter *w) {
    (void)w;
    return list_push(list, S("item"), NULL);
}

typedef struct {
    const char *topology;
    pat_op (*wait)(waiter *w);
    pat_op (*admit_next)(const waiter *last_served);
    bool is_lease; /* It is free at first, so somebody has to take it. */
} crowd;

static const crowd crowds[] = {
    {"single", wait_for_lock, release_lock, true},
    {"single", wait_for_permit, release_permit, true},
    {"single", wait_for_job, push_job, false},
    {"single", wait_for_item, push_item, false},
    {"sentinel", wait_for_lock, release_lock, true},
    {"cluster", wait_for_lock, release_lock, true},
};

static void on_served(const pat_error *outcome, void *arg) {
    waiter *w = arg;
    w->outcome = *outcome;
    served[served_count++] = (size_t)(w - waiters);
}

static void start_waiter(size_t index, pat_op op) {
    waiters[index].ticket = pat_start(app_client, op, on_served, &waiters[index]);
    EXPECT(waiters[index].ticket != 0);
}

static void expect_served(waiter *w) {
    EXPECT_OUTCOME(w->outcome, PAT_OK);
    EXPECT_INT(w->lease.held + w->jobs.count + w->items.count, 1);
    pat_jobs_clear(&w->jobs);
    pat_items_clear(&w->items);
}

static int64_t bytes_received(void) {
    return server_info(primary, "total_net_input_bytes");
}

/* Serves the waiters one by one, and returns how many bytes the server received for each. */
static int64_t serve_crowd(crowd chosen, size_t count) {
    waiter holder = {0};
    if (chosen.is_lease)
        CLIENT_OK(chosen.wait(&holder));
    const int64_t before = bytes_received();
    served_count = 0;
    for (size_t i = 0; i < count; i++)
        start_waiter(i, chosen.wait(&waiters[i]));
    app_run_for(100);

    size_t out_of_turn = 0;
    const waiter *last = &holder;
    for (size_t i = 0; i < count; i++) {
        CLIENT_OK(chosen.admit_next(last));
        APP_UNTIL(served_count > i);
        expect_served(&waiters[served[i]]);
        last = &waiters[served[i]];
        out_of_turn += served[i] != i;
    }
    const int64_t each = (bytes_received() - before) / (int64_t)count;
    if (chosen.is_lease)
        CLIENT_OK(chosen.admit_next(last));
    ck_assert_msg(out_of_turn == 0, "%zu of %zu were served out of turn, for %lld bytes each",
                  out_of_turn, count, (long long)each);
    return each;
}

TEST(each_waiter_costs_the_same_and_keeps_its_place, .rows = COUNT_OF(crowds)) {
    servers_start(crowds[row].topology);
    client_open(ON_LOOP, (pat_client_options){0});
    serve_crowd(crowds[row], 1); /* Connects, and loads the scripts. */
    const int64_t among_few = serve_crowd(crowds[row], 20);
    EXPECT_BETWEEN(serve_crowd(crowds[row], 600), 1, 2 * among_few);
}

static void wait_on_thread(size_t index, void *arg) {
    waiter *w = arg;
    (void)index;
    RUN_OK(blocking_client, wait_for_lock(w));
    served[served_count++] = (size_t)(w - waiters);
    RUN_OK(blocking_client, release_lock(w));
}

TEST(threads_get_a_lock_in_the_order_of_their_arrival, .threaded = true) {
    enum { THREADS = 32 };
    servers_start("single");
    client_open(BLOCKING, (pat_client_options){0});
    waiter holder;
    CLIENT_OK(wait_for_lock(&holder));
    thread_group *threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        threads[i] = threads_start(1, wait_on_thread, &waiters[i]);
        WAIT_UNTIL(client_stats().backlog == i + 1);
    }
    CLIENT_OK(release_lock(&holder));
    for (size_t i = 0; i < THREADS; i++)
        threads_join(threads[i]);
    for (size_t i = 0; i < THREADS; i++)
        EXPECT_INT(served[i], i);
}

/* The first in line is the one that watches the lock for the others. */
TEST(waiters_that_leave_hold_up_nobody) {
    servers_start("single");
    client_open(ON_LOOP, (pat_client_options){0});
    waiter holder;
    CLIENT_OK(wait_for_lock(&holder));
    start_waiter(0, wait_for_lock(&waiters[0]));
    start_waiter(1, lock_acquire(locks, S(SUBJECT), 200, &waiters[1].lease));
    start_waiter(2, lock_acquire(locks, S(SUBJECT), 600, &waiters[2].lease));
    start_waiter(3, wait_for_lock(&waiters[3]));
    APP_UNTIL(served_count >= 1);
    pat_cancel(app_client, waiters[0].ticket);
    APP_UNTIL(served_count == 3);
    EXPECT_OUTCOME(waiters[0].outcome, PAT_ECANCELED);
    for (size_t i = 1; i <= 2; i++) {
        EXPECT_OUTCOME(waiters[i].outcome, PAT_OK);
        EXPECT(!waiters[i].lease.held);
    }
    CLIENT_OK(release_lock(&holder));
    APP_UNTIL(served_count == 4);
    expect_served(&waiters[3]);
}

static void start_pops(size_t count, bool on_one_list) {
    for (size_t i = 0; i < count; i++) {
        const pat_list_options options = {.name = text("list:%zu", on_one_list ? 0 : i)};
        pat_list *own = MUST_MAKE(pat_list_new, &options);
        start_waiter(i, list_pop(own, 1, LONG_WAIT_MS, &waiters[i].items));
        pat_list_free(own);
    }
}

/* It uses a connection that was opened earlier, since the server may take no more. */
static void feed_pops(redisContext *producer, size_t count, bool on_one_list) {
    for (size_t i = count; i-- > 0;)
        reply_discard(redisCommand(producer, "RPUSH list:%d item", on_one_list ? 0 : (int)i));
    APP_UNTIL(served_count == count);
    for (size_t i = 0; i < count; i++)
        expect_served(&waiters[i]);
}

static const struct {
    size_t pops;
    bool on_one_list;
    int64_t option, cap;
} pop_crowds[] = {
    {MAX_WAITERS, true, 0, DEFAULT_CAP},
    {MAX_WAITERS, false, 0, DEFAULT_CAP},
    {100, false, 4, 4},
    {100, false, 1, 1},
};

TEST(waiting_pops_stay_under_the_cap_on_connections, .rows = COUNT_OF(pop_crowds)) {
    servers_start("single");
    server_do(primary, "CONFIG SET maxclients 1000");
    client_open(ON_LOOP, (pat_client_options){.max_dedicated_connections = pop_crowds[row].option});
    start_pops(pop_crowds[row].pops, pop_crowds[row].on_one_list);
    APP_UNTIL(server_info(primary, "blocked_clients") > 0);
    for (int i = 0; i < 10; i++, app_run_for(50))
        EXPECT_BETWEEN(server_info(primary, "connected_clients"), 1,
                       pop_crowds[row].cap + OTHER_CONNECTIONS);
    CLIENT_OK(tally_add());

    redisContext *producer = server_connect(primary);
    feed_pops(producer, pop_crowds[row].pops, pop_crowds[row].on_one_list);
    redisFree(producer);
    EXPECT_INT(server_info(primary, "rejected_connections"), 0);
}

TEST(the_cap_may_be_lifted) {
    servers_start("single");
    client_open(ON_LOOP, (pat_client_options){.max_dedicated_connections = PAT_OFF});
    start_pops(2 * DEFAULT_CAP, false);
    APP_UNTIL(server_info(primary, "blocked_clients") == 2 * DEFAULT_CAP);
}

TEST(pops_beyond_the_servers_own_limit_are_served_too) {
    servers_start("single");
    redisContext *producer = server_connect(primary);
    client_open(ON_LOOP, (pat_client_options){.timeout_ms = TIMEOUT_MS});
    CLIENT_OK(pat_ping());
    reply_discard(redisCommand(producer, "CONFIG SET maxclients 10"));
    start_pops(40, false);
    app_run_for(2 * TIMEOUT_MS);
    feed_pops(producer, 40, false);
    redisFree(producer);
}

TEST(waiting_pops_leave_room_for_a_durable_write) {
    servers_start("sentinel");
    client_open(ON_LOOP, (pat_client_options){.max_dedicated_connections = 4});
    start_pops(20, false);
    APP_UNTIL(server_info(primary, "blocked_clients") > 0);
    CLIENT_OK(pat_durable(tally_add(), &(pat_durability){.replicas = 1, .wait_ms = PATIENCE_MS}));
    EXPECT_INT(served_count, 0);
}

TEST(more_followers_than_connections_all_get_an_entry) {
    enum { FOLLOWERS = 200 };
    static pat_stream_entries got[FOLLOWERS];
    servers_start("single");
    client_open(ON_LOOP, (pat_client_options){.max_dedicated_connections = 4});
    pat_stream *stream = MUST_MAKE(pat_stream_new, &(pat_stream_options){.name = "news"});
    for (size_t i = 0; i < FOLLOWERS; i++)
        start_waiter(i, stream_follow(stream, (pat_stream_id){0}, 1, LONG_WAIT_MS, &got[i]));
    APP_UNTIL(server_info(primary, "blocked_clients") > 0);
    CLIENT_OK(stream_append(stream, S("hello"), NULL));
    APP_UNTIL(served_count == FOLLOWERS);
    for (size_t i = 0; i < FOLLOWERS; i++) {
        EXPECT_OUTCOME(waiters[i].outcome, PAT_OK);
        EXPECT_INT(got[i].count, 1);
        pat_stream_entries_clear(&got[i]);
    }
    EXPECT_BETWEEN(server_info(primary, "connected_clients"), 1, 4 + OTHER_CONNECTIONS);
    pat_stream_free(stream);
}
