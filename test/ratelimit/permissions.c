/* What a user's ACL does to a limiter: a call either works in full or changes nothing. */
#include "rig.h"

#include "support/snapshot.h"

static void setup(void) {
    rig_setup();
    snapshot_connect(db_deployment());
}

static void teardown(void) {
    snapshot_disconnect();
    rig_teardown();
}

DEPLOYMENT_FIXTURE(setup, teardown)

typedef struct {
    enum { CHECK, LIST, REFUND, SETTLE } action; /* The last two are of the latest that spent. */
    int64_t cost;
    int64_t after_ms; /* On the caller's clock. */
} step;

/* For a limit of 10 a minute. They create a key, spend in the same ms and in a later one, refund,
 * are denied for one unit and for several, and go on until some of what was spent has expired. */
static const step steps[] = {{CHECK, 1, 0},  {CHECK, 1, 0},    {CHECK, 2, 1},     {LIST, 1, 0},
                             {REFUND, 1, 0}, {CHECK, 0, 0},    {CHECK, 3, 30000}, {LIST, 1, 2000},
                             {REFUND, 1, 1}, {CHECK, 9, 0},    {CHECK, 3, 0},     {CHECK, 1, 0},
                             {LIST, 1, 0},   {LIST, 1, 29000}, {CHECK, 1, 1000},  {CHECK, 2, 40000},
                             {REFUND, 2, 0}, {CHECK, 2, 1},    {SETTLE, 1, 1},    {CHECK, 1, 1},
                             {SETTLE, 12, 1}};

typedef struct {
    pat_str name;
    pat_verdicts latest;
    pat_verdict spent;
} subject;

static pat_ratelimit *second_limiter;

static pat_status take_step(pat_client *client, const step *it, subject *who) {
    const pat_charge charges[] = {{limiter, who->name, it->cost}, {second_limiter, who->name, 1}};
    pat_verdict *const verdict = who->latest.each;
    const pat_op op = it->action == CHECK  ? ratelimit_check(limiter, who->name, it->cost, verdict)
                      : it->action == LIST ? ratelimit_check_all(charges, 2, &who->latest)
                      : it->action == SETTLE
                          ? pat_ratelimit_settle(limiter, who->name, &who->spent, it->cost, verdict)
                          : ratelimit_refund(limiter, who->name, &who->spent, it->cost);
    const pat_status status = pat_run(client, op, NULL);
    if (verdict->spent > 0)
        who->spent = *verdict;
    return status;
}

/* Ann's calls are made by the user, and repeated with all rights if they are refused. They must
 * give what Bob's do, who has all rights. Returns how many were refused. */
static size_t take_steps_as(const char *rules) {
    pat_client *const user = db_client_with(rules);
    subject ann = {.name = ANN}, bob = {.name = BOB};
    size_t refused = 0;
    db_do("FLUSHDB");
    clock_now.now_ms = NEW_YEAR_MS;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        snapshot before, after;
        clock_now.now_ms += steps[i].after_ms;
        EXPECT_STATUS(take_step(db, &steps[i], &bob), PAT_OK);
        snapshot_take(&before);
        const pat_status status = take_step(user, &steps[i], &ann);
        snapshot_take(&after);
        if (status != PAT_OK) {
            if (status != PAT_EAUTH || snapshot_difference(&before, &after, false))
                fatal("%s: step %zu wrote, or failed with %s", rules, i, pat_status_name(status));
            EXPECT_STATUS(take_step(db, &steps[i], &ann), PAT_OK);
            refused++;
        }
        for (size_t k = 0; k < after.count; k++)
            EXPECT(after.keys[k].expires_ms > 0);
        EXPECT_INT(ann.latest.each->allowed, bob.latest.each->allowed);
        EXPECT_INT(check_for(ANN, 0).remaining, check_for(BOB, 0).remaining);
        snapshot_free(&before);
        snapshot_free(&after);
    }
    pat_client_free(user);
    return refused;
}

enum { VARIANTS = 4 }; /* On either clock, with blocks or without. */

static void use_variant(int algorithm, int variant) {
    pat_ratelimit_options options =
        variant % 2 ? on_server_time(algorithm, 10, AGES_MS) : per_minute(algorithm, 10);
    pat_ratelimit_options other = options;
    other.name = "other";
    other.algorithm = (pat_ratelimit_algorithm)((algorithm + 1) % ALGORITHMS);
    other.limit = 100;
    second_limiter = use(other);
    options.block_ms = variant < 2 ? 0 : variant % 2 ? HOUR_MS : 10;
    use(options);
}

TEST(a_forbidden_command_changes_nothing, .rows = ALGORITHMS * VARIANTS) {
    static const char *const rules[] = {
        "-time",   "-get",    "-set",         "-setrange",        "-incr",
        "-incrby", "-decrby", "-set -decrby", "-pexpire",         "-pttl",
        "-zadd",   "-zrem",   "-zrange",      "-zrangebyscore",   "-zcount",
        "-zrank",  "-zcard",  "-set -pttl",   "-zremrangebyrank", "-zrem -zremrangebyrank"};
    size_t refused = 0;
    use_variant(row / VARIANTS, row % VARIANTS);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        refused += take_steps_as(rules[i]);
    EXPECT(refused > 0);
}

TEST(a_forbidden_command_changes_no_calendar_window, .rows = 2) {
    static const char *const rules[] = {"-time",   "-get",    "-set",         "-incr",
                                        "-incrby", "-decrby", "-set -decrby", "-pexpire"};
    pat_ratelimit_options options = per_minute(PAT_FIXED_WINDOW, 10);
    size_t refused = 0;
    use_variant(PAT_FIXED_WINDOW, 0);
    options.anchor_ms = NEW_YEAR_MS + 1;
    options.blocks = row;
    use(options);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        refused += take_steps_as(rules[i]);
    EXPECT(refused > 0);
}

/* They leave out MULTI, PTTL and EXISTS, among others. */
TEST(the_commands_of_the_first_release_suffice, .rows = ALGORITHMS * VARIANTS) {
    const bool increments = row / VARIANTS == PAT_FIXED_WINDOW && row % VARIANTS < 2;
    use_variant(row / VARIANTS, row % VARIANTS);
    const char *const rules =
        text("-@read -@write -@transaction +get +set +setrange +pexpire +pexpiretime +zadd +zrem "
             "+zrange +zrangebyscore +zcount +zremrangebyrank +zrank +zcard %s",
             increments ? "+incr +incrby +decrby" : "");
    EXPECT_INT(take_steps_as(rules), 0);
}

/* Runs a check for each of count subjects twice over, as one pipeline. */
static void check_together(pat_client *user, size_t count, pat_error *errs) {
    pat_op ops[16];
    for (size_t i = 0; i < 2 * count; i++)
        ops[i] = ratelimit_check(limiter, pat_cstr(text("user%zu", i % count)), 1, NULL);
    EXPECT(pat_run_all(user, ops, 2 * count, errs) != PAT_EUNAVAILABLE);
}

TEST(fused_checks_need_the_commands_of_lone_ones_and_no_others, EACH_ALGORITHM) {
    static const char *const needed[] = {"-zadd", "-incr", "-get", "-get"};
    pat_ratelimit_options options = on_server_time(row, 10, AGES_MS);
    pat_error errs[16];
    options.group = "shop";
    use(options);
    pat_client *user = db_client_with("-mget -exists -incrby -zrem");
    check_together(user, 8, errs);
    for (size_t i = 0; i < COUNT_OF(errs); i++)
        EXPECT_OUTCOME(errs[i], PAT_OK);
    pat_client_free(user);

    user = db_client_with(needed[row]);
    check_together(user, 8, errs);
    for (size_t i = 0; i < COUNT_OF(errs); i++)
        EXPECT_OUTCOME(errs[i], PAT_EAUTH);
    RUN_FAILS(user, ratelimit_check(limiter, ANN, 1, NULL), PAT_EAUTH);
    pat_client_free(user);
    EXPECT_INT(check_for(S("user7"), 0).remaining, 8);
}

TEST(without_set_a_fixed_window_counts_on_but_begins_no_counter) {
    pat_ratelimit_options options = on_server_time(PAT_FIXED_WINDOW, 10, AGES_MS);
    pat_error errs[4];
    options.group = "shop";
    use(options);
    check_for(S("user0"), 1);
    pat_client *const user = db_client_with("-set");
    check_together(user, 2, errs);
    for (size_t i = 0; i < COUNT_OF(errs); i++)
        EXPECT_OUTCOME(errs[i], i % 2 ? PAT_EAUTH : PAT_OK);
    EXPECT_MENTIONS(errs[1], "SET");
    EXPECT_INT(db_keys("api").count, 1);
    EXPECT_INT(check_for(S("user0"), 0).remaining, 7);
    pat_client_free(user);
}

/* A window of 10 ms is always so young that a check asks whether the counter is the last one's. */
TEST(a_young_fixed_window_needs_pttl_or_pexpiretime, .rows = 3) {
    static const char *const rules[] = {"-pttl", "-pexpiretime", "-pttl -pexpiretime"};
    const pat_status expected = row < 2 ? PAT_OK : PAT_EAUTH;
    pat_ratelimit_options options = on_server_time(PAT_FIXED_WINDOW, PAT_MAX_QUOTA, 10);
    pat_error errs[4];
    options.group = "shop";
    use(options);
    pat_client *const user = db_client_with(rules[row]);
    for (int round = 0; round < 50; round++) {
        check_together(user, 2, errs);
        for (size_t i = 0; i < COUNT_OF(errs); i++)
            EXPECT_OUTCOME(errs[i], expected);
        EXPECT_STATUS(pat_run(user, ratelimit_check(limiter, S("user0"), 1, NULL), NULL), expected);
    }
    pat_client_free(user);
}
