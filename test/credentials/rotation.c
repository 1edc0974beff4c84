/* Replacing the credentials of a running client, on any deployment. */
#include "support/app_loop.h"

#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static pat_client *client;
static pat_pubsub *pubsub;
static atomic_int refusals, subscriptions, messages, gaps, errors, jobs;

static void count_refusal(const pat_event *event, void *arg) {
    (void)arg;
    EXPECT(!strstr(event->detail, "secret"));
    refusals += event->kind == PAT_EVENT_CREDENTIALS_REFUSED;
}

static pat_client_options as_old_user(void) {
    pat_client_options options = db_options();
    options.username = "old";
    options.password = "old-secret";
    options.client_name = "rotating";
    options.on_event = count_refusal;
    return options;
}

static void setup(void) {
    const pat_client_options options = as_old_user();
    db_do("ACL SETUSER old reset on >old-secret ~* &* +@all");
    db_do("ACL SETUSER new reset on >new-secret ~* &* +@all");
    client = MUST_MAKE(pat_client_new, &options);
}

static void teardown(void) {
    app_close();
    pat_client_free(client);
    pat_pubsub_free(pubsub);
    db_do("ACL DELUSER old new");
}

DEPLOYMENT_FIXTURE(setup, teardown)

/* Counts this test's connections whose line in CLIENT LIST has these words. */
static int connections_with(const char *words) {
    const server *seen[16];
    size_t seen_count = 0;
    int count = 0;
    for (const char *key = "abcdefghijklmnopqrstuvwxyz"; *key; key++) {
        const server *const node = db_owner((pat_str){key, 1});
        bool is_new = true;
        for (size_t i = 0; i < seen_count; i++)
            is_new &= seen[i] != node;
        if (!is_new)
            continue;
        seen[seen_count++] = node;
        char *const list = strdup(server_text(node, "CLIENT LIST"));
        for (char *rest = list, *line; (line = strsep(&rest, "\n")) != NULL;)
            count += strstr(line, " name=rotating ") && strstr(line, words);
        free(list);
    }
    return count;
}

static bool all_have_changed_user(void) {
    return connections_with(" user=old") == 0 && connections_with(" user=new") > 0;
}

static void expect_user(const char *name) {
    redisReply *reply;
    RUN_OK(client, pat_command(PAT_READS, (const pat_str[]){S("ACL"), S("WHOAMI")}, 2, &reply));
    EXPECT_STR(pat_cstr(reply_to_text(reply)), pat_cstr(name));
}

static void set_credentials(const char *username, const char *password) {
    pat_error err;
    EXPECT_STATUS(pat_client_set_credentials(client, username, password, &err), PAT_OK);
    EXPECT_OUTCOME(err, PAT_OK);
}

static void kill_connections_of(const char *user) {
    db_do("CLIENT KILL USER %s", user);
}

TEST(an_open_connection_authenticates_before_its_next_command) {
    char password[] = "new-secret";
    expect_user("old");
    set_credentials("new", password);
    password[0] = 'x'; /* It was copied. */
    expect_user("new");
    WAIT_UNTIL(all_have_changed_user());
    EXPECT_INT(refusals, 0);
}

TEST(the_connection_itself_is_kept) {
    SKIP_UNLESS(strcmp(fixture_topology(), "cluster") != 0);
    const pat_str words[] = {S("CLIENT"), S("ID")};
    redisReply *before, *after;
    RUN_OK(client, pat_command(PAT_READS, words, 2, &before));
    set_credentials("new", "new-secret");
    RUN_OK(client, pat_command(PAT_READS, words, 2, &after));
    EXPECT_INT(reply_to_integer(after), reply_to_integer(before));
}

TEST(a_null_username_keeps_the_user) {
    expect_user("old");
    db_do("ACL SETUSER old resetpass >next-secret");
    set_credentials(NULL, "next-secret");
    kill_connections_of("old");
    expect_user("old");
    EXPECT_INT(refusals, 0);
}

TEST(an_empty_username_is_the_default_user) {
    SKIP_UNLESS(!db_owner(S("a"))->password);
    expect_user("old");
    set_credentials("", "");
    expect_user("default");
}

TEST(the_right_credentials_end_refusals) {
    db_do("ACL DELUSER old");
    EXPECT_MENTIONS(RUN_FAILS(client, pat_ping(), PAT_EAUTH), "password");
    set_credentials("new", "new-secret");
    expect_user("new");
}

TEST(wrong_credentials_are_reported_and_may_be_tried_again) {
    expect_user("old");
    set_credentials("new", "late-secret");
    expect_user("old");
    EXPECT(refusals >= 1);
    db_do("ACL SETUSER new >late-secret");
    set_credentials("new", "late-secret");
    expect_user("new");
}

TEST(bad_arguments_change_nothing) {
    pat_error err;
    EXPECT_STATUS(pat_client_set_credentials(client, "new", NULL, &err), PAT_EINVAL);
    EXPECT_MENTIONS(err, "password is NULL");
    EXPECT_STATUS(pat_client_set_credentials(NULL, "new", "new-secret", &err), PAT_EINVAL);
    EXPECT_STATUS(pat_async_set_credentials(NULL, "new", "new-secret", NULL), PAT_EINVAL);
    expect_user("old");
}

TEST(a_forked_child_has_the_latest) {
    int status;
    set_credentials("new", "new-secret");
    db_do("ACL DELUSER old");
    const pid_t child = fork();
    if (child == 0)
        _exit((int)pat_run(client, pat_ping(), NULL));
    EXPECT_INT(waitpid(child, &status, 0), child);
    EXPECT_INT(status, 0);
}

static void ping_or_rotate(size_t index, void *arg) {
    (void)arg;
    for (int i = 0; i < 300; i++) {
        if (index == 0)
            set_credentials(i % 2 ? "new" : "old", i % 2 ? "new-secret" : "old-secret");
        RUN_OK(client, pat_ping());
    }
}

TEST(no_call_fails_while_another_thread_rotates, .threaded = true) {
    threads_join(threads_start(4, ping_or_rotate, NULL));
    expect_user("new");
    EXPECT_INT(refusals, 0);
}

enum { WORKERS = 4, ROUNDS = 60 };

typedef struct {
    pat_locks *locks;
    pat_counter *counter;
    pat_list *list;
    atomic_int finished;
} workload;

/* It needs the shared connection, a pub/sub one and dedicated ones. */
static void use_every_connection(workload *load, bool pushes) {
    pat_lease lease;
    pat_items items = {0};
    RUN_OK(client, pat_lock_acquire(load->locks, S("door"), PATIENCE_MS, &lease));
    EXPECT(lease.held);
    pat_op both[] = {pat_counter_add(load->counter, S("a"), 1, NULL),
                     pat_lock_release(load->locks, S("door"), &lease, NULL)};
    RUN_ALL_OK(client, both, COUNT_OF(both));
    RUN_OK(client, pushes ? pat_list_push(load->list, S("item"), NULL)
                          : pat_list_pop(load->list, 1, PATIENCE_MS, &items));
    EXPECT_INT(items.count, !pushes);
    pat_items_clear(&items);
}

static void work_or_rotate(size_t index, void *arg) {
    workload *const load = arg;
    for (int i = 0; index < WORKERS && i < ROUNDS; i++)
        use_every_connection(load, index % 2);
    load->finished += index < WORKERS;
    for (int i = 0; index == WORKERS && load->finished < WORKERS; i++) {
        set_credentials(i % 2 ? "new" : "old", i % 2 ? "new-secret" : "old-secret");
        RUN_OK(client, pat_ping());
    }
}

TEST(waiting_and_writing_calls_are_exact_during_rotations, .threaded = true) {
    workload load = {.locks = MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app"}),
                     .counter = MUST_MAKE(pat_counter_new, &(pat_counter_options){.name = "app"}),
                     .list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = "inbox"})};
    int64_t total;
    threads_join(threads_start(WORKERS + 1, work_or_rotate, &load));
    RUN_OK(client, pat_counter_get(load.counter, S("a"), &total));
    EXPECT_INT(total, WORKERS * ROUNDS);
    EXPECT_INT(refusals, 0);
    pat_list_free(load.list);
    pat_counter_free(load.counter);
    pat_locks_free(load.locks);
}

TEST(a_keeper_follows_and_keeps_its_lease, .threaded = true) {
    pat_locks *const locks =
        MUST_MAKE(pat_locks_new, &(pat_locks_options){.name = "app", .lease_ms = 3000});
    pat_lease lease;
    RUN_OK(db, pat_lock_acquire(locks, S("door"), 0, &lease));
    const pat_keeper_options options = {.locks = locks, .resource = S("door"), .lease = &lease};
    pat_keeper *const keeper = MUST_MAKE(pat_keeper_start_thread, client, &options);
    WAIT_UNTIL(connections_with(" cmd=evalsha user=old") > 0);
    set_credentials("new", "new-secret");
    WAIT_UNTIL(all_have_changed_user());
    db_do("ACL DELUSER old");
    WAIT_UNTIL(connections_with(" cmd=evalsha user=new") > 0);
    EXPECT(pat_keeper_held(keeper));
    pat_keeper_stop(keeper);
    pat_locks_free(locks);
}

static void expect_echo(const pat_error *outcome, void *reply) {
    EXPECT_OUTCOME(*outcome, PAT_OK);
    EXPECT_INT(reply_to_integer(*(redisReply **)reply), messages++);
}

/* Newer servers do not answer a wrong AUTH that comes behind other commands. */
TEST(replies_stay_in_step_when_a_busy_connection_is_refused) {
    enum { CALLS = 200 };
    static redisReply *replies[CALLS];
    app_open(as_old_user());
    for (int i = 0; i < CALLS; i++) {
        /* The hash tag keeps them on one node of a cluster. */
        const pat_str words[] = {S("ECHO"), pat_cstr(text("%d{a}", i))};
        EXPECT(pat_start(app_client, pat_command(PAT_READS, words, 2, &replies[i]), expect_echo,
                         &replies[i]));
        if (i == 0)
            APP_UNTIL(messages == 1);
        else if (i % 3 == 0)
            EXPECT_STATUS(pat_async_set_credentials(app_client, "new", text("secret-%d", i), NULL),
                          PAT_OK);
        app_turn();
    }
    APP_UNTIL(messages == CALLS && refusals > 0);
}

static void count_message(pat_subscriber *subscriber, const pat_message *message, void *arg) {
    (void)subscriber, (void)message, (void)arg;
    messages++;
}

static void count_subscription(pat_subscriber *subscriber, const pat_subscription *it, void *arg) {
    (void)subscriber, (void)it, (void)arg;
    subscriptions++;
}

static void count_gap(pat_subscriber *subscriber, const pat_gap *gap, void *arg) {
    (void)subscriber, (void)gap, (void)arg;
    gaps++;
}

static void count_error(const pat_error *error, void *arg) {
    (void)error, (void)arg;
    errors++;
}

static const pat_str channels[] = {{"news", 4}, {"sport", 5}};
static const pat_subscriber_options listening = {.channels = channels,
                                                 .channel_count = COUNT_OF(channels),
                                                 .on_message = count_message,
                                                 .on_subscribed = count_subscription,
                                                 .on_gap = count_gap,
                                                 .on_error = count_error};

static void open_pubsub(bool sharded) {
    pubsub = MUST_MAKE(pat_pubsub_new, &(pat_pubsub_options){.sharded = sharded});
    app_open(as_old_user());
}

static void start_subscriber(bool sharded) {
    open_pubsub(sharded);
    MUST_MAKE(pat_subscriber_start, app_client, pubsub, &listening);
}

static void publish(void) {
    RUN_OK(db, pat_pubsub_publish(pubsub, S("news"), S("hello"), NULL));
}

TEST(a_subscriber_follows_and_is_told_of_a_gap, .rows = 2) {
    start_subscriber(row);
    APP_UNTIL(subscriptions == 2);
    EXPECT_STATUS(pat_async_set_credentials(app_client, "new", "new-secret", NULL), PAT_OK);
    publish(); /* It arrives between the request to leave the channel and its answer. */
    APP_UNTIL(gaps == 2 && messages == 1 && all_have_changed_user());
    db_do("ACL DELUSER old");
    publish();
    APP_UNTIL(messages == 2);
    EXPECT_INT(errors + refusals, 0);
    EXPECT_INT(subscriptions, 2);
}

TEST(a_subscriber_goes_on_after_wrong_credentials, .rows = 2) {
    start_subscriber(row);
    APP_UNTIL(subscriptions == 2);
    EXPECT_STATUS(pat_async_set_credentials(app_client, "new", "wrong-secret", NULL), PAT_OK);
    APP_UNTIL(gaps == 2 && refusals >= 1);
    publish();
    APP_UNTIL(messages == 1);
}

TEST(a_forbidden_channel_is_tried_with_the_new_user) {
    db_do("ACL SETUSER old resetchannels");
    start_subscriber(false);
    APP_UNTIL(errors > 0);
    EXPECT_STATUS(pat_async_set_credentials(app_client, "new", "new-secret", NULL), PAT_OK);
    APP_UNTIL(subscriptions == 2);
    publish();
    APP_UNTIL(messages == 1);
}

/* The channel that is allowed keeps the connection open, as the old user. */
TEST(a_forbidden_channel_is_not_tried_again_with_the_old_user) {
    db_do("ACL SETUSER old resetchannels &sport");
    start_subscriber(false);
    APP_UNTIL(errors == 1 && subscriptions == 1);
    EXPECT_STATUS(pat_async_set_credentials(app_client, "new", "new-secret", NULL), PAT_OK);
    APP_UNTIL(subscriptions == 2);
    EXPECT(!strstr(server_text(db_owner(S("news")), "INFO commandstats"), "rejected_calls=2"));
    publish();
    APP_UNTIL(messages == 1);
}

/* A second subscriber has "news" tried at once. "sport" is tried again when its pause ends. */
TEST(a_channel_that_was_forbidden_is_not_subscribed_twice) {
    pat_subscriber_options only_news = listening;
    only_news.channel_count = 1;
    db_do("ACL SETUSER old resetchannels");
    open_pubsub(false);
    pat_subscriber *const first = MUST_MAKE(pat_subscriber_start, app_client, pubsub, &only_news);
    APP_UNTIL(errors == 1); /* Two refusals in one turn would be reported as one. */
    EXPECT_STATUS(pat_subscriber_add(first, S("sport"), NULL), PAT_OK);
    APP_UNTIL(errors == 2);
    db_do("ACL SETUSER old allchannels");
    MUST_MAKE(pat_subscriber_start, app_client, pubsub, &only_news);
    APP_UNTIL(subscriptions >= 3);
    publish();
    APP_UNTIL(messages == 2);
    EXPECT_INT(db_calls("subscribe"), 2);
}

static void note_outcome(const pat_error *outcome, void *arg) {
    EXPECT_OUTCOME(*outcome, PAT_OK);
    *(bool *)arg = true;
}

TEST(a_connection_that_blocks_follows_too) {
    pat_list *const list = MUST_MAKE(pat_list_new, &(pat_list_options){.name = "inbox"});
    bool done = false;
    app_open(as_old_user());
    EXPECT(pat_start(app_client, pat_list_pop(list, 1, PATIENCE_MS, NULL), note_outcome, &done));
    APP_UNTIL(connections_with(" flags=b") == 1);
    EXPECT_STATUS(pat_async_set_credentials(app_client, "new", "new-secret", NULL), PAT_OK);
    APP_UNTIL(all_have_changed_user());
    db_do("ACL DELUSER old");
    RUN_OK(db, pat_list_push(list, S("letter"), NULL));
    APP_UNTIL(done);
    pat_list_free(list);
}

static pat_job_outcome count_job(pat_worker *worker, const pat_job *job, void *arg) {
    (void)worker, (void)job, (void)arg;
    jobs++;
    return PAT_JOB_DONE;
}

static void work(size_t index, void *queue) {
    const pat_worker_options options = {.on_job = count_job, .on_error = count_error};
    (void)index;
    EXPECT_STATUS(pat_worker_run(client, queue, &options, NULL), PAT_OK);
}

TEST(an_idle_worker_on_another_thread_follows, .threaded = true) {
    pat_queue *const queue = MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = "mail"});
    thread_group *const worker = threads_start(1, work, queue);
    WAIT_UNTIL(connections_with(" flags=P") == 1);
    set_credentials("new", "new-secret");
    WAIT_UNTIL(all_have_changed_user());
    db_do("ACL DELUSER old");
    RUN_OK(db, pat_queue_push(queue, S("work"), NULL, NULL));
    WAIT_UNTIL(jobs == 1);
    pat_client_interrupt(client);
    threads_join(worker);
    EXPECT_INT(errors, 0);
    pat_queue_free(queue);
}
