/* No write runs twice, and no reply reaches the wrong caller. Writes are spread over so many
 * counters that the doubt about one cannot hide the repetition of another. */
#include "campaign.h"

enum { PAGES = 16, LINES = 2048 };

static pat_script *enter;
static const char *pages[PAGES];
static account (*accounts)[LINES];

static void begin(const campaign *c) {
    (void)c;
    enter = MUST_MAKE(pat_script_new, PAT_WRITES,
                      S("redis.call('HINCRBY', KEYS[1], ARGV[1], 1) return ARGV[1]"));
    accounts = allocate(PAGES * sizeof *accounts);
    for (int i = 0; i < PAGES; i++)
        pages[i] = text("ledger:%d", i);
}

static pat_op next(attempt *a, rng *random) {
    char line[24];
    a->subject = rng_between(random, 0, PAGES * LINES - 1);
    (void)snprintf(line, sizeof line, "%d", (int)a->subject);
    const pat_str key = pat_cstr(pages[a->subject / LINES]), arg = pat_cstr(line);
    return pat_script_call(enter, &key, 1, &arg, 1, (void *)a->result);
}

static void settle(attempt *a, pat_status status) {
    redisReply *const *reply = (void *)a->result;
    if (status == PAT_OK)
        EXPECT_INT(reply_to_integer(*reply), a->subject);
    account_add(&accounts[a->subject / LINES][a->subject % LINES], 1, status);
}

static void audit_page(const campaign *c, size_t page) {
    int64_t applied[LINES] = {0};
    const server *owner = deployment_owner(c->servers, pat_cstr(pages[page]));
    redisReply *entries = server_command(owner, "HGETALL %s", pages[page]);
    for (size_t i = 0; i + 1 < entries->elements; i += 2)
        applied[strtoul(entries->element[i]->str, NULL, 10) % LINES] =
            strtoll(entries->element[i + 1]->str, NULL, 10);
    reply_discard(entries);
    for (size_t line = 0; line < LINES; line++)
        account_audit(&accounts[page][line], applied[line], c, pages[page], line);
}

static void audit(const campaign *c) {
    for (size_t page = 0; page < PAGES; page++)
        audit_page(c, page);
    free(accounts);
    pat_script_free(enter);
}

INVARIANT(.name = "ledger", .begin = begin, .next = next, .settle = settle, .audit = audit)
