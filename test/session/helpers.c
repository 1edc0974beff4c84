#include "helpers.h"

#include "core/run.h"
#include "engine/pipeline/call.h"

pat_sessions *store;
pat_session login, seen;
pat_session_roster roster;

void use(pat_sessions_options options) {
    pat_sessions_free(store);
    options.name = options.name ? options.name : "login";
    store = MUST_MAKE(pat_sessions_new, &options);
}

void suite_setup(void) {
    store = NULL;
    use((pat_sessions_options){0});
}

void suite_teardown(void) {
    pat_session_clear(&login);
    pat_session_clear(&seen);
    pat_session_roster_clear(&roster);
    pat_sessions_free(store);
}

pat_str lasting(pat_str result) {
    return pat_cstr(text("%s", result.ptr ? result.ptr : ""));
}

pat_str log_in(pat_str user) {
    pat_session_clear(&login);
    RUN_OK(db, session_create(store, user, NULL, 0, &login));
    return lasting(login.id);
}

pat_str log_in_from(pat_str id, pat_str user) {
    pat_session_clear(&login);
    RUN_OK(db, session_login(store, id, user, NULL, 0, &login));
    return lasting(login.id);
}

bool touch(pat_str id) {
    pat_session_clear(&seen);
    RUN_OK(db, session_touch(store, id, &seen));
    return seen.found;
}

bool peek(pat_str id) {
    pat_session_clear(&seen);
    RUN_OK(db, session_peek(store, id, &seen));
    return seen.found;
}

pat_str rotate(pat_str id) {
    pat_session_clear(&seen);
    RUN_OK(db, session_rotate(store, id, &seen));
    return lasting(seen.id);
}

bool set(pat_str id, pat_str name, pat_str value) {
    bool found;
    RUN_OK(db, session_set(store, id, FIELDS({name, value}), &found));
    return found;
}

bool destroy(pat_str id) {
    bool found;
    RUN_OK(db, session_destroy(store, id, &found));
    return found;
}

pat_str field_of(pat_str id, const char *name) {
    EXPECT(peek(id));
    return pat_session_field(&seen, name);
}

size_t list(pat_str user) {
    pat_session_roster_clear(&roster);
    RUN_OK(db, session_list(store, user, &roster));
    return roster.count;
}

int64_t destroy_user(pat_str user, pat_str keep_id) {
    int64_t destroyed;
    RUN_OK(db, session_destroy_user(store, user, keep_id, &destroyed));
    return destroyed;
}

pat_str session_key(void) {
    return db_only_key("login:session{");
}

pat_str index_key(void) {
    return db_only_key("login:sessions-of{");
}

void on_key(const char *format, pat_str key) {
    server_do(db_owner(key), format, key.ptr, key.len);
}

void let_pass(int64_t ms) {
    static const char script[] =
        "local created, rest = string.match(redis.call('HGET', KEYS[1], 't'), '^t(%d+)(.*)') "
        "redis.call('HSET', KEYS[1], 't', string.format('t%016d%s', created - ARGV[1] * 1000, "
        "rest)) "
        "redis.call('PEXPIRE', KEYS[1], string.format('%d', redis.call('PTTL', KEYS[1]) - "
        "ARGV[1]))";
    const pat_str key = session_key();
    server_do(db_owner(key), "EVAL %s 1 %b %lld", script, key.ptr, key.len, (long long)ms);
}

void expect_every_key_to_expire(void) {
    const key_list stored = db_keys("");
    for (size_t i = 0; i < stored.count; i++)
        EXPECT(db_ttl_ms(stored.keys[i]) != -1);
}

/* Sends the command, as it was built, to the owner of its key. */
static redisReply *perform(pat__command *command) {
    redisContext *context = server_connect(db_owner(pat__command_key(command)));
    pat__server_call call = pat__call_plan(&command, 1, NULL);
    pat__buffer bytes = {0};
    void *reply;
    EXPECT(pat__call_write(&call, &command, NULL, true, &bytes));
    EXPECT(redisAppendFormattedCommand(context, bytes.data, bytes.len) == REDIS_OK);
    EXPECT(redisGetReply(context, &reply) == REDIS_OK);
    pat__buffer_free(&bytes);
    redisFree(context);
    return reply;
}

bool step(pat_op op) {
    pat__op *const state = pat__op_of(op);
    if (state->command_count == 0 || state->status != PAT_OK)
        return false;
    state->started_ms = now_ms();
    for (size_t i = 0; i < state->command_count; i++)
        pat__call_answer_alone(&state->commands[i], perform(&state->commands[i]));
    pat__op_advance(state);
    return state->command_count > 0;
}

void finish(pat_op op) {
    pat_error err;
    while (step(op))
        continue;
    pat__op_finish(pat__op_of(op), &err);
    pat__op_free(pat__op_of(op));
    EXPECT_OUTCOME(err, PAT_OK);
}

static bool take_steps(int steps, pat_op op) {
    bool has_more = true;
    while (steps-- > 0 && has_more)
        has_more = step(op);
    return has_more;
}

bool crash_after(int steps, pat_op op) {
    const bool has_more = take_steps(steps, op);
    pat_discard(op);
    return has_more;
}

bool interrupt_after(int steps, pat_op first, pat_op second) {
    const bool has_more = take_steps(steps, first);
    finish(second);
    finish(first);
    return has_more;
}
