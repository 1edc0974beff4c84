/* Locks whose keys are shared with other programs, which the tests play with plain commands. */
#include "rig.h"

#define DOOR S("lock:door")

static pat_locks *locks;

static void adopt(const char *key_template, int64_t lease_ms) {
    pat_locks_free(locks);
    locks = MUST_MAKE(pat_locks_new,
                      &(pat_locks_options){.key_template = key_template, .lease_ms = lease_ms});
}

static void setup(void) {
    adopt("lock:<subject>", HOUR_MS);
}

static void teardown(void) {
    pat_locks_free(locks);
    locks = NULL;
}

DEPLOYMENT_FIXTURE(setup, teardown)

static bool old_code_acquires(const char *token) {
    return server_text(db_owner(DOOR), "SET lock:door %s NX PX 3600000", token) != NULL;
}

static bool old_code_releases(pat_str token) {
    return server_integer(
        db_owner(DOOR), "EVAL %s 1 lock:door %b",
        "return redis.call('GET', KEYS[1]) == ARGV[1] and redis.call('DEL', KEYS[1]) or 0",
        token.ptr, token.len);
}

TEST(it_and_the_old_code_exclude_each_other_and_fences_rise) {
    const pat_lease first = acquire(db, locks, 0);
    EXPECT(first.held && !old_code_acquires("old") && !old_code_releases(S("old")));
    EXPECT(!acquire(db, locks, 20).held && release(db, locks, &first));
    EXPECT(old_code_acquires("old") && !acquire(db, locks, 0).held && old_code_releases(S("old")));
    const pat_lease second = acquire(db, locks, 0);
    EXPECT(second.held && second.fence > first.fence && first.fence > 0);
    EXPECT(!release(db, locks, &first) && release(db, locks, &second));
    EXPECT_INT(db_keys("lock:").count, 0);
}

/* Some look like the library's own, and one like that of a lease that was never granted. */
static const pat_str values[] = {{"1", 1},           {"", 0},   {"host 4711", 9},
                                 {"host 4711!", 10}, {" 0", 2}, {"\0\xff \n", 4}};

TEST(any_other_value_is_held_and_left_alone, .rows = 2 * COUNT_OF(values)) {
    const pat_str value = values[row / 2];
    pat_lease former = acquire(db, locks, 0), never = {0};
    server_do(db_owner(DOOR), row % 2 ? "SET lock:door %b PX 60000" : "SET lock:door %b", value.ptr,
              value.len);
    const int64_t expiry = server_integer(db_owner(DOOR), "PEXPIRETIME lock:door");
    EXPECT(!acquire(db, locks, 0).held && !acquire(db, locks, 20).held);
    EXPECT(!release(db, locks, &former) && !release(db, locks, &never));
    RUN_OK(db, pat_lock_extend(locks, S("door"), &former));
    RUN_OK(db, pat_lock_extend(locks, S("door"), &never));
    EXPECT(!former.held && !never.held);
    EXPECT_INT(server_integer(db_owner(DOOR), "PEXPIRETIME lock:door"), expiry);
    EXPECT(old_code_releases(value));
}

TEST(a_lock_that_is_kept_as_a_hash_is_held) {
    pat_lease former = acquire(db, locks, 0);
    server_do(db_owner(DOOR), "DEL lock:door");
    server_do(db_owner(DOOR), "HSET lock:door thread-1 1");
    RUN_OK(db, pat_lock_extend(locks, S("door"), &former));
    EXPECT(!former.held && !acquire(db, locks, 20).held && !release(db, locks, &former));
    EXPECT(server_integer(db_owner(DOOR), "HLEN lock:door") == 1 && db_ttl_ms(DOOR) == -1);
}

static void let_go_when_awaited(size_t index, void *arg) {
    (void)index, (void)arg;
    WAIT_UNTIL(db_calls("pttl") >= 3);
    EXPECT(old_code_releases(S("old")));
}

TEST(a_waiter_notices_a_release_that_publishes_nothing, .rows = 2, .threaded = true) {
    EXPECT(old_code_acquires("old"));
    if (row)
        server_do(db_owner(DOOR), "PERSIST lock:door");
    thread_group *old_code = threads_start(1, let_go_when_awaited, NULL);
    EXPECT(acquire(db, locks, HOUR_MS).held);
    threads_join(old_code);
}

TEST(a_fence_rises_above_its_counter_whichever_handle_asks) {
    const int64_t ahead = INT64_C(8000000000000000);
    const pat_lease first = acquire(db, locks, 0);
    const pat_str counter = db_only_key("libpatterns:fence{");
    server_do(db_owner(counter), "SET %s %lld", counter.ptr, (long long)ahead);
    EXPECT(release(db, locks, &first));
    adopt("lock:door", HOUR_MS);
    pat_lease second;
    RUN_OK(db, pat_lock_acquire(locks, S(""), 0, &second));
    EXPECT_INT(second.fence, ahead + 1);
    EXPECT_MENTIONS(RUN_FAILS(db, pat_lock_acquire(locks, S("door"), 9, NULL), PAT_EINVAL),
                    "<subject>");
    RUN_FAILS(db, pat_lock_release(locks, S("door"), &second, NULL), PAT_EINVAL);
}

TEST(fused_calls_work_with_any_resource, .rows = 2) {
    const pat_str names[] = {S("door"), S(""), S("door"), S("a b\0"), S("{x"), S("taken"), S("}")};
    const size_t count = COUNT_OF(names) - db_tags_end_at_last_brace();
    const pat_str taken = row ? S("{app}:taken:lock") : S("lock:taken");
    pat_lease leases[COUNT_OF(names)];
    bool was_held[COUNT_OF(names)];
    pat_op ops[3 * COUNT_OF(names)];
    adopt(row ? "{app}:<subject>:lock" : "lock:<subject>", HOUR_MS);
    server_do(db_owner(taken), "SET %s 1", taken.ptr);
    for (size_t i = 0; i < count; i++)
        ops[i] = pat_lock_acquire(locks, names[i], 0, &leases[i]);
    RUN_ALL_OK(db, ops, count);
    for (size_t i = 0; i < count; i++) {
        EXPECT_INT(leases[i].held, i != 2 && i != 5);
        ops[i] = pat_lock_extend(locks, names[i], &leases[i]);
        ops[count + i] = pat_lock_release(locks, names[i], &leases[i], &was_held[i]);
    }
    RUN_ALL_OK(db, ops, 2 * count);
    for (size_t i = 0; i < count; i++)
        EXPECT(leases[i].held == (i != 2 && i != 5) && was_held[i] == leases[i].held);
}

TEST(a_keeper_renews_it_until_the_old_code_takes_the_key, .threaded = true) {
    adopt("lock:<subject>", 900);
    const pat_lease lease = acquire(db, locks, 0);
    const pat_keeper_options options = {.locks = locks, .resource = S("door"), .lease = &lease};
    pat_keeper *keeper = MUST_MAKE(pat_keeper_start_thread, db, &options);
    WAIT_UNTIL(now_ms() > lease.valid_until_ms + 100);
    EXPECT(pat_keeper_held(keeper) && !old_code_acquires("old"));
    server_do(db_owner(DOOR), "SET lock:door old");
    WAIT_UNTIL(!pat_keeper_held(keeper));
    pat_keeper_stop(keeper);
    EXPECT_INT(db_ttl_ms(DOOR), -1);
}

TEST(a_user_who_may_not_read_the_key_is_told_so) {
    const pat_lease lease = acquire(db, locks, 0);
    pat_client *limited = db_client_with("-get");
    RUN_FAILS(limited, pat_lock_release(locks, S("door"), &lease, NULL), PAT_EAUTH);
    pat_client_free(limited);
}

TEST(a_name_starts_the_counters_and_bad_templates_are_refused) {
    const char *const bad[] = {"", "lock:<window>", "lock:<%Y>", "lock:<resource>",
                               "lock:<subject"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        EXPECT_MENTIONS(MUST_REFUSE(pat_locks_new, &(pat_locks_options){.key_template = bad[i]}),
                        "key_template");
    MUST_REFUSE(pat_locks_new, &(pat_locks_options){.name = "a", .unused[13] = 1});
    pat_locks *named = MUST_MAKE(
        pat_locks_new, &(pat_locks_options){.name = "app", .key_template = "lock:<subject>"});
    EXPECT(acquire(db, named, 0).held && !acquire(db, locks, 0).held);
    EXPECT(db_keys("app:fence{").count == 1 && db_keys("").count == 2);
    pat_locks_free(named);
}
