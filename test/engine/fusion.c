/* Scripts are loaded once, and like calls share one EVALSHA without changing any outcome. */
#include "rig.h"

FIXTURE(rig_setup, rig_teardown)

enum { BATCH = 64 };

static pat_op ops[1000];
static pat_verdict verdicts[COUNT_OF(ops)];
static pat_error errs[COUNT_OF(ops)];

static pat_status spend_for_users(size_t count) {
    for (size_t i = 0; i < count; i++)
        ops[i] = spend(text("user-%zu.", i), &verdicts[i]);
    return pat_run_all(client, ops, count, errs);
}

/* Has user 17 spend once, and returns the key that this made. */
static const char *key_of_user_17(void) {
    RUN_OK(client, spend("user-17.", NULL));
    return server_text(redis, "RANDOMKEY");
}

static void expect_only_user_17_fails(pat_status status) {
    EXPECT_STATUS(spend_for_users(BATCH), PAT_EPARTIAL);
    for (size_t i = 0; i < BATCH; i++) {
        EXPECT_OUTCOME(errs[i], i == 17 ? status : PAT_OK);
        EXPECT_INT(verdicts[i].remaining, i == 17 ? 0 : LIMIT - 1);
    }
}

TEST(a_script_is_loaded_once_with_its_first_call) {
    for (int i = 0; i < 10; i++)
        RUN_OK(client, spend("ann", NULL));
    EXPECT_INT(server_calls(redis, "script|load"), 1);
    EXPECT_INT(server_calls(redis, "evalsha"), 10);
    EXPECT_INT(client_stats().round_trips, 10);
    EXPECT_INT(client_stats().fused, 0);
}

TEST(flushed_scripts_are_reloaded_between_calls) {
    for (int i = 0; i < 3; i++) {
        RUN_OK(client, spend("ann", NULL));
        server_do(redis, "SCRIPT FLUSH");
    }
    EXPECT_INT(spent("ann"), 3);
    EXPECT_INT(client_stats().retries, 2);
}

TEST(flushed_scripts_are_reloaded_inside_a_pipeline) {
    enum { LENGTH = 300 };
    for (size_t i = 0; i < LENGTH; i++)
        ops[i] = i % 100 == 50 ? command(PAT_REPEATABLE, "SCRIPT FLUSH", NULL) : spend("ann", NULL);
    RUN_ALL_OK(client, ops, LENGTH);
    EXPECT_INT(spent("ann"), LENGTH - 3);
    EXPECT(client_stats().retries > 0);
}

TEST(like_checks_share_script_calls_of_bounded_size) {
    EXPECT_STATUS(spend_for_users(COUNT_OF(ops)), PAT_OK);
    EXPECT_BETWEEN(server_calls(redis, "evalsha"), COUNT_OF(ops) / BATCH / 2,
                   COUNT_OF(ops) / BATCH * 2);
    EXPECT_INT(client_stats().fused, COUNT_OF(ops));
    EXPECT_INT(server_integer(redis, "DBSIZE"), COUNT_OF(ops));
}

TEST(equal_handles_fuse_across_other_names) {
    pat_ratelimit *twin = new_limiter("rig", LIMIT), *other = new_limiter("other", LIMIT);
    const pat_ratelimit *turns[] = {limiter, other, twin};
    for (size_t i = 0; i < 30; i++)
        ops[i] = ratelimit_check(turns[i % 3], S("ann"), 1, NULL);
    RUN_ALL_OK(client, ops, 30);
    EXPECT_INT(server_calls(redis, "evalsha"), 2);
    EXPECT_INT(spent("ann"), 20);
    pat_ratelimit_free(twin);
    pat_ratelimit_free(other);
}

TEST(a_key_of_the_wrong_type_fails_only_its_own_check) {
    const char *key = key_of_user_17();
    server_do(redis, "DEL %s", key);
    server_do(redis, "RPUSH %s item", key);
    expect_only_user_17_fails(PAT_EDATA);
    EXPECT_INT(server_integer(redis, "LLEN %s", key), 1);
}

TEST(a_forbidden_key_fails_only_its_own_check) {
    server_do(redis, "ACL SETUSER default resetkeys ~*user-?.* ~*user-[^1]?.* ~*user-1[^7].*");
    expect_only_user_17_fails(PAT_EAUTH);
}

TEST(a_lost_batch_leaves_each_member_in_doubt) {
    proxy_inject(wire, (proxy_fault){DROP_REPLY, .command = "EVALSHA"});
    EXPECT_STATUS(spend_for_users(10), PAT_EINDOUBT);
    for (size_t i = 0; i < 10; i++) {
        EXPECT_OUTCOME(errs[i], PAT_EINDOUBT);
        EXPECT_INT(spent(text("user-%zu.", i)), 1);
    }
}

TEST(a_check_does_not_pass_a_raw_command_on_its_key) {
    const char *key = key_of_user_17();
    pat_op around[] = {spend("user-17.", NULL),
                       pat_command(PAT_WRITES, (pat_str[]){S("DEL"), pat_cstr(key)}, 2, NULL),
                       spend("user-17.", NULL)};
    RUN_ALL_OK(client, around, COUNT_OF(around));
    EXPECT_INT(spent("user-17."), 1);
}

/* Two plans on one name, with resets in between, against a model that does one thing at a time. */
TEST(a_fused_pipeline_equals_its_operations_in_turn) {
    const int64_t limits[] = {10, 25};
    pat_ratelimit *plans[] = {new_limiter("api", limits[0]), new_limiter("api", limits[1])};
    const pat_str subjects[] = {S("ann"), S("bob"), S("cy")};
    int64_t used[COUNT_OF(subjects)] = {0};
    static pat_verdict wanted[COUNT_OF(ops)];
    rng random = rng_new(2);

    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        size_t plan = rng_chance(&random, 15), who = rng_next(&random) % COUNT_OF(subjects);
        if (rng_chance(&random, 8)) {
            ops[i] = ratelimit_reset(plans[plan], subjects[who]);
            used[who] = 0;
            continue;
        }
        int64_t cost = rng_between(&random, 1, 4);
        ops[i] = ratelimit_check(plans[plan], subjects[who], cost, &verdicts[i]);
        wanted[i].allowed = used[who] + cost <= limits[plan];
        used[who] += wanted[i].allowed ? cost : 0;
        wanted[i].remaining = used[who] < limits[plan] ? limits[plan] - used[who] : 0;
    }
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        EXPECT_INT(verdicts[i].allowed, wanted[i].allowed);
        EXPECT_INT(verdicts[i].remaining, wanted[i].remaining);
    }
    EXPECT(client_stats().fused > 0);
    pat_ratelimit_free(plans[0]);
    pat_ratelimit_free(plans[1]);
}
