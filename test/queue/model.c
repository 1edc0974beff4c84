/* Random calls, alone and in pipelines, compared with a plain model of the contracts in queue.h.
 *
 * The server's clock moves in whole hours, and every delay ends between two of them. So the time
 * that the test itself takes decides nothing. There is no back-off, whose jitter no seed repeats.
 */
#include "rig.h"

enum { ROUNDS = 1500, MAX_CALLS = 8, MAX_IDS = 40, ORDER_KEYS = 3, ATTEMPTS = 3 };
enum { LEASE_MS = 90 * MINUTE_MS, KEEP_MS = 150 * MINUTE_MS };

/* When a job became or becomes ready. Within one round, only moments with a turn have an order. */
typedef struct {
    int64_t ms, round, turn;
} moment;

typedef enum { ABSENT, QUEUED, BEHIND, LEASED, DONE, DEAD } model_state;

typedef struct {
    const char *id, *payload, *receipt, *text; /* text is its result, or why it died. */
    model_state state;
    int attempts, priority;
    int key, next_key;        /* 0 for none. A job that runs again does so under next_key. */
    bool is_held, runs_again; /* is_held: receipt is that of its present lease. */
    int64_t place;            /* In the line of its key. */
    int64_t until_ms;         /* Of its lease, or of its result. */
    moment ready;
    int64_t died_in_round;
} model_job;

typedef enum {
    PUSH_JOB,
    RESERVE,
    ACK, /* From here to GIVE_BACK, they take a receipt. */
    COMPLETE,
    FAIL,
    REJECT,
    EXTEND,
    GIVE_BACK,
    CANCEL,
    RETRY,
    STATUS,
    STATS,
    PAUSE,
    RESUME
} call_kind;

typedef struct {
    call_kind kind;
    model_job *job;
    const char *receipt, *text;
    int64_t delay_ms;
    int priority, key;
    size_t max;
    bool replace, answer;
    pat_pushed pushed;
    pat_jobs reserved;
    pat_job_status status;
    pat_queue_counts counts;
} call;

static rng dice;
static model_job model[MAX_IDS];
static int id_count;
static int64_t clock_ms, round_number, turns;
static bool is_paused, keeps_done;

#define EACH_JOB(job) for (model_job * (job) = model; (job) < model + id_count; (job)++)

FIXTURE(stepped_setup, stepped_teardown)

/* The model. */

static moment after(int64_t delay_ms) {
    return (moment){clock_ms + delay_ms, round_number, delay_ms > 0 ? 0 : ++turns};
}

static bool is_before(moment a, moment b) {
    if (a.ms != b.ms)
        return a.ms < b.ms;
    return a.round != b.round ? a.round < b.round : a.turn > 0 && a.turn < b.turn;
}

static bool is_due(const model_job *job) {
    return job->ready.ms <= clock_ms;
}

static bool is_ready(const model_job *job) {
    return job->state == QUEUED && is_due(job);
}

static bool is_live(const model_job *job) {
    return job->state == QUEUED || job->state == BEHIND || job->state == LEASED;
}

static void admit(model_job *job, bool in_turn) {
    job->state = QUEUED;
    if (is_due(job))
        job->ready = in_turn ? after(0) : (moment){clock_ms, round_number, 0};
}

/* Lets the first job of each key go, unless another of that key is under way. */
static void advance_lines(bool in_turn) {
    for (int key = 1; key <= ORDER_KEYS; key++) {
        model_job *first = NULL;
        bool is_taken = false;
        EACH_JOB(job) {
            if (job->key != key || !is_live(job))
                continue;
            is_taken |= job->state != BEHIND;
            first = !first || job->place < first->place ? job : first;
        }
        if (first && !is_taken)
            admit(first, in_turn);
    }
}

static void start(model_job *job, int key, bool in_turn) {
    job->attempts = 0;
    job->runs_again = false;
    job->key = job->next_key = key;
    job->state = BEHIND;
    if (key == 0)
        admit(job, in_turn);
}

static void start_last(model_job *job, int key, int64_t delay_ms) {
    const bool in_turn = !is_live(job); /* Otherwise it lets another go at the same moment. */
    job->ready = after(delay_ms);
    job->place = ++turns;
    start(job, key, in_turn);
    advance_lines(in_turn);
}

/* why is the result or the reason. */
static void end_lease(model_job *job, model_state state, const char *why) {
    job->is_held = false;
    job->state = state;
    job->text = why;
    job->until_ms = clock_ms + KEEP_MS;
    job->died_in_round = round_number;
    if (job->runs_again)
        start(job, job->next_key, false);
}

static void apply_push(const call *c) {
    model_job *const job = c->job;
    EXPECT_INT(c->pushed.added, c->replace ? !is_live(job) : job->state == ABSENT);
    EXPECT_INT(c->pushed.replaced, c->replace && is_live(job));
    if (!c->pushed.added && !c->pushed.replaced)
        return;
    job->payload = c->text;
    job->priority = c->priority;
    if (job->state == LEASED) {
        if (!job->runs_again || job->next_key != c->key)
            job->place = ++turns;
        job->runs_again = true;
        job->next_key = c->key;
        job->ready = after(c->delay_ms);
    } else if (c->pushed.added || job->key != c->key) {
        start_last(job, c->key, c->delay_ms);
    } else {
        job->attempts = 0;
        if (c->delay_ms > 0 || !is_ready(job))
            job->ready = after(c->delay_ms);
    }
}

static model_job *job_named(pat_str id) {
    const long index = strtol(id.ptr, NULL, 10);
    EXPECT_BETWEEN(index, 0, id_count - 1);
    EXPECT_STR(id, pat_cstr(model[index].id));
    return &model[index];
}

static void expect_job(const pat_job *actual, const model_job *job) {
    EXPECT_STR(actual->payload, pat_cstr(job->payload));
    EXPECT_INT(actual->attempt, job->attempts);
    EXPECT_INT(actual->priority, job->priority);
}

static void apply_reserve(const call *c) {
    size_t ready = 0;
    EACH_JOB(job) {
        if (job->state == LEASED && job->until_ms <= clock_ms)
            end_lease(job, job->attempts < ATTEMPTS ? QUEUED : DEAD,
                      "its lease ended without an answer");
    }
    advance_lines(false);
    EACH_JOB(job) {
        ready += is_ready(job) && !is_paused;
    }
    EXPECT_INT(c->reserved.count, ready < c->max ? ready : c->max);
    for (size_t i = 0; i < c->reserved.count; i++) {
        model_job *const job = job_named(c->reserved.jobs[i].id);
        EXPECT(is_ready(job));
        EACH_JOB(other) {
            EXPECT(!is_ready(other) || other->priority < job->priority ||
                   (other->priority == job->priority && !is_before(other->ready, job->ready)));
        }
        job->state = LEASED;
        job->attempts++;
        job->until_ms = clock_ms + LEASE_MS;
        job->receipt = text("%s", c->reserved.jobs[i].receipt.ptr);
        job->is_held = true;
        expect_job(&c->reserved.jobs[i], job);
    }
}

static void apply_receipt(const call *c) {
    model_job *const job = c->job;
    EXPECT_INT(c->answer, job->is_held && c->receipt == job->receipt);
    if (!c->answer)
        return;
    if (c->kind == EXTEND) {
        job->until_ms = clock_ms + LEASE_MS;
    } else if (c->kind == ACK || c->kind == COMPLETE) {
        end_lease(job, keeps_done ? DONE : ABSENT, c->kind == ACK ? "" : c->text);
    } else if (c->kind == REJECT || (c->kind == FAIL && job->attempts == ATTEMPTS)) {
        end_lease(job, DEAD, c->text);
    } else {
        job->attempts -= c->kind == GIVE_BACK;
        if (c->kind == FAIL && !job->runs_again)
            job->ready = (moment){clock_ms, round_number, 0};
        else if (c->delay_ms > 0 && !job->runs_again)
            job->ready = after(c->delay_ms);
        end_lease(job, QUEUED, "");
    }
    advance_lines(false);
}

static void expect_status_of(const pat_job_status *actual, const model_job *job) {
    const pat_job_state waits = is_due(job) ? PAT_STATE_READY : PAT_STATE_DELAYED;
    const pat_job_state states[] = {
        [ABSENT] = PAT_STATE_UNKNOWN, [QUEUED] = waits,        [BEHIND] = waits,
        [LEASED] = PAT_STATE_LEASED,  [DONE] = PAT_STATE_DONE, [DEAD] = PAT_STATE_DEAD};
    EXPECT_INT(actual->state, states[job->state]);
    if (job->state == ABSENT)
        return;
    EXPECT_INT(actual->attempts, job->attempts);
    EXPECT_STR(actual->result, pat_cstr(job->state == DONE ? job->text : ""));
    EXPECT_STR(actual->reason, pat_cstr(job->state == DEAD ? job->text : ""));
}

static void expect_stats(pat_queue_counts actual) {
    int64_t in[DEAD + 1] = {0}, delayed = 0;
    EACH_JOB(job) {
        in[job->state]++;
        delayed += job->state == QUEUED && !is_due(job);
    }
    EXPECT_INT(actual.ready, in[QUEUED] - delayed + in[BEHIND]);
    EXPECT_INT(actual.delayed, delayed);
    EXPECT_INT(actual.behind, in[BEHIND]);
    EXPECT_INT(actual.leased, in[LEASED]);
    EXPECT_INT(actual.done, in[DONE]);
    EXPECT_INT(actual.dead, in[DEAD]);
    EXPECT_INT(actual.paused, is_paused);
}

/* Checks a call's result, and does to the model what the call should have done. */
static void apply(const call *c) {
    model_job *const job = c->job;
    switch (c->kind) {
    case PUSH_JOB:
        apply_push(c);
        break;
    case RESERVE:
        apply_reserve(c);
        break;
    case CANCEL:
        EXPECT_INT(c->answer, job->state != ABSENT);
        job->runs_again = false;
        end_lease(job, ABSENT, "");
        advance_lines(true);
        break;
    case RETRY:
        EXPECT_INT(c->answer, job->state == DEAD);
        if (c->answer)
            start_last(job, job->key, 0);
        break;
    case STATUS:
        expect_status_of(&c->status, job);
        break;
    case STATS:
        expect_stats(c->counts);
        break;
    case PAUSE:
    case RESUME:
        is_paused = c->kind == PAUSE;
        break;
    default:
        apply_receipt(c);
    }
}

/* The calls. */

static int pick(int count) {
    return (int)rng_between(&dice, 0, count - 1);
}

static call_kind pick_kind(void) {
    static const int percent[] = {
        [PUSH_JOB] = 32, [RESERVE] = 16, [ACK] = 7,       [COMPLETE] = 6, [FAIL] = 7,
        [REJECT] = 3,    [EXTEND] = 2,   [GIVE_BACK] = 4, [CANCEL] = 4,   [RETRY] = 3,
        [STATUS] = 8,    [STATS] = 4,    [PAUSE] = 1,     [RESUME] = 3};
    int kind = 0;
    for (int roll = pick(100); roll >= percent[kind]; kind++)
        roll -= percent[kind];
    return (call_kind)kind;
}

static call pick_call(call_kind kind, bool is_alone) {
    const bool takes_receipt = kind >= ACK && kind <= GIVE_BACK;
    call c = {
        .kind = kind, .job = &model[pick(id_count)], .text = text("t%lld", (long long)++turns)};
    for (int tries = 0; takes_receipt && !c.job->is_held && tries < id_count; tries++)
        c.job = &model[pick(id_count)];
    c.receipt = c.job->receipt;
    c.delay_ms = rng_chance(&dice, 25) ? pick(3) * HOUR_MS + HOUR_MS / 2 : 0;
    c.priority = rng_chance(&dice, 25) ? 255 / (1 + pick(2)) : 0;
    c.key = rng_chance(&dice, 50) ? c.job->next_key : pick(ORDER_KEYS + 1);
    c.replace = rng_chance(&dice, 45);
    c.max = 1 + (size_t)pick(3);
    /* When a lease ends and its job joins another key, that job and others whose leases end in the
     * same pipeline may take their turns in either order. */
    if (!is_alone && c.job->state == LEASED) {
        c.key = c.job->next_key;
        c.kind = takes_receipt && c.job->key != c.job->next_key ? EXTEND : kind;
    }
    return c;
}

static pat_op op_of(call *c) {
    static const char *const keys[ORDER_KEYS + 1] = {"", "a", "b", "c"};
    const pat_str id = pat_cstr(c->job->id), receipt = pat_cstr(c->receipt);
    pat_push_options options = {.id = id, .delay_ms = c->delay_ms, .priority = c->priority};
    options.replace = c->replace;
    options.order_key = pat_cstr(keys[c->key]);
    switch (c->kind) {
    case PUSH_JOB:
        return pat_queue_push(queue, pat_cstr(c->text), &options, &c->pushed);
    case RESERVE:
        return pat_queue_reserve(queue, c->max, 0, &c->reserved);
    case ACK:
        return pat_queue_ack(queue, receipt, &c->answer);
    case COMPLETE:
        return pat_queue_complete(queue, receipt, pat_cstr(c->text), &c->answer);
    case FAIL:
        return pat_queue_fail(queue, receipt, pat_cstr(c->text), &c->answer);
    case REJECT:
        return pat_queue_reject(queue, receipt, pat_cstr(c->text), &c->answer);
    case EXTEND:
        return pat_queue_extend(queue, receipt, &c->answer);
    case GIVE_BACK:
        return pat_queue_give_back(queue, receipt, c->delay_ms, &c->answer);
    case CANCEL:
        return pat_queue_cancel(queue, id, &c->answer);
    case RETRY:
        return pat_queue_retry(queue, id, &c->answer);
    case STATUS:
        return pat_queue_status(queue, id, 0, &c->status);
    case STATS:
        return pat_queue_stats(queue, &c->counts);
    case PAUSE:
        return pat_queue_pause(queue);
    default:
        return pat_queue_resume(queue);
    }
}

/* Neighbours are often of one kind, so that they are fused. */
static void run_calls(size_t count) {
    call calls[MAX_CALLS];
    pat_op ops[MAX_CALLS];
    for (size_t i = 0; i < count; i++) {
        const bool repeats = i > 0 && rng_chance(&dice, 50);
        calls[i] = pick_call(repeats ? calls[i - 1].kind : pick_kind(), count == 1);
        ops[i] = op_of(&calls[i]);
    }
    RUN_ALL_OK(client, ops, count);
    for (size_t i = 0; i < count; i++) {
        apply(&calls[i]);
        pat_jobs_clear(&calls[i].reserved);
        pat_job_status_clear(&calls[i].status);
    }
}

static void retry_dead(void) {
    int64_t count, latest_round = 0;
    pat_jobs_clear(&jobs);
    RUN_OK(client, pat_queue_list_dead(queue, 0, MAX_IDS, &jobs));
    RUN_OK(client, pat_queue_retry_dead(queue, &count));
    EXPECT_INT(count, jobs.count);
    for (size_t i = 0; i < jobs.count; i++) {
        model_job *const job = job_named(jobs.jobs[i].id);
        EXPECT(job->state == DEAD && job->died_in_round >= latest_round);
        latest_round = job->died_in_round;
        expect_job(&jobs.jobs[i], job);
        EXPECT_STR(jobs.jobs[i].reason, pat_cstr(job->text));
        start_last(job, job->key, 0);
        job->ready.turn = 0;
    }
    EXPECT_INT(counts().dead, 0);
}

static void pass_an_hour(void) {
    clock_ms += HOUR_MS;
    set_clock(clock_ms);
    EACH_JOB(job) {
        if (job->state == DONE && job->until_ms <= clock_ms)
            job->state = ABSENT;
    }
}

/* Of all that the server holds. */
static pat_str digest(void) {
    static const char script[] =
        "local parts = {} "
        "for _, key in ipairs(redis.call('KEYS', '*')) do "
        "  local is_hash = redis.call('TYPE', key).ok == 'hash' "
        "  local words = is_hash and redis.call('HGETALL', key) "
        "    or redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') "
        "  for i = 1, #words, 2 do parts[#parts + 1] = key .. words[i] .. words[i + 1] end "
        "  parts[#parts + 1] = key .. redis.call('PEXPIRETIME', key) "
        "end "
        "for i = 1, #parts do parts[i] = redis.sha1hex(parts[i]) end "
        "table.sort(parts) "
        "return redis.sha1hex(table.concat(parts))";
    return pat_cstr(server_text(stepped.server, "EVAL %s 0", script));
}

static void repair_a_sound_queue(void) {
    const pat_str before = digest();
    pat_repair_report report;
    RUN_OK(client, pat_queue_repair_report(queue, &report));
    EXPECT_ZEROED(report);
    EXPECT_STR(digest(), before);
}

static void lose_a_key_and_repair(void) {
    enum { READY, DELAYED, LEASES, DEATHS, WAITING, HEADS, FINISHED, STATE, ROLES };
    static const char *const roles[ROLES] = {"ready",   "delayed", "leased",   "dead",
                                             "waiting", "heads",   "finished", "state"};
    const int role = pick(ROLES);
    const pat_queue_counts before = counts();
    pat_queue_counts unused;
    pat_repair_report report;
    const bool existed = server_integer(stepped.server, "DEL mail:queue{mail}:%s", roles[role]) > 0;
    const bool stops_the_queue = existed && role < FINISHED;
    if (stops_the_queue)
        EXPECT_MENTIONS(RUN_FAILS(client, pat_queue_stats(queue, &unused), PAT_EDATA), "repair");
    RUN_OK(client, pat_queue_repair_report(queue, &report));
    EXPECT_INT(report.recovered > 0, stops_the_queue);
    EXPECT_INT(report.lost_payloads + report.lost_results + report.lost_schedules, 0);
    if (role == LEASES || role == DEATHS || role == WAITING)
        EXPECT_INT(report.recovered, role == LEASES   ? before.leased
                                     : role == DEATHS ? before.dead
                                                      : before.behind);
    EACH_JOB(job) {
        if (role == LEASES && job->state == LEASED) /* Its worker may still hold it. */
            job->until_ms = clock_ms + LEASE_MS;
    }
    expect_stats(counts());
}

TEST(a_queue_does_what_the_model_does, .rows = 4) {
    dice = rng_new((uint64_t)row);
    keeps_done = row % 2 == 0;
    id_count = row < 2 ? 6 : MAX_IDS;
    clock_ms = 0;
    is_paused = false;
    EACH_JOB(job) {
        *job = (model_job){.id = text("%d", (int)(job - model)), .receipt = ""};
    }
    USE_QUEUE(.lease_ms = LEASE_MS, .max_attempts = ATTEMPTS, .backoff_ms = PAT_OFF,
              .keep_done_ms = keeps_done ? KEEP_MS : 0);
    for (round_number = 1; round_number <= ROUNDS; round_number++) {
        const int roll = pick(100);
        if (roll < 5)
            pass_an_hour();
        else if (roll < 7)
            retry_dead();
        else if (roll < 9)
            repair_a_sound_queue();
        else if (roll < 12)
            lose_a_key_and_repair();
        else
            run_calls(roll < 55 ? 1 : 2 + (size_t)pick(MAX_CALLS - 1));
    }
}
