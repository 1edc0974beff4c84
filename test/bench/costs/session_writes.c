/* Writing to sessions. A write by hand takes a script, or it would bring back a session that has
 * ended. The baselines bound neither a session's size nor a user's sessions. */
#include "bench/cases/sessions.h"
#include "bench/cost.h"

static const char set_script[] = "if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end\n"
                                 "redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])\n"
                                 "return 1\n";

static const char add_script[] = "if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end\n"
                                 "return redis.call('HINCRBY', KEYS[1], ARGV[1], ARGV[2])\n";

static pat_str set_sha, add_sha;

static bool was_found(const redisReply *reply, size_t nth) {
    return bench_is_integer(reply, nth) && reply->integer > 0;
}

static size_t append_set(const void *sessions, uint64_t i, redisContext *context) {
    bench_key_buffer key;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), set_sha, pat_cstr("1"),
                 session_case_key(sessions, i, &key), pat_cstr("theme"), pat_cstr("dark"));
    return 1;
}

static pat_op build_set(const void *arg, uint64_t i, void *found) {
    const session_case *sessions = arg;
    const pat_field field = {pat_cstr("theme"), pat_cstr("dark")};
    return session_set(sessions->store, session_case_id(sessions, i), &field, 1, found);
}

static size_t append_add(const void *sessions, uint64_t i, redisContext *context) {
    bench_key_buffer key;
    BENCH_APPEND(context, pat_cstr("EVALSHA"), add_sha, pat_cstr("1"),
                 session_case_key(sessions, i, &key), pat_cstr("views"), pat_cstr("1"));
    return 1;
}

static pat_op build_add(const void *arg, uint64_t i, void *sum) {
    const session_case *sessions = arg;
    return session_add(sessions->store, session_case_id(sessions, i), pat_cstr("views"), 1, sum);
}

static bool has_sum(const void *arg, uint64_t i, void *sum) {
    (void)arg, (void)i;
    return ((const pat_session_sum *)sum)->value > 0;
}

enum { USERS = 1000000 }; /* So that each new session is its user's first. */

static size_t append_create(const void *arg, uint64_t i, redisContext *context) {
    (void)arg;
    const pat_str user = bench_subject(i, USERS);
    bench_key_buffer key_buffer, index_buffer;
    const pat_str key = bench_key(&key_buffer, "session:aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", user),
                  index = bench_key(&index_buffer, "sessions-of:", user);
    BENCH_APPEND(context, pat_cstr("MULTI"));
    BENCH_APPEND(context, pat_cstr("HSET"), key, pat_cstr("user"), user, pat_cstr("role"),
                 pat_cstr("member"));
    BENCH_APPEND(context, pat_cstr("EXPIRE"), key, pat_cstr("1800"));
    BENCH_APPEND(context, pat_cstr("SADD"), index, key);
    BENCH_APPEND(context, pat_cstr("EXPIRE"), index, pat_cstr("86400"));
    BENCH_APPEND(context, pat_cstr("EXEC"));
    return 6;
}

static pat_op build_create(const void *arg, uint64_t i, void *session) {
    const pat_field field = {pat_cstr("role"), pat_cstr("member")};
    return session_create(((const session_case *)arg)->store, bench_subject(i, USERS), &field, 1,
                          session);
}

static bool was_created(const void *arg, uint64_t i, void *session) {
    (void)arg, (void)i;
    const bool found = ((const pat_session *)session)->found;
    pat_session_clear(session);
    return found;
}

BENCH_GROUP(session_writes) {
    static const bench_commands sets_by_hand = {{{append_set, was_found}}},
                                adds_by_hand = {{{append_add, was_found}}},
                                creates_by_hand = {{{append_create, bench_is_not_nil}}};
    static const bench_ops sets = {sizeof(bool), {{.build = build_set, .check = bench_is_true}}},
                           adds = {sizeof(pat_session_sum),
                                   {{.build = build_add, .check = has_sum}}},
                           creates = {sizeof(pat_session),
                                      {{.build = build_create, .check = was_created}}};
    session_case sessions = session_case_new(BENCH_SUBJECTS);
    session_case_load(&sessions);
    set_sha = pat_cstr(bench_script(set_script));
    add_sha = pat_cstr(bench_script(add_script));
    bench_cost(
        (bench_cost_row){.name = "set",
                         .title = "Set a session's field, against EXISTS and HSET in a script",
                         .work = {&sets_by_hand, &sets, &sessions}});
    bench_cost((bench_cost_row){
        .name = "add",
        .title = "Add to a session's field, against EXISTS and HINCRBY in a script",
        .work = {&adds_by_hand, &adds, &sessions}});
    bench_cost((bench_cost_row){
        .name = "create",
        .title = "Create a session, against HSET, SADD and their expiries in MULTI",
        .work = {&creates_by_hand, &creates, &sessions},
        .reset = bench_flush});
    session_case_free(&sessions);
}
