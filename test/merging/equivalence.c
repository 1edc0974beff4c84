/* Fusing and merging change nothing that a caller can see. Random operations run twice on equal
 * data, in pipelines and one by one, and must give the same statuses, results and stored data. */
#include "run.h"

#include "support/command_stats.h"

#include <inttypes.h>

#define USER "merging"

static const family *const families[] = {&limiters, &counters, &uniques, &boards,   &sessions,
                                         &locks,    &permits,  &queues,  &presence, &membership};

/* Each pattern alone, and then all together. */
enum { MIXES = COUNT_OF(families) + 1, ROUNDS = 6 };

typedef enum { UNRESTRICTED, NO_MULTI, FORBIDDEN_COMMAND, FORBIDDEN_KEYS, SERVER_FULL } restriction;

static void set_rules(const char *keys, const char *more_keys, const char *commands) {
    db_do("ACL SETUSER " USER " reset on >secret &* +@all %s %s %s", keys, more_keys, commands);
}

static void setup(void) {
    snapshot_connect(db_deployment());
    for (size_t i = 0; i < COUNT_OF(families); i++)
        families[i]->open();
}

static void teardown(void) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        families[i]->close();
    db_do("ACL DELUSER " USER);
    snapshot_disconnect();
}

DEPLOYMENT_FIXTURE(setup, teardown)

/* Gives one key junk or the wrong type. */
static void spoil_a_key(rng *random) {
    snapshot data;
    snapshot_take(&data);
    const uint64_t choice = rng_next(random);
    const char *const write = rng_chance(random, 50) ? "SET" : "RPUSH";
    if (data.count > 0) {
        const saved_key *const key = &data.keys[choice % data.count];
        const redisReply *const name = key->name;
        reply_discard(redisCommand(key->primary, "DEL %b", name->str, name->len));
        reply_discard(redisCommand(key->primary, "%s %b junk", write, name->str, name->len));
    }
    snapshot_free(&data);
}

static void make_data(const scenario *self, rng *random, snapshot *out) {
    db_do("FLUSHDB");
    for (size_t i = 0; i < self->family_count; i++)
        if (self->families[i]->fill)
            self->families[i]->fill();
    run_some(self, random, (size_t)rng_between(random, 0, 20) * self->family_count);
    for (int64_t spoiled = rng_between(random, 0, 3); self->damages && spoiled > 0; spoiled--)
        spoil_a_key(random);
    snapshot_take(out);
}

/* One that the pipelines use, so perhaps one that only a merged call needs. */
static const char *choose_command(const scenario *self, rng *random) {
    command_list used;
    const char *chosen;
    db_do("CONFIG RESETSTAT");
    free(run_scenario(self, true));
    list_commands_used(&used);
    do
        chosen = used.names[rng_next(random) % used.count];
    while (strncmp(chosen, "script", 6) == 0);
    return text("-%s", chosen);
}

/* Returns the ACL rule, for messages. */
static const char *restrict_user(const scenario *self, restriction how, rng *random) {
    set_rules("on", "~*", "on");
    if (how == FORBIDDEN_KEYS) {
        set_rules("~*[^Z}]", "~*[^Z]}", "on");
        return "no keys of Z";
    }
    const char *const rule = how == NO_MULTI            ? "-multi"
                             : how == FORBIDDEN_COMMAND ? choose_command(self, random)
                                                        : "+@all";
    set_rules("on", "~*", rule);
    return rule;
}

static bool is_same(const observation *a, const observation *b, int64_t slack_ms) {
    bool same = a->status == b->status && strcmp(a->seen.text, b->seen.text) == 0 &&
                a->seen.time_count == b->seen.time_count;
    for (size_t i = 0; same && i < a->seen.time_count; i++)
        same = imaxabs(a->seen.times_ms[i] - b->seen.times_ms[i]) <= slack_ms;
    return same;
}

static void print(const char *label, size_t index, const observation *it) {
    (void)fprintf(stderr, "%-10s %3zu %s: %s %s", label, index, it->what,
                  pat_status_name(it->status), it->seen.text);
    for (size_t i = 0; i < it->seen.time_count; i++)
        (void)fprintf(stderr, " [%" PRId64 " ms]", it->seen.times_ms[i]);
    (void)fputc('\n', stderr);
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

static void compare_runs(int mix, restriction how) {
    const bool all = mix == COUNT_OF(families);
    rng random = rng_new((uint64_t)how * MIXES + (uint64_t)mix);
    uint64_t fused = 0;
    size_t succeeded = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t began_ms = now_ms();
        scenario self = {.families = all ? families : &families[mix],
                         .family_count = all ? COUNT_OF(families) : 1,
                         .random = {rng_next(&random)},
                         .user = USER,
                         .server_full = how == SERVER_FULL,
                         .damages = round % 2 == 1};
        snapshot data;
        make_data(&self, &random, &data);
        self.data = &data;
        const char *const rule = restrict_user(&self, how, &random);
        transcript *const alone = run_scenario(&self, false);
        transcript *const merged = run_scenario(&self, true);
        /* Some keys expire up to a second late. */
        expect_same(alone, merged, now_ms() - began_ms + SECOND_MS,
                    text("%s, round %d, with %s", all ? "all" : families[mix]->name, round, rule));
        for (size_t i = 0; i < OPERATIONS; i++)
            succeeded += alone->items[i].status == PAT_OK;
        EXPECT_INT(alone->fused, 0);
        fused += merged->fused;
        free(alone);
        free(merged);
        snapshot_free(&data);
    }
    EXPECT(succeeded > (how == SERVER_FULL ? 0 : ROUNDS * OPERATIONS / 10));
    EXPECT(fused > 0 || how != UNRESTRICTED);
}

TEST(a_pipeline_equals_its_calls_one_by_one, .rows = MIXES) {
    compare_runs(row, UNRESTRICTED);
}

TEST(also_for_a_user_without_multi, .rows = MIXES) {
    compare_runs(row, NO_MULTI);
}

TEST(also_when_a_command_is_forbidden, .rows = MIXES) {
    compare_runs(row, FORBIDDEN_COMMAND);
}

TEST(also_when_some_keys_are_forbidden, .rows = MIXES) {
    compare_runs(row, FORBIDDEN_KEYS);
}

TEST(also_when_the_server_is_full, .rows = MIXES) {
    compare_runs(row, SERVER_FULL);
}
