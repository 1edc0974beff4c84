/* Calls that are sent together get what they would have got one by one. */
#include "rig.h"

DEPLOYMENT_FIXTURE(rig_setup, rig_teardown)

enum { ROUNDS = 60, MAX_CALLS = 40, MAX_RECEIPTS = ROUNDS * MAX_CALLS * 3 };

typedef enum { PUSH_JOB, RESERVE, ACK, EXTEND, FAIL, REJECT, GIVE_BACK, ACTIONS } action;

typedef struct {
    action action;
    pat_str payload;
    pat_push_options options;
    size_t max, receipt;
} call;

/* One of two queues that get the same calls. */
typedef struct {
    pat_queue *queue;
    pat_str receipts[MAX_RECEIPTS];
    size_t receipt_count;
    struct {
        pat_pushed pushed;
        pat_jobs jobs;
        bool held;
    } results[MAX_CALLS];
} side;

static call random_call(rng *r, action usual, size_t receipts) {
    static int pushes;
    call made = {.action = rng_chance(r, 90) ? usual : (action)rng_between(r, 0, ACTIONS - 1),
                 .payload = pat_cstr(text("job %d", pushes++)),
                 .max = rng_chance(r, 90) ? 2 : (size_t)rng_between(r, 1, 3)};
    if (rng_chance(r, 30))
        made.options.id = pat_cstr(text("id %d", (int)rng_between(r, 0, 20)));
    if (rng_chance(r, 20))
        made.options.priority = (int)rng_between(r, 0, 2);
    if (rng_chance(r, 10))
        made.options.delay_ms = HOUR_MS;
    if (receipts == 0 && made.action > RESERVE)
        made.action = RESERVE;
    else if (receipts > 0) /* A recent one, so that most are valid. */
        made.receipt = receipts - 1 - (size_t)rng_between(r, 0, 30) % receipts;
    return made;
}

static pat_op build(side *self, const call *wanted, size_t i) {
    const pat_str receipt = self->receipts[wanted->receipt];
    bool *const held = &self->results[i].held;
    memset(&self->results[i], 0, sizeof self->results[i]);
    switch (wanted->action) {
    case PUSH_JOB:
        return queue_push(self->queue, wanted->payload, &wanted->options, &self->results[i].pushed);
    case RESERVE:
        return queue_reserve(self->queue, wanted->max, 0, &self->results[i].jobs);
    case ACK:
        return queue_ack(self->queue, receipt, held);
    case EXTEND:
        return queue_extend(self->queue, receipt, held);
    case FAIL:
        return queue_fail(self->queue, receipt, wanted->payload, held);
    case REJECT:
        return queue_reject(self->queue, receipt, wanted->payload, held);
    default:
        return queue_give_back(self->queue, receipt, wanted->options.delay_ms, held);
    }
}

/* Compares the jobs, keeps their receipts, and frees them. */
static void expect_same_jobs(side *sides, pat_jobs *one, pat_jobs *other) {
    EXPECT_INT(one->count, other->count);
    for (size_t i = 0; i < one->count; i++) {
        const pat_job *const pair[] = {&one->jobs[i], &other->jobs[i]};
        EXPECT_STR(pair[0]->payload, pair[1]->payload);
        EXPECT_STR(pair[0]->reason, pair[1]->reason);
        EXPECT(pair[0]->attempt == pair[1]->attempt && pair[0]->priority == pair[1]->priority);
        for (size_t s = 0; s < 2 && pair[s]->receipt.len > 0; s++)
            sides[s].receipts[sides[s].receipt_count++] =
                pat_cstr(text("%s", pair[s]->receipt.ptr));
    }
    pat_jobs_clear(one);
    pat_jobs_clear(other);
}

static void expect_same_queues(side *sides) {
    pat_queue_counts totals[2];
    pat_jobs dead[2];
    for (size_t s = 0; s < 2; s++) {
        RUN_OK(db, queue_stats(sides[s].queue, &totals[s]));
        RUN_OK(db, queue_list_dead(sides[s].queue, 0, 100, &dead[s]));
    }
    EXPECT(totals[0].ready == totals[1].ready && totals[0].delayed == totals[1].delayed);
    EXPECT(totals[0].leased == totals[1].leased && totals[0].dead == totals[1].dead);
    expect_same_jobs(sides, &dead[0], &dead[1]);
}

TEST(a_pipeline_equals_its_calls_one_by_one, .rows = 3) {
    static const action cycle[] = {PUSH_JOB, RESERVE, ACK, PUSH_JOB, RESERVE, ACTIONS};
    static side sides[2];
    rng r = rng_new((uint64_t)row);
    for (size_t s = 0; s < 2; s++)
        sides[s].queue =
            MUST_MAKE(pat_queue_new, &(pat_queue_options){.name = s ? "fused" : "alone",
                                                          .lease_ms = HOUR_MS,
                                                          .max_attempts = 2,
                                                          .backoff_ms = PAT_OFF,
                                                          .max_dead = 9});
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t count = (size_t)rng_between(&r, 1, rng_chance(&r, 50) ? 5 : MAX_CALLS);
        const action usual = cycle[round % COUNT_OF(cycle)];
        pat_op ops[MAX_CALLS];
        for (size_t i = 0; i < count; i++) {
            const action chosen =
                usual == ACTIONS ? (action)rng_between(&r, ACK, GIVE_BACK) : usual;
            const call next = random_call(&r, chosen, sides[0].receipt_count);
            RUN_OK(db, build(&sides[0], &next, i));
            ops[i] = build(&sides[1], &next, i);
        }
        RUN_ALL_OK(db, ops, count);
        for (size_t i = 0; i < count; i++) {
            EXPECT_INT(sides[1].results[i].pushed.added, sides[0].results[i].pushed.added);
            EXPECT_INT(sides[1].results[i].held, sides[0].results[i].held);
            expect_same_jobs(sides, &sides[0].results[i].jobs, &sides[1].results[i].jobs);
        }
        expect_same_queues(sides);
    }
    pat_queue_free(sides[0].queue);
    pat_queue_free(sides[1].queue);
}

/* One extend makes the acks go to the general script, which the special case must agree with. */
TEST(acks_of_one_reserve_tell_which_receipts_were_stale, .rows = 2) {
    enum { JOBS = 50 };
    rng r = rng_new(7);
    bool cancelled[JOBS], held[JOBS];
    pat_op ops[JOBS + 1];
    push_many(JOBS);
    reserve(JOBS, 0);
    for (size_t i = 0; i < JOBS; i++) {
        cancelled[i] = rng_chance(&r, 30) && ASK(queue_cancel(queue, jobs.jobs[i].id, &answer));
        ops[i] = queue_ack(queue, jobs.jobs[i].receipt, &held[i]);
    }
    if (row)
        ops[JOBS] = queue_extend(queue, S("no such receipt"), NULL);
    const int64_t before = db_calls("evalsha");
    RUN_ALL_OK(db, ops, JOBS + (size_t)row);
    EXPECT_INT(db_calls("evalsha") - before, 1);
    for (size_t i = 0; i < JOBS; i++)
        EXPECT_INT(held[i], !cancelled[i]);
    EXPECT_COUNTS(0);
}

TEST(reserves_that_wait_together_are_one_call) {
    enum { CALLERS = 10 };
    pat_jobs got[CALLERS];
    pat_op ops[CALLERS];
    push_many(7);
    for (size_t i = 0; i < CALLERS; i++)
        ops[i] = queue_reserve(queue, 2, 0, &got[i]);
    const int64_t before = db_calls("evalsha");
    RUN_ALL_OK(db, ops, CALLERS);
    EXPECT_INT(db_calls("evalsha") - before, 1);
    for (size_t i = 0; i < CALLERS; i++) {
        EXPECT_INT(got[i].count, i < 3 ? 2 : i == 3);
        pat_jobs_clear(&got[i]);
    }
}

TEST(the_limit_on_a_reply_is_for_each_of_merged_reserves, .rows = 2) {
    enum { MEGABYTE = 1 << 20, CALLERS = 3 };
    static const size_t asked[] = {7, 20}, wanted[][CALLERS] = {{7, 7, 7}, {16, 5, 0}};
    char *large = allocate(MEGABYTE);
    pat_jobs got[CALLERS];
    pat_op ops[CALLERS];
    for (int i = 0; i < 21; i++)
        RUN_OK(db, queue_push(queue, (pat_str){large, MEGABYTE}, NULL, NULL));
    for (size_t i = 0; i < CALLERS; i++)
        ops[i] = queue_reserve(queue, asked[row], 0, &got[i]);
    RUN_ALL_OK(db, ops, CALLERS);
    for (size_t i = 0; i < CALLERS; i++) {
        EXPECT_INT(got[i].count, wanted[row][i]);
        pat_jobs_clear(&got[i]);
    }
    EXPECT_COUNTS(.leased = 21);
    free(large);
}

static bool is_listpack(const char *role) {
    const pat_str key = pat_cstr(text("mail:queue{mail}:%s", role));
    return strcmp(server_text(db_owner(key), "OBJECT ENCODING %s", key.ptr), "listpack") == 0;
}

TEST(a_queue_of_a_few_dozen_jobs_is_indexed, .rows = 2) {
    const size_t at_once = row ? 60 : 1;
    for (size_t pushed = 0; pushed < 60; pushed += at_once)
        push_many(at_once);
    EXPECT(!is_listpack("records") && !is_listpack("payloads") && !is_listpack("ready"));
    for (size_t taken = 0; taken < 60; taken += jobs.count) {
        reserve(at_once, 0);
        for (size_t i = 0; i < jobs.count; i++)
            EXPECT(jobs.jobs[i].payload.len == sizeof(size_t) && jobs.jobs[i].attempt == 1);
    }
    EXPECT(!is_listpack("leased"));
    EXPECT_COUNTS(.leased = 60);
}
