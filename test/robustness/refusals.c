/* Every operation that writes, refused in every way: with each command, key or channel that it uses
 * forbidden by the ACL, with each key of the wrong type, and with the server out of memory.
 *
 * If it fails, the data must be exactly as it was, unless it has several steps and says that it is
 * in doubt, or has only done housekeeping. In no case may it leave a key without its expiry. */
#include "catalogue.h"

#include "support/command_stats.h"
#include "support/snapshot.h"
#include "support/test.h"

#define USER "restricted"

/* Each way of running an operation may send other commands. */
typedef enum { ALONE, TWICE_IN_A_PIPELINE, ON_A_CONTEXT, RUNNERS } runner;

typedef struct {
    const stage *scene;
    size_t variant;
    const operation *entry;
    runner way;
    const snapshot *data; /* What each run starts from. */
    size_t lasting_keys;  /* The most keys without an expiry, before and after a free run. */
} trial;

static int64_t refusals, violations;

static void on_all_primaries(const char *command) {
    for (size_t i = 0; snapshot_primary(i); i++)
        reply_discard(redisCommand(snapshot_primary(i), command, NULL));
}

/* Allows everything, and then applies rule. */
static void set_acl(const char *rule) {
    for (size_t i = 0; snapshot_primary(i); i++)
        reply_discard(redisCommand(snapshot_primary(i),
                                   "ACL SETUSER " USER " reset on >secret ~* &* +@all %s", rule));
}

/* An ACL cannot deny a key, so this allows every name that differs from it. */
static void forbid_key(const saved_key *key) {
    enum { MAX_LENGTH = 100 };
    static char rules[2 * MAX_LENGTH + 1][MAX_LENGTH + 8];
    const char *const name = key->name->str;
    const char *words[4 + COUNT_OF(rules)] = {"ACL", "SETUSER", USER, "resetkeys"};
    size_t count = 0;
    EXPECT(strlen(name) <= MAX_LENGTH);
    (void)snprintf(rules[count++], sizeof rules[0], "~%s?*", name);
    for (int at = 0; name[at]; at++) {
        (void)snprintf(rules[count++], sizeof rules[0], "~%.*s", at, name);
        (void)snprintf(rules[count++], sizeof rules[0], "~%.*s[^\\%c]*", at, name, name[at]);
    }
    for (size_t i = 0; i < count; i++)
        words[4 + i] = rules[i];
    set_acl("on");
    for (size_t i = 0; snapshot_primary(i); i++)
        reply_discard(redisCommandArgv(snapshot_primary(i), 4 + (int)count, words, NULL));
}

static void setup(void) {
    stage_connect(db_deployment());
    snapshot_connect(db_deployment());
}

static void teardown(void) {
    on_all_primaries("ACL DELUSER " USER);
    snapshot_disconnect();
    stage_disconnect();
}

DEPLOYMENT_FIXTURE(setup, teardown)
TESTS_AT_ONCE(2)

/* The connection is new, so that what an earlier one has learned hides nothing. */
static void run_as_user(runner way, pat_op *ops, size_t count, pat_error *errs) {
    if (way == ON_A_CONTEXT) {
        redisContext *const context = server_connect(db_owner(S("")));
        reply_discard(redisCommand(context, "AUTH " USER " secret"));
        (void)(pat_context_run(context, ops[0], errs) == PAT_OK);
        redisFree(context);
        return;
    }
    pat_client_options options = db_options();
    options.username = USER;
    options.password = "secret";
    pat_client *const client = MUST_MAKE(pat_client_new, &options);
    (void)(pat_run_all(client, ops, count, errs) == PAT_OK);
    pat_client_free(client);
}

/* Of a pipeline, returns the outcome that admits the most: success, then doubt. */
static pat_error run(const trial *t) {
    const size_t count = t->way == TWICE_IN_A_PIPELINE ? 2 : 1;
    pat_op ops[2];
    pat_error errs[2];
    void *outs[2];
    for (size_t i = 0; i < count; i++) {
        outs[i] = result_new(t->entry->result);
        ops[i] = t->entry->build(outs[i]);
    }
    run_as_user(t->way, ops, count, errs);
    for (size_t i = 0; i < count; i++)
        result_finish(t->entry->result, outs[i], &errs[i]);
    const pat_status last = errs[count - 1].status;
    return errs[last == PAT_OK || (last == PAT_EINDOUBT && errs[0].status != PAT_OK) ? count - 1
                                                                                     : 0];
}

/* New handles too, since a deny cache would answer without the server. */
static void reset(const trial *t) {
    snapshot_restore(t->data);
    stage_close();
    t->scene->open(t->variant);
}

static size_t count_lasting_keys(const snapshot *data) {
    size_t count = 0;
    for (size_t i = 0; i < data->count; i++)
        count += data->keys[i].expires_ms < 0;
    return count;
}

/* These may take several atomic steps, and be refused in a later one. */
static bool has_several_steps(const operation *entry) {
    static const char *const names[] = {"pat_session_create(", "pat_session_destroy(",
                                        "pat_session_login(",  "pat_session_login_for(",
                                        "pat_session_touch(",  "pat_stream_bury(",
                                        "pat_queue_repair(",   "pat_queue_repair_report("};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strncmp(entry->code, names[i], strlen(names[i])) == 0)
            return true;
    return strstr(entry->code, "(importing, ") != NULL;
}

/* Prints every violation before the test fails, since one script usually has several. */
static void run_refused(const trial *t, const char *how, const char *what, size_t spoiled_keys) {
    static const char *const ways[RUNNERS] = {"", " in a pipeline", " on a context"};
    snapshot before, after;
    trying("%s in variant %zu%s, with %s %s", t->entry->code, t->variant, ways[t->way], how, what);
    snapshot_take(&before);
    const pat_error err = run(t);
    snapshot_take(&after);
    const saved_key *const changed = snapshot_difference(&before, &after, t->entry->drafts);
    const bool failed = err.status != PAT_OK && !t->entry->keeps_house &&
                        !(err.status == PAT_EINDOUBT && has_several_steps(t->entry));
    refusals += failed;
    if (failed ? changed != NULL : count_lasting_keys(&after) > t->lasting_keys + spoiled_keys) {
        violations++;
        (void)fprintf(stderr, "%s in variant %zu%s%s, with %s %s, %s %s and said: %s %s\n",
                      t->entry->code, t->variant, ways[t->way], t->data->count ? "" : " on no data",
                      how, what, failed ? "changed" : "left",
                      failed ? changed->name->str : "a key without its expiry",
                      pat_status_name(err.status), err.message);
    }
    snapshot_free(&before);
    snapshot_free(&after);
}

static void refuse_by_rule(const trial *t, const char *rule) {
    reset(t);
    set_acl(rule);
    run_refused(t, "the ACL rule", rule, 0);
}

/* Junk is wrong for most strings too, and a list is wrong for the rest. */
static void refuse_key(const trial *t, const saved_key *key) {
    static const char *const writes[] = {"SET", "RPUSH"}, *const how[] = {"junk in", "a list in"};
    const redisReply *const name = key->name;
    reset(t);
    forbid_key(key);
    run_refused(t, "no right to", name->str, 0);
    set_acl("on");
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        reset(t);
        reply_discard(redisCommand(key->primary, "DEL %b", name->str, name->len));
        reply_discard(redisCommand(key->primary, "%s %b junk", writes[i], name->str, name->len));
        run_refused(t, how[i], name->str, 1);
    }
}

static void refuse_in_every_way(const trial *t, const command_list *commands,
                                const snapshot *written) {
    for (size_t i = 0; i < commands->count; i++)
        refuse_by_rule(t, text("-%s", commands->names[i]));
    refuse_by_rule(t, "resetchannels");
    for (size_t i = 0; i < t->data->count; i++)
        refuse_key(t, &t->data->keys[i]);
    for (size_t i = 0; i < written->count; i++)
        if (!snapshot_find(t->data, &written->keys[i]))
            refuse_key(t, &written->keys[i]);
    reset(t);
    set_acl("on");
    db_set_full(true);
    run_refused(t, "a server that is", "full", 0);
    db_set_full(false);
}

/* A free run shows whether the operation writes, and which commands and keys it uses. */
static void try_operation(trial *t) {
    command_list commands;
    snapshot before, written;
    trying("%s in variant %zu", t->entry->code, t->variant);
    reset(t);
    set_acl("on");
    snapshot_take(&before);
    on_all_primaries("CONFIG RESETSTAT");
    run(t);
    list_commands_used(&commands);
    snapshot_take(&written);
    const size_t was = count_lasting_keys(&before), is = count_lasting_keys(&written);
    t->lasting_keys = was > is ? was : is;
    if (snapshot_difference(&before, &written, false))
        refuse_in_every_way(t, &commands, &written);
    snapshot_free(&before);
    snapshot_free(&written);
}

/* Without data, an operation takes the paths that create its keys. */
static void try_with_and_without_data(trial t) {
    static const snapshot empty;
    snapshot filled;
    const runner end = strcmp(fixture_topology(), "cluster") == 0 ? ON_A_CONTEXT : RUNNERS;
    stage_refill(t.scene, t.variant); /* Each time, so that no key is old enough to expire. */
    snapshot_take(&filled);
    for (t.way = ALONE; t.way < end; t.way++) {
        t.data = &filled;
        try_operation(&t);
        t.data = &empty;
        try_operation(&t);
    }
    snapshot_free(&filled);
}

TEST(a_refused_operation_changes_nothing, .rows = STAGE_COUNT, .timeout_s = 300) {
    trial t = {.scene = stages[row]};
    for (t.variant = 0; t.variant < t.scene->variants; t.variant++)
        for (t.entry = t.scene->operations; t.entry; t.entry = t.entry->next)
            try_with_and_without_data(t);
    EXPECT(refusals > 0);
    EXPECT_INT(violations, 0);
}
