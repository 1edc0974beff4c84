/* An error in one of the library's scripts names the .lua file and line. The tests run from the top
 * of the tree, and read the line that a message names. */
#include "rig.h"

#include "core/op.h"
#include "engine/scripts/faulty.lua.h"

#include <regex.h>

static void setup(void) {
    loop_setup();
    server_do(redis, "SET text words");
}

FIXTURE(setup, loop_teardown)

static pat_op call_faulty(const char *fault) {
    static const pat__op_kind kind = {.name = "faulty", .step = pat__step_count};
    pat__op *op = pat__op_new(&kind, NULL, NULL);
    pat__call(op, &faulty_lua);
    pat__item(op);
    PAT__KEY(op, S("text"));
    pat__arg_text(op, fault);
    return pat__op_ready(op);
}

/* Each runner performs count operations as one pipeline. */
typedef void runner_fn(pat_op *ops, size_t count, pat_error *errs);

static void run_blocking(pat_op *ops, size_t count, pat_error *errs) {
    EXPECT(pat_run_all(client, ops, count, errs) != PAT_OK);
}

static void run_on_loop(pat_op *ops, size_t count, pat_error *errs) {
    EXPECT(pat_start_all(async, ops, count, errs, NULL, NULL) != 0);
    run_loop();
}

static void run_on_context(pat_op *ops, size_t count, pat_error *errs) {
    redisContext *context = server_connect(redis);
    EXPECT(pat_context_run_all(context, ops, count, errs) != PAT_OK);
    redisFree(context);
}

static runner_fn *const runners[] = {run_blocking, run_on_loop, run_on_context};

static const char *read_line(const char *path, long number) {
    char line[256] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        fatal("a message names %s, which does not exist", path);
    while (number > 0 && fgets(line, sizeof line, file))
        number--;
    (void)fclose(file);
    return number == 0 ? text("%s", line) : "";
}

/* The first position in the message is a line, in a file under root, that holds words. */
static void expect_position(pat_error err, const char *root, const char *words) {
    regex_t position;
    regmatch_t found[3];
    EXPECT_HIDES(err, "user_script");
    EXPECT_INT(regcomp(&position, "([a-z_/]+\\.lua):([0-9]+)", REG_EXTENDED), 0);
    if (regexec(&position, err.message, COUNT_OF(found), found, 0) != 0)
        fatal("no position in: %s", err.message);
    regfree(&position);
    const char *path =
        text("%s/%.*s", root, found[1].rm_eo - found[1].rm_so, err.message + found[1].rm_so);
    const char *line = read_line(path, strtol(err.message + found[2].rm_so, NULL, 10));
    if (!strstr(line, words))
        fatal("\"%s\" names a line without \"%s\": %s", err.message, words, line);
}

/* A script that writes may have done so before a bug stopped it. */
static const struct {
    const char *name, *comment;
    pat_status status;
} faults[] = {
    {"lua", "fault: lua", PAT_EINDOUBT},
    {"command", "fault: command", PAT_EDATA},
    {"long", "fault: long", PAT_EINDOUBT},
    {"fragment_lua", "fault: fragment_lua", PAT_EINDOUBT},
    {"fragment_command", "fault: fragment_command", PAT_EDATA},
    {"caught", ", caught", PAT_ESERVER},
    {"inline", "fault: inline", PAT_EINDOUBT},
};

/* One call runs the lone variant, and several are fused. Their lines have different numbers. */
static void expect_each_fault_located(runner_fn *run, size_t calls) {
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        pat_op ops[3];
        pat_error errs[COUNT_OF(ops)];
        for (size_t k = 0; k < calls; k++)
            ops[k] = call_faulty(faults[i].name);
        run(ops, calls, errs);
        for (size_t k = 0; k < calls; k++) {
            EXPECT_OUTCOME(errs[k], faults[i].status);
            expect_position(errs[k], "test/engine", faults[i].comment);
        }
    }
}

TEST(an_error_names_its_file_and_line, .rows = COUNT_OF(runners)) {
    expect_each_fault_located(runners[row], 1);
}

TEST(so_does_an_error_in_a_fused_call, .rows = COUNT_OF(runners)) {
    expect_each_fault_located(runners[row], 3);
}

TEST(a_patterns_script_is_located_under_lib) {
    const pat_ratelimit_options options = {
        .name = "bucket", .algorithm = PAT_TOKEN_BUCKET, .limit = 5, .window_ms = 1000};
    pat_ratelimit *bucket = MUST_MAKE(pat_ratelimit_new, &options);
    server_do(redis, "ACL SETUSER default -time");
    expect_position(RUN_FAILS(client, ratelimit_check(bucket, S("ann"), 1, NULL), PAT_EAUTH), "lib",
                    "'TIME'");
    pat_ratelimit_free(bucket);
}

TEST(a_callers_own_script_keeps_the_servers_position) {
    pat_script *script = MUST_MAKE(pat_script_new, PAT_READS, S("local a = 1\nerror('mine')"));
    const pat_error err =
        RUN_FAILS(client, pat_script_call(script, NULL, 0, NULL, 0, NULL), PAT_ESERVER);
    EXPECT_MENTIONS(err, "user_script:2");
    pat_script_free(script);
}
