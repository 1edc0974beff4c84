/* Fusing and merging change nothing that a caller can see. Random operations run twice on equal
 * data, in pipelines and one by one, and must give the same statuses, results and stored data. */
#include "run.h"

#include "support/command_stats.h"

#include <inttypes.h>

static const family *const families[] = {&limiters, &counters,   &uniques, &boards,
                                         &sessions, &locks,      &permits, &queues,
                                         &presence, &membership, &lists,   &streams};

/* Each pattern alone, and then all together. */
enum { MIXES = COUNT_OF(families) + 1, ROUNDS = 4 };

/* What a test has run so far, to show that it proved something. */
static size_t operations_run, operations_succeeded;
static uint64_t operations_fused;

/* Lets the user run every command, and then applies these space-separated ACL rules. */
static void set_acl(const char *rules) {
    db_do(text("ACL SETUSER " MERGING_USER " reset on >" MERGING_PASSWORD " &* +@all %s", rules),
          NULL);
}

static void setup(void) {
    snapshot_connect(db_deployment());
    set_acl("~*");
    for (size_t i = 0; i < COUNT_OF(families); i++)
        families[i]->open();
}

static void teardown(void) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        families[i]->close();
    db_do("ACL DELUSER " MERGING_USER);
    snapshot_disconnect();
}

DEPLOYMENT_FIXTURE(setup, teardown)

/* What follows the parenthesis is the server's text, with the place in the script. */
static bool is_same_outcome(const pat_error *a, const pat_error *b) {
    const size_t length = strcspn(a->message, "(");
    return a->status == b->status && strcspn(b->message, "(") == length &&
           strncmp(a->message, b->message, length) == 0;
}

static bool is_same(const observation *a, const observation *b, int64_t slack_ms) {
    bool same = is_same_outcome(&a->outcome, &b->outcome) &&
                strcmp(a->seen.text, b->seen.text) == 0 && a->seen.time_count == b->seen.time_count;
    for (size_t i = 0; same && i < a->seen.time_count; i++)
        same = imaxabs(a->seen.times_ms[i] - b->seen.times_ms[i]) <= slack_ms;
    return same;
}

static void print(const char *label, size_t index, const observation *it) {
    (void)fprintf(stderr, "%-10s %3zu %s: %s %s", label, index, it->what,
                  pat_status_name(it->outcome.status), it->seen.text);
    for (size_t i = 0; i < it->seen.time_count; i++)
        (void)fprintf(stderr, " [%" PRId64 " ms]", it->seen.times_ms[i]);
    (void)fprintf(stderr, " %s\n", it->outcome.message);
}

static void expect_same(const transcript *alone, const transcript *merged, int64_t slack_ms,
                        const char *context) {
    for (size_t i = 0; i < alone->count && i < merged->count; i++) {
        if (is_same(&alone->items[i], &merged->items[i], slack_ms))
            continue;
        for (size_t j = i > 5 ? i - 5 : 0; j < i; j++)
            print("both", j, &alone->items[j]);
        print("one by one", i, &alone->items[i]);
        print("pipelined", i, &merged->items[i]);
        fatal("%s: the runs differ at %zu, %s", context, i, alone->items[i].what);
    }
    EXPECT_INT(merged->count, alone->count);
}

/* Odd rounds damage keys, and the later half have long runs of one call. */
static void begin_round(scenario *out, int mix, int round, rng *random) {
    const bool all = mix == COUNT_OF(families);
    *out = (scenario){.name = text("%s, round %d", all ? "all" : families[mix]->name, round),
                      .families = all ? families : &families[mix],
                      .family_count = all ? COUNT_OF(families) : 1,
                      .damages = round % 2 == 1,
                      .bursts = round >= ROUNDS / 2};
    prepare_scenario(out, random);
}

/* How far the times of two runs may differ. Some keys expire up to a second late. */
static int64_t slack_for(const scenario *self, int64_t apart_ms) {
    for (size_t i = 0; i < self->family_count; i++)
        if (self->families[i] == &limiters)
            return BUCKET_DRIFT * apart_ms + SECOND_MS;
    return apart_ms + SECOND_MS;
}

static void compare_runs(const scenario *self, run_mode reference, const char *condition) {
    const int64_t began_ms = now_ms();
    transcript *const alone = run_scenario(self, reference);
    transcript *const merged = run_scenario(self, PIPELINED);
    expect_same(alone, merged, slack_for(self, now_ms() - began_ms + 1),
                text("%s, %s", self->name, condition));
    for (size_t i = 0; i < OPERATIONS; i++)
        operations_succeeded += alone->items[i].outcome.status == PAT_OK;
    operations_run += OPERATIONS;
    operations_fused += merged->fused;
    EXPECT_INT(alone->fused, 0);
    free(alone);
    free(merged);
}

static rng rng_for(int mix, const char *condition) {
    uint64_t stream = (uint64_t)mix;
    while (*condition)
        stream = stream * 31 + (unsigned char)*condition++;
    return rng_new(stream);
}

static void compare_rounds(int mix, run_mode reference, bool server_full, const char *condition) {
    static scenario self;
    rng random = rng_for(mix, condition);
    for (int round = 0; round < ROUNDS; round++) {
        begin_round(&self, mix, round, &random);
        self.server_full = server_full;
        compare_runs(&self, reference, condition);
        snapshot_free(&self.data);
    }
    EXPECT(operations_succeeded > (server_full ? 0 : operations_run / 10));
}

TEST(a_pipeline_equals_its_calls_one_by_one, .rows = MIXES) {
    compare_rounds(row, ONE_BY_ONE, false, "unrestricted");
    EXPECT(operations_fused > 0);
}

/* That runner sends each command as it was built, so this also checks the forms of lone calls. */
TEST(a_pipeline_equals_its_calls_on_a_hiredis_context, .rows = MIXES) {
    SKIP_UNLESS(snapshot_primary(1) == NULL);
    compare_rounds(row, ON_A_CONTEXT, false, "against a context");
}

TEST(also_for_a_user_without_multi, .rows = MIXES) {
    set_acl("~* -multi");
    compare_rounds(row, ONE_BY_ONE, false, "without MULTI");
}

/* The server refuses a fused call whole for one forbidden key. Its items are then sent again one by
 * one, after calls that were already on their way, so only the refusals are sure to be the same. */
TEST(a_forbidden_key_fails_only_its_own_calls, .rows = MIXES) {
    static scenario self;
    rng random = rng_for(row, "without the keys of Z");
    size_t refusals = 0;
    set_acl("~*[^Z}] ~*[^Z]}");
    for (int round = 0; round < ROUNDS; round++) {
        begin_round(&self, row, round, &random);
        transcript *const alone = run_scenario(&self, ONE_BY_ONE);
        transcript *const merged = run_scenario(&self, PIPELINED);
        for (size_t i = 0; i < OPERATIONS; i++) {
            const pat_error *const a = &alone->items[i].outcome, *b = &merged->items[i].outcome;
            refusals += a->status == PAT_EAUTH;
            if ((a->status == PAT_EAUTH || b->status == PAT_EAUTH) && !is_same_outcome(a, b))
                fatal("%s: %s gave \"%s\" alone and \"%s\" in a pipeline", self.name,
                      alone->items[i].what, a->message, b->message);
        }
        free(alone);
        free(merged);
        snapshot_free(&self.data);
    }
    /* The keys of sessions and queues do not end in a subject. */
    EXPECT(refusals > 0 || self.families[0] == &sessions || self.families[0] == &queues);
}

TEST(also_when_the_server_is_full, .rows = MIXES) {
    compare_rounds(row, ONE_BY_ONE, true, "on a full server");
}

/* The commands of both runs, since each may use some that the other does not. */
static void list_commands(const scenario *self, command_list *out) {
    set_acl("~*");
    db_do("CONFIG RESETSTAT");
    free(run_operations(self, ONE_BY_ONE));
    free(run_operations(self, PIPELINED));
    list_commands_used(out);
}

/* A heartbeat needs PEXPIRE once its room's expiry is half a second behind. That moment must not
 * come between two runs. */
static void age_rooms(snapshot *rooms) {
    for (size_t i = 0; i < rooms->count; i++)
        rooms->keys[i].expires_ms -= SECOND_MS;
}

/* The commands that run scripts are left out: hardly a call works without them. */
TEST(also_when_any_one_command_is_forbidden, .rows = COUNT_OF(families)) {
    static scenario self;
    rng random = rng_new((uint64_t)row);
    command_list used;
    needs_equal_commands = true;
    begin_round(&self, row, 0, &random);
    if (self.families[0] == &presence)
        age_rooms(&self.data);
    list_commands(&self, &used);
    for (size_t i = 0; i < used.count; i++) {
        if (strncmp(used.names[i], "script", 6) == 0 || strncmp(used.names[i], "eval", 4) == 0)
            continue;
        set_acl(text("~* -%s", used.names[i]));
        /* New handles, since a limiter remembers for a second the time that it was last told. */
        self.families[0]->close();
        self.families[0]->open();
        compare_runs(&self, ONE_BY_ONE, text("without %s", used.names[i]));
    }
    snapshot_free(&self.data);
    EXPECT(operations_succeeded > operations_run / 10 && operations_succeeded < operations_run);
}
