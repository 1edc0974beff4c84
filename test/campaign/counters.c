/* An add with an idempotency key, repeated until it is confirmed, is applied exactly once. Workers
 * repeat one another's events at random, so copies of one add also race. */
#include "campaign.h"

#include <stdatomic.h>

enum { SUBJECTS = 16, EVENTS = 1 << 15, RECENT = 200, BURST = 256, DURABLE_WAIT_MS = 100 };

static pat_counter *usage;
static const char *subjects[SUBJECTS];
static _Atomic int64_t issued, *answers; /* For each event the value that was confirmed, or 0. */
static _Atomic bool answers_differed;
static bool replicated;

static void begin(const campaign *c) {
    usage = MUST_MAKE(pat_counter_new, &(pat_counter_options){.name = "usage"});
    answers = allocate(EVENTS * sizeof *answers);
    issued = 0;
    answers_differed = false;
    replicated = c->servers->server_count > 1;
    for (int i = 0; i < SUBJECTS; i++)
        subjects[i] = text("customer:%d", i);
}

static int64_t amount_of(int64_t event) {
    return 1 + event % 7;
}

static pat_op bill(int64_t event, pat_counter_receipt *receipt) {
    const pat_str id = {(const char *)&event, sizeof event};
    return counter_add_once(usage, pat_cstr(subjects[event % SUBJECTS]), amount_of(event), id,
                            receipt);
}

static pat_op next(attempt *a, rng *random) {
    const int64_t so_far = issued;
    const bool repeats = so_far > RECENT && rng_chance(random, 40);
    a->subject = (repeats ? so_far - rng_between(random, 1, RECENT) : issued++) % EVENTS;
    const pat_op add = bill(a->subject, (void *)a->result);
    if (!replicated || !rng_chance(random, 2))
        return add;
    a->waits_ms = DURABLE_WAIT_MS;
    return pat_durable(add, &(pat_durability){.replicas = 1, .wait_ms = DURABLE_WAIT_MS});
}

static void note_answer(int64_t event, const pat_counter_receipt *receipt) {
    const int64_t earlier = atomic_exchange(&answers[event], receipt->value);
    if (earlier != 0 && earlier != receipt->value)
        answers_differed = true;
}

static void settle(attempt *a, pat_status status) {
    if (status == PAT_OK)
        note_answer(a->subject, (void *)a->result);
}

/* A count and its receipt are lost together or not at all, so one more repeat of every event gives
 * the exact sums even after a fault that lost data. */
static void audit(const campaign *c) {
    pat_client *const client = audit_client(c);
    const int64_t events = issued < EVENTS ? issued : EVENTS;
    int64_t sums[SUBJECTS] = {0};
    for (int64_t first = 0; first < events; first += BURST) {
        const int64_t count = events - first < BURST ? events - first : BURST;
        pat_counter_receipt receipts[BURST];
        pat_op ops[BURST];
        for (int64_t i = 0; i < count; i++)
            ops[i] = bill(first + i, &receipts[i]);
        RUN_ALL_OK(client, ops, (size_t)count);
        for (int64_t i = 0; i < count; i++) {
            note_answer(first + i, &receipts[i]);
            sums[(first + i) % SUBJECTS] += amount_of(first + i);
        }
    }
    for (int i = 0; i < SUBJECTS; i++) {
        int64_t value;
        RUN_OK(client, counter_get(usage, pat_cstr(subjects[i]), &value));
        EXPECT_INT(value, sums[i]);
    }
    EXPECT(c->data_lost || !answers_differed);
    pat_client_free(client);
    pat_counter_free(usage);
    free(answers);
}

INVARIANT(.name = "counters", .begin = begin, .next = next, .settle = settle, .audit = audit)
