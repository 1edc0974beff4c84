/* A limiter charges what it confirmed, and nothing that it said it had not. Its checks fuse, and
 * several subjects share each slot, so that a migration splits their calls. */
#include "campaign.h"

enum { SLOTS = 6, SUBJECTS = 4 * SLOTS, DURABLE_WAIT_MS = 100 };

static pat_ratelimit *limiter;
static const char *subjects[SUBJECTS];
static account accounts[SUBJECTS];
static bool replicated;

static void begin(const campaign *c) {
    const pat_ratelimit_options endless = {.name = "quota",
                                           .algorithm = PAT_FIXED_WINDOW,
                                           .limit = INT64_C(1) << 40,
                                           .window_ms = PAT_MAX_DURATION_MS};
    limiter = MUST_MAKE(pat_ratelimit_new, &endless);
    replicated = c->servers->server_count > 1;
    memset(accounts, 0, sizeof accounts);
    for (int i = 0; i < SUBJECTS; i++) /* A hash tag ends at the first brace. */
        subjects[i] = text("%d}%d", i % SLOTS, i);
}

static pat_op next(attempt *a, rng *random) {
    a->subject = rng_between(random, 0, SUBJECTS - 1);
    a->amount = rng_between(random, 1, 3);
    const pat_op check =
        ratelimit_check(limiter, pat_cstr(subjects[a->subject]), a->amount, (void *)a->result);
    if (!replicated || !rng_chance(random, 2))
        return check;
    a->waits_ms = DURABLE_WAIT_MS;
    return pat_durable(check, &(pat_durability){.replicas = 1, .wait_ms = DURABLE_WAIT_MS});
}

static void settle(attempt *a, pat_status status) {
    const pat_verdict *verdict = (void *)a->result;
    EXPECT_INT(verdict->allowed, status == PAT_OK);
    account_add(&accounts[a->subject], a->amount, status);
}

static void audit(const campaign *c) {
    for (size_t i = 0; i < SUBJECTS; i++) {
        const char *key = text("quota:fw%lld{:%s}", (long long)PAT_MAX_DURATION_MS, subjects[i]);
        const server *owner = deployment_owner(c->servers, pat_cstr(key));
        account_audit(&accounts[i], server_integer(owner, "GET %s", key), c, "subject", i);
    }
    pat_ratelimit_free(limiter);
}

INVARIANT(.name = "rate limits", .begin = begin, .next = next, .settle = settle, .audit = audit)
