/* Many operations on one user at once. */
#include "helpers.h"

DEPLOYMENT_FIXTURE(suite_setup, suite_teardown)

enum { BURST = 2000, LIMIT = 100 };

static pat_session results[BURST];
static pat_op ops[BURST];

static int64_t bytes_exchanged(void) {
    const server *owner = db_owner(index_key());
    return server_info(owner, "total_net_input_bytes") +
           server_info(owner, "total_net_output_bytes");
}

TEST(a_burst_of_logins_takes_linear_work_and_leaves_the_limit, .rows = 2) {
    use((pat_sessions_options){.keep_oldest = row});
    db_do("CONFIG RESETSTAT");
    for (size_t i = 0; i < BURST; i++)
        ops[i] = session_create(store, S("ann"), NULL, 0, &results[i]);
    RUN_ALL_OK(db, ops, BURST);
    EXPECT_BETWEEN(bytes_exchanged() / BURST, 1, 2000);
    EXPECT_BETWEEN(db_calls("exists") + db_calls("zscore") + db_calls("zrange"), 0, 20 * BURST);
    EXPECT_INT(list(S("ann")), LIMIT);
    EXPECT_INT(db_keys("").count, LIMIT + 1);
    for (size_t i = 0; i < BURST; i++) {
        EXPECT(results[i].found != results[i].refused);
        EXPECT_INT(results[i].refused, row && i >= LIMIT);
        EXPECT_INT(peek(results[i].id), row ? i < LIMIT : i >= BURST - LIMIT);
        pat_session_clear(&results[i]);
    }
}

TEST(a_burst_of_logins_with_one_guests_cookie_leaves_the_limit_with_the_cart) {
    const pat_str guest = log_in(S(""));
    EXPECT(set(guest, S("cart"), S("3")));
    for (size_t i = 0; i < BURST; i++)
        ops[i] = session_login(store, guest, S("ann"), NULL, 0, NULL);
    RUN_ALL_OK(db, ops, BURST);
    EXPECT_INT(list(S("ann")), LIMIT);
    for (size_t i = 0; i < LIMIT; i++)
        EXPECT_STR(pat_session_field(&roster.sessions[i], "cart"), S("3"));
}

TEST(a_burst_that_never_pauses_does_not_pile_up) {
    use((pat_sessions_options){.max_per_user = 2});
    pat_op previous = session_create(store, S("ann"), NULL, 0, NULL);
    step(previous);
    for (int i = 0; i < 200; i++) { /* Each login has a newer one by its second step. */
        const pat_op next = session_create(store, S("ann"), NULL, 0, NULL);
        step(next);
        finish(previous);
        previous = next;
    }
    EXPECT_BETWEEN(list(S("ann")), 2, 70);
    finish(previous);
    EXPECT_INT(list(S("ann")), 2);
}

TEST(a_burst_of_renewals_and_logouts_takes_linear_work) {
    use((pat_sessions_options){.max_per_user = PAT_OFF, .refresh_percent = PAT_OFF});
    for (size_t i = 0; i < BURST; i++)
        ops[i] = session_create(store, S("ann"), NULL, 0, &results[i]);
    RUN_ALL_OK(db, ops, BURST);
    db_do("CONFIG RESETSTAT");
    for (size_t i = 0; i < BURST; i++)
        ops[i] = i % 2 ? session_touch(store, results[i].id, NULL)
                       : session_destroy(store, results[i].id, NULL);
    RUN_ALL_OK(db, ops, BURST);
    EXPECT_BETWEEN(bytes_exchanged() / BURST, 1, 2000);
    EXPECT_INT(list(S("ann")), BURST / 2);
    for (size_t i = 0; i < BURST; i++)
        pat_session_clear(&results[i]);
}
