/* Managed services and other servers: fusion fails no call that would succeed alone, and a server
 * that cannot work is refused with the reason. */
#include "rig.h"

enum { THREADS = 8, CHECKS = 200, PIPELINE = 100, MEMBERS = 50 };

static void setup(void) {
    servers_start("proxied");
}

FIXTURE(setup, rig_teardown)

static void check_own_subject(size_t index, void *arg) {
    (void)arg;
    const char *subject = text("user-%zu", index);
    for (int i = 1; i <= CHECKS; i++)
        EXPECT_INT(check(subject).remaining, LIMIT - i);
}

TEST(no_check_fails_behind_a_proxy_that_wants_one_slot, .threaded = true) {
    proxy_manage(wire, TAG_TO_FIRST_BRACE);
    proxy_delay(wire, 1); /* So that the threads' calls wait together. */
    client_open(BLOCKING, (pat_client_options){0});
    threads_join(threads_start(THREADS, check_own_subject, NULL));
    EXPECT_BETWEEN(proxy_count(wire).refusals, 1, THREADS);
}

static void check_together(size_t subjects, const char *prefix) {
    pat_op ops[PIPELINE];
    pat_verdict verdicts[PIPELINE];
    pat_error errs[PIPELINE];
    for (size_t i = 0; i < PIPELINE; i++)
        ops[i] = check_op(text("%s%zu", prefix, i % subjects), &verdicts[i]);
    client_run_all(ops, PIPELINE, errs);
    for (size_t i = 0; i < PIPELINE; i++) {
        EXPECT_OUTCOME(errs[i], PAT_OK);
        EXPECT_INT(verdicts[i].remaining, LIMIT - 1 - i / subjects);
    }
}

static const tag_policy policies[] = {TAG_TO_FIRST_BRACE, TAG_TO_LAST_BRACE};

TEST(from_the_first_refusal_on_calls_fuse_by_slot, EACH_CLIENT_AND(policies)) {
    proxy_manage(wire, CASE_OF(policies, row));
    client_open(KIND_OF(row), (pat_client_options){0});
    check_together(10, "first-");
    const int64_t refusals = proxy_count(wire).refusals;
    EXPECT(refusals > 0);

    proxy_cut(wire); /* What it has learnt outlasts the connection. */
    CLIENT_OK(tally_read());
    const int64_t commands = proxy_count(wire).commands;
    check_together(10, "second-");
    EXPECT_INT(proxy_count(wire).refusals, refusals);
    EXPECT_BETWEEN(proxy_count(wire).commands - commands, 10, PIPELINE / 4);

    check_together(10, "same}tag-"); /* The two policies put these in different slots. */
}

TEST(the_first_fused_call_is_not_overtaken_by_later_ones_on_its_keys, .rows = 2 * CLIENT_KINDS) {
    proxy_manage(wire, TAG_TO_FIRST_BRACE);
    client_open(KIND_OF(row), (pat_client_options){0});
    if (row >= CLIENT_KINDS)
        CLIENT_OK(pat_ping());
    pat_counter *counter =
        MUST_MAKE(pat_counter_new, &(pat_counter_options){.name = "n", .period = PAT_MONTHLY});
    int64_t value;
    pat_op ops[] = {counter_add(counter, S(SUBJECT), 1, NULL),
                    counter_add(counter, S(OTHER_SUBJECT), 1, NULL),
                    counter_get(counter, S(SUBJECT), &value)};
    pat_error errs[COUNT_OF(ops)];
    client_run_all(ops, COUNT_OF(ops), errs);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        EXPECT_OUTCOME(errs[i], PAT_OK);
    EXPECT_INT(value, 1);
    pat_counter_free(counter);
}

static pat_op add_to_set(const pat_str *members) {
    const pat_membership_options options = {.name = "sets", .period = PAT_DAILY};
    pat_membership *family = MUST_MAKE(pat_membership_new, &options);
    const pat_op op = membership_add(family, S(SUBJECT), members, MEMBERS, NULL);
    pat_membership_free(family);
    return op;
}

static pat_op add_to_uniques(const pat_str *members) {
    const pat_uniques_options options = {.name = "visitors", .period = PAT_DAILY};
    pat_uniques *uniques = MUST_MAKE(pat_uniques_new, &options);
    const pat_op op = uniques_add(uniques, S(SUBJECT), members, MEMBERS);
    pat_uniques_free(uniques);
    return op;
}

static pat_op add_to_totals(const pat_str *names) {
    pat_total deltas[MEMBERS];
    for (size_t i = 0; i < MEMBERS; i++)
        deltas[i] = (pat_total){names[i], 1};
    pat_counter *counter = MUST_MAKE(pat_counter_new, &(pat_counter_options){.name = "totals"});
    const pat_op op = counter_add_totals(counter, S(SUBJECT), deltas, MEMBERS, NULL);
    pat_counter_free(counter);
    return op;
}

static pat_op (*const wide_calls[])(const pat_str *) = {add_to_set, add_to_uniques, add_to_totals};

TEST(fusion_never_makes_a_call_too_large, EACH_CLIENT_AND(wide_calls)) {
    proxy_manage(wire, TAG_TO_FIRST_BRACE);
    client_open(KIND_OF(row), (pat_client_options){0});
    pat_op ops[PIPELINE];
    pat_error errs[PIPELINE];
    for (size_t i = 0; i < PIPELINE; i++) {
        pat_str members[MEMBERS];
        for (size_t k = 0; k < MEMBERS; k++)
            members[k] = pat_cstr(text("%zu-%zu", i, k));
        ops[i] = CASE_OF(wide_calls, row)(members);
    }
    client_run_all(ops, PIPELINE, errs);
    for (size_t i = 0; i < PIPELINE; i++)
        EXPECT_OUTCOME(errs[i], PAT_OK);
    EXPECT_INT(proxy_count(wire).refusals, 1); /* That of the check for slots. */
}

TEST(a_service_without_wait_is_named_and_nothing_is_written, EACH_CLIENT) {
    proxy_manage(wire, TAG_TO_FIRST_BRACE);
    client_open(KIND_OF(row), (pat_client_options){0});
    const pat_error err = client_run(pat_durable(tally_add(), &(pat_durability){.replicas = 1}));
    EXPECT_OUTCOME(err, PAT_ESERVER);
    EXPECT_MENTIONS(err, "WAIT");
    EXPECT_INT(tally_of(primary), 0);
}

/* The handshake runs a script that replies with the size of a C long. */
static void answer_the_handshakes_script(const char *reply) {
    proxy_inject(wire, (proxy_fault){ANSWER_INSTEAD, "EVAL_RO", .times = INT32_MAX,
                                     .bytes = pat_cstr(reply)});
}

static const struct {
    const char *reply, *reason;
} unfit_servers[] = {
    {":4\r\n", "32-bit"},
    {"-ERR user_script:2: unexpected symbol near '#'\r\n", "#!lua"},
};

TEST(a_server_that_cannot_work_is_refused_with_the_reason, EACH_CLIENT_AND(unfit_servers)) {
    answer_the_handshakes_script(CASE_OF(unfit_servers, row).reply);
    client_open(KIND_OF(row), (pat_client_options){0});
    pat_verdict verdict; /* Failing open is for outages: here it would admit everything for good. */
    pat_op ops[] = {check_op(SUBJECT, &verdict), raw(PAT_WRITES, "BLPOP list 0.01"), tally_add()};
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        const pat_error err = client_run(ops[i]);
        EXPECT_OUTCOME(err, PAT_ESERVER);
        EXPECT_MENTIONS(err, CASE_OF(unfit_servers, row).reason);
    }
    EXPECT(!verdict.allowed);
    EXPECT_INT(server_integer(primary, "DBSIZE"), 0);
}

TEST(a_server_that_takes_over_an_address_is_checked_too, EACH_CLIENT) {
    client_open(KIND_OF(row), (pat_client_options){0});
    CLIENT_OK(tally_add());
    answer_the_handshakes_script(":4\r\n");
    proxy_cut(wire);
    EXPECT_OUTCOME(client_run(tally_add()), PAT_ESERVER);
}

TEST(a_user_who_may_not_run_the_check_is_still_served, EACH_CLIENT) {
    server_do(primary, "ACL SETUSER default -eval_ro -eval");
    client_open(KIND_OF(row), (pat_client_options){0});
    EXPECT(!check(SUBJECT).degraded);
}

TEST(a_proxy_that_hangs_up_in_the_handshake_is_named, EACH_CLIENT) {
    proxy_inject(wire, (proxy_fault){DROP_COMMAND, "HELLO", .times = INT32_MAX});
    client_open(KIND_OF(row), (pat_client_options){.timeout_ms = TIMEOUT_MS});
    const pat_error err = client_run(tally_add());
    EXPECT_OUTCOME(err, PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "HELLO");
}
