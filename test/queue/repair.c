/* A queue that uses every key loses each in turn, and is repaired. */
#include "rig.h"

static pat_repair_report report;

static server *owner(void) {
    return db_owner(S("mail:queue{mail}"));
}

static void delete_key(const char *role) {
    EXPECT_INT(server_integer(owner(), "DEL mail:queue{mail}:%s", role), 1);
}

/* Afterwards jobs holds the leased one. */
static void use_every_key(void) {
    USE_QUEUE(.lease_ms = HOUR_MS, .keep_done_ms = HOUR_MS, .rate_limit = 99,
              .rate_window_ms = HOUR_MS);
    PUSH(S("done"));
    PUSH(S("dead"));
    reserve(2, 0);
    EXPECT(ASK(pat_queue_complete(queue, RECEIPT, S("result"), &answer)));
    EXPECT(ASK(queue_reject(queue, jobs.jobs[1].receipt, S("no"), &answer)));
    PUSH(S("leased"), .order_key = S("k"));
    reserve(1, 0);
    PUSH(S("second"), .order_key = S("k"));
    PUSH(S("third"), .order_key = S("k"));
    PUSH(S("delayed"), .delay_ms = HOUR_MS);
    PUSH(S("low"));
    PUSH(S("high"), .priority = 3);
    RUN_OK(db, pat_queue_schedule(queue, S("leap"), "0 0 29 2 *", S(""), NULL));
    RUN_OK(db, pat_queue_pause(queue));
}

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

static void repair(void) {
    RUN_OK(db, pat_queue_repair_report(queue, &report));
}

static const struct {
    const char *role;
    bool stops_the_queue;
    int recovered, lost_results, lost_schedules;
} losses[] = {{"state", false, 0, 0, 0},  {"records", true, 7, 0, 0},  {"ready", true, 2, 0, 0},
              {"delayed", true, 1, 0, 0}, {"leased", true, 1, 0, 0},   {"dead", true, 1, 0, 0},
              {"waiting", true, 2, 0, 0}, {"heads", true, 1, 0, 0},    {"control", true, 0, 0, 1},
              {"ticks", true, 0, 0, 0},   {"results", false, 0, 1, 0}, {"finished", false, 0, 0, 0},
              {"starts", false, 0, 0, 0}};

TEST(all_that_the_other_keys_tell_comes_back, .rows = COUNT_OF(losses)) {
    const bool lost_records = strcmp(losses[row].role, "records") == 0;
    pat_schedules schedules;
    use_every_key();
    const pat_str receipt = pat_cstr(text("%s", RECEIPT.ptr));
    delete_key(losses[row].role);
    if (losses[row].stops_the_queue)
        EXPECT_MENTIONS(RUN_FAILS(db, queue_reserve(queue, 1, 0, NULL), PAT_EDATA),
                        "pat_queue_repair");
    repair();
    EXPECT_INT(report.recovered, losses[row].recovered);
    EXPECT(report.lost_payloads == 0 && report.lost_results == losses[row].lost_results);
    EXPECT_INT(report.lost_schedules, losses[row].lost_schedules);
    EXPECT_COUNTS(.ready = 4, .delayed = 1, .leased = 1, .dead = 1);
    EXPECT(counts().paused && counts().done == !report.lost_results);
    EXPECT(report.lost_results || db_ttl_ms(S("mail:queue{mail}:finished")) > HOUR_MS / 2);
    RUN_OK(db, pat_queue_list_schedules(queue, 0, 9, &schedules));
    EXPECT_INT(schedules.count, !report.lost_schedules);
    pat_schedules_clear(&schedules);

    RUN_OK(db, pat_queue_resume(queue));
    PUSH(S("fourth"), .order_key = S("k"));
    EXPECT_STR(reserve(9, 0), S("high low"));
    EXPECT_INT(ASK(queue_ack(queue, receipt, &answer)), !lost_records);
    EXPECT_INT(ASK(queue_cancel(queue, S("leased"), &answer)), true);
    const pat_str order[] = {S("second"), S("third"), S("fourth")};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        EXPECT_STR(reserve(9, 0), order[i]);
        ack_all();
    }
}

TEST(jobs_whose_payloads_are_gone_are_dead_and_cannot_be_retried, .rows = 2) {
    int64_t retried;
    use_every_key();
    delete_key("payloads");
    repair();
    EXPECT(report.recovered == 0 && report.lost_payloads == 7);
    EXPECT_COUNTS(.leased = 1, .dead = 6);
    EXPECT(ASK(row ? queue_give_back(queue, RECEIPT, 0, &answer)
                   : queue_ack(queue, RECEIPT, &answer)));
    EXPECT_INT(state_of(S("leased")), row ? PAT_STATE_DEAD : PAT_STATE_DONE);
    EXPECT_INT(state_of(S("third")), PAT_STATE_DEAD);
    EXPECT_STR(seen.reason, S("its payload was lost"));
    RUN_OK(db, queue_retry_dead(queue, &retried));
    EXPECT(retried == 0 && !ASK(queue_retry(queue, S("low"), &answer)));
    RUN_OK(db, pat_queue_resume(queue));
    EXPECT(REPLACE(S("anew"), S("third"), .order_key = S("k")).added);
    EXPECT_STR(reserve(9, 0), S("anew"));
}

TEST(retry_dead_passes_any_number_of_jobs_without_payloads) {
    int64_t count;
    push_many(450);
    delete_key("payloads");
    repair();
    PUSH(S("a"));
    reserve(1, 0);
    EXPECT(ASK(queue_reject(queue, RECEIPT, S(""), &answer)));
    RUN_OK(db, queue_retry_dead(queue, &count));
    EXPECT_INT(count, 1);
    RUN_OK(db, queue_purge_dead(queue, &count));
    EXPECT_INT(count, 450);
}

static const char *const roles[] = {"state",  "records", "payloads", "ready", "delayed",
                                    "leased", "dead",    "waiting",  "heads"};

TEST(after_any_two_keys_are_lost_the_queue_works_and_keeps_its_payloads,
     .rows = COUNT_OF(roles) - 1) {
    for (size_t other = (size_t)row + 1; other < COUNT_OF(roles); other++) {
        const bool has_payloads = row != 2 && other != 2;
        size_t worked = 0;
        RUN_OK(db, queue_clear(queue));
        RUN_OK(db, pat_queue_resume(queue));
        use_every_key();
        delete_key(roles[row]);
        delete_key(roles[other]);
        repair();
        RUN_OK(db, pat_queue_resume(queue));
        RUN_OK(db, queue_retry_dead(queue, NULL));
        worked += ASK(queue_cancel(queue, S("leased"), &answer));
        worked += ASK(queue_cancel(queue, S("delayed"), &answer));
        while (reserve(9, 0).len > 0) {
            worked += jobs.count;
            ack_all();
        }
        EXPECT(is_drained() && (!has_payloads || worked == 7));
    }
}

TEST(a_sound_queue_is_left_as_it_is) {
    int64_t recovered;
    use_every_key();
    RUN_OK(db, pat_queue_repair(queue, &recovered));
    EXPECT(recovered == 0 && ASK(queue_extend(queue, RECEIPT, &answer)));
    EXPECT_COUNTS(.ready = 4, .delayed = 1, .leased = 1, .dead = 1);
}

TEST(a_long_queue_is_repaired_in_many_steps_and_keeps_its_order, .rows = 2) {
    enum { JOBS = 3000 };
    int64_t recovered;
    push_many(JOBS);
    delete_key(row ? "records" : "ready");
    const int64_t before = db_calls("evalsha");
    RUN_OK(db, pat_queue_repair(queue, &recovered));
    EXPECT(recovered == JOBS && db_calls("evalsha") - before > JOBS / 200 + 10);
    reserve(JOBS, 0);
    for (size_t i = 0; i < JOBS; i++)
        EXPECT(memcmp(jobs.jobs[i].payload.ptr, &i, sizeof i) == 0);
}

TEST(elements_that_were_changed_by_hand_are_mended) {
    use_every_key();
    server_do(owner(), "HSET mail:queue{mail}:records low nonsense");
    server_do(owner(), "ZADD mail:queue{mail}:delayed 1 high 2 stranger");
    server_do(owner(), "ZADD mail:queue{mail}:ready 0 x");
    server_do(owner(), "HSET mail:queue{mail}:control note text");
    repair();
    RUN_OK(db, pat_queue_resume(queue));
    EXPECT_STR(reserve(9, 0), S("high low"));
    EXPECT(state_of(S("stranger")) == PAT_STATE_DEAD && report.lost_payloads == 1);
}

TEST(a_key_of_another_type_is_not_deleted) {
    use_every_key();
    server_do(owner(), "SET mail:queue{mail}:ready text");
    RUN_FAILS(db, pat_queue_repair(queue, NULL), PAT_EDATA);
    EXPECT_INT(server_integer(owner(), "STRLEN mail:queue{mail}:ready"), 4);
}
