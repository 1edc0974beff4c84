/* Ties by time, periods and decay. */
#include "helpers.h"

#define YEAR_2027_MS INT64_C(1798761600000)

static fake_clock time_now;

DEPLOYMENT_FIXTURE(NULL, free_boards)

TEST(ties_keep_their_order_within_a_millisecond, .rows = 2) {
    const pat_clock clock = row ? fake_clock_start(&time_now, NEW_YEAR_MS) : (pat_clock){0};
    const pat_leaderboard *earliest = BOARD(.ties = PAT_TIES_EARLIEST, .clock = clock),
                          *latest = BOARD(.ties = PAT_TIES_LATEST, .clock = clock);
    fill(earliest, "m=100 z=100 a=100");
    fill(latest, "m=100 z=100 a=100");
    EXPECT_BOARD(earliest, "1:m=100 2:z=100 3:a=100");
    EXPECT_BOARD(latest, "1:a=100 2:z=100 3:m=100");
}

TEST(time_never_outweighs_a_point) {
    const pat_leaderboard *board =
        BOARD(.ties = PAT_TIES_EARLIEST, .clock = fake_clock_start(&time_now, NEW_YEAR_MS));
    fill(board, "early=100");
    time_now.now_ms += 12 * DAY_MS;
    fill(board, "late=101");
    EXPECT_BOARD(board, "1:late=101 2:early=100");
}

TEST(a_score_that_does_not_change_keeps_its_place) {
    const pat_leaderboard *board = BOARD(.ties = PAT_TIES_EARLIEST);
    fill(board, "a=100 b=100");
    submit(board, "a", 50, PAT_SCORE_BEST);
    submit(board, "a", 100, PAT_SCORE_SET);
    submit(board, "a", 0, PAT_SCORE_ADD);
    EXPECT_BOARD(board, "1:a=100 2:b=100");
}

TEST(a_lost_index_is_an_error_and_a_lost_board_starts_afresh) {
    const pat_leaderboard *board = BOARD(.ties = PAT_TIES_EARLIEST, .ranking = PAT_RANK_DENSE);
    fill(board, "a=9 b=8");
    const pat_str key = db_keys("").keys[0];
    server_do(db_owner(key), "DEL %b", key.ptr, key.len);
    fill(board, "c=1");
    EXPECT_BOARD(board, "1:c=1");
    const pat_str index = db_keys("").keys[1];
    server_do(db_owner(index), "DEL %b", index.ptr, index.len);
    RUN_FAILS(db, leaderboard_rank(board, S("c"), NULL), PAT_EDATA);
    RUN_OK(db, leaderboard_clear(board));
    EXPECT_INT(db_keys("").count, 0);
}

TEST(a_week_has_its_iso_number_and_a_fixed_end) {
    const pat_leaderboard *board =
        BOARD(.period = PAT_WEEKLY, .clock = fake_clock_start(&time_now, YEAR_2027_MS));
    for (int64_t days_left = 10; days_left > 7; days_left--, time_now.now_ms += DAY_MS) {
        submit(board, "ann", 1, PAT_SCORE_ADD);
        EXPECT_STR(db_only_key(""), S("best:board@2026-W53"));
        EXPECT_BETWEEN(db_ttl_ms(db_only_key("")), days_left * DAY_MS - MINUTE_MS,
                       days_left * DAY_MS);
    }
    EXPECT(!rank(board, "ann").found);
}

TEST(every_key_of_a_period_ends_at_one_time) {
    const pat_leaderboard *board = BOARD(.period = PAT_DAILY, .keep_ms = HOUR_MS,
                                         .ties = PAT_TIES_LATEST, .ranking = PAT_RANK_DENSE);
    fill(board, "a=1 b=2");
    const key_list all = db_keys("");
    EXPECT_INT(all.count, 3);
    for (const pat_str *key = all.keys; key < all.keys + all.count; key++)
        EXPECT_INT(server_integer(db_owner(*key), "PEXPIRETIME %b", key->ptr, key->len) % DAY_MS,
                   HOUR_MS);
}

TEST(a_key_of_another_type_is_not_given_an_expiry) {
    const pat_str key = S("best:board@2024-01-01");
    const pat_leaderboard *board =
        BOARD(.period = PAT_DAILY, .clock = fake_clock_start(&time_now, NEW_YEAR_MS));
    server_do(db_owner(key), "SET %s words", key.ptr);
    RUN_FAILS(db, leaderboard_submit(board, S("ann"), 1, PAT_SCORE_SET, NULL), PAT_EDATA);
    EXPECT_INT(db_ttl_ms(key), -1);
}

TEST(a_past_period_can_be_pinned_while_it_is_kept) {
    const pat_clock clock = fake_clock_start(&time_now, NEW_YEAR_MS);
    const pat_leaderboard *today = BOARD(.period = PAT_DAILY, .clock = clock),
                          *first =
                              BOARD(.period = PAT_DAILY, .clock = clock, .pinned_ms = NEW_YEAR_MS);
    fill(today, "ann=1");
    time_now.now_ms += DAY_MS;
    EXPECT_BOARD(today, "");
    EXPECT_BOARD(first, "1:ann=1");
    time_now.now_ms += DAY_MS;
    EXPECT_MENTIONS(RUN_FAILS(db, leaderboard_top(first, 0, 1, NULL), PAT_EINVAL), "2024-01-01");
}

TEST(a_day_begins_at_the_zones_midnight) {
    const pat_leaderboard *board =
        BOARD(.period = PAT_DAILY, .zone.offset_minutes = 330,
              .clock = fake_clock_start(&time_now, NEW_YEAR_MS - 330 * MINUTE_MS - 1));
    fill(board, "ann=1");
    time_now.now_ms++;
    EXPECT_BOARD(board, "");
}

TEST(shared_names_outlive_a_period) {
    const pat_leaderboard *weekly = BOARD(.period = PAT_WEEKLY, .data_name = "players"),
                          *ever = BOARD(.data_name = "players");
    RUN_OK(db, leaderboard_set_data(weekly, S("ann"), S("A\0nn")));
    RUN_OK(db, leaderboard_set_data(weekly, S("cy"), S("")));
    fill(weekly, "ann=1");
    fill(ever, "ann=3 bob=2 cy=1");
    const pat_str week = db_only_key("best:board@");
    server_do(db_owner(week), "PEXPIREAT %b 1", week.ptr, week.len);
    EXPECT_BOARD(ever, "1:ann=3 2:bob=2 3:cy=1");
    EXPECT_STR(page.entries[0].data, S("A\0nn"));
    EXPECT(!page.entries[1].data.ptr && page.entries[2].data.ptr);
    EXPECT_INT(db_ttl_ms(db_only_key("players")), -1);

    RUN_OK(db, leaderboard_set_data(ever, S("ann"), (pat_str){NULL, 0}));
    EXPECT_ROWS(leaderboard_around(ever, S("ann"), 1, &page), "1:ann=3");
    EXPECT(!page.entries[0].data.ptr);
}

TEST(a_page_with_data_may_be_a_clients_first_call) {
    const pat_client_options options = db_options();
    const pat_leaderboard *board = BOARD(.data_name = "players");
    pat_client *fresh = MUST_MAKE(pat_client_new, &options);
    fill(board, "ann=1");
    RUN_OK(db, leaderboard_set_data(board, S("ann"), S("Ann")));
    RUN_OK(fresh, leaderboard_top(board, 0, 1, &page));
    EXPECT_STR(page.entries[0].data, S("Ann"));
    pat_client_free(fresh);
}

TEST(scores_halve_and_new_ones_overtake) {
    const pat_leaderboard *board =
        BOARD(.half_life_ms = HOUR_MS, .clock = fake_clock_start(&time_now, NEW_YEAR_MS));
    fill(board, "old=100 debt=-8 idle=0");
    time_now.now_ms += 2 * HOUR_MS;
    fill(board, "new=30");
    EXPECT_BOARD(board, "1:new=30 2:old=25 3:idle=0 4:debt=-2");
    EXPECT_ROWS(leaderboard_between(board, -3, 26, 0, 9, &page), "2:old=25 3:idle=0 4:debt=-2");
    EXPECT_DOUBLE(submit(board, "old", 10, PAT_SCORE_ADD).score, 35);
    EXPECT_DOUBLE(submit(board, "old", 34, PAT_SCORE_BEST).score, 35);
    EXPECT_DOUBLE(submit(board, "debt", 5, PAT_SCORE_ADD).score, 3);
}

TEST(decay_does_not_overflow_after_years) {
    const pat_leaderboard *board =
        BOARD(.half_life_ms = SECOND_MS, .clock = fake_clock_start(&time_now, NEW_YEAR_MS));
    fill(board, "ann=1e300 bob=1");
    time_now.now_ms += 50 * 365 * DAY_MS;
    submit(board, "bob", 6, PAT_SCORE_ADD);
    time_now.now_ms += SECOND_MS;
    EXPECT_BOARD(board, "1:bob=3 2:ann=0");
}

TEST(decay_follows_the_servers_clock) {
    const pat_leaderboard *board = BOARD(.half_life_ms = SECOND_MS);
    fill(board, "ann=100");
    WAIT_UNTIL(rank(board, "ann").score < 99);
    EXPECT(rank(board, "ann").score > 0);
}
