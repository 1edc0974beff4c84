#include "sessions.h"

#include <stdlib.h>

enum { FIELDS = 4, STRIDE = 7919, LOADS_IN_FLIGHT = 256 };

#define TEXT(literal) \
    { literal, sizeof(literal) - 1 }
static const pat_field fields[FIELDS] = {{TEXT("user_id"), TEXT("42")},
                                         {TEXT("name"), TEXT("Kavita")},
                                         {TEXT("role"), TEXT("member")},
                                         {TEXT("csrf"), TEXT("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")}};

session_case session_case_new(size_t count) {
    session_case self = {BENCH_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "bench"}),
                         count, NULL};
    self.ids = allocate(count * sizeof *self.ids);
    return self;
}

void session_case_free(session_case *sessions) {
    pat_sessions_free(sessions->store);
    free(sessions->ids);
}

/* Both sides visit sessions in another order than they were stored in, as users would. */
pat_str session_case_id(const session_case *sessions, uint64_t i) {
    return pat_cstr(sessions->ids[i * STRIDE % sessions->count]);
}

pat_str session_case_key(const session_case *sessions, uint64_t i, bench_key_buffer *buffer) {
    return bench_key(buffer, "session:", session_case_id(sessions, i));
}

static pat_op build_create(const void *arg, uint64_t i, void *session) {
    const session_case *self = arg;
    return session_create(self->store, bench_subject(i, self->count), fields, FIELDS, session);
}

static bool is_whole(const void *arg, uint64_t i, void *result) {
    (void)arg, (void)i;
    const bool whole = ((pat_session *)result)->field_count == FIELDS;
    pat_session_clear(result);
    return whole;
}

static bool note_id(const void *arg, uint64_t i, void *result) {
    const pat_str id = ((pat_session *)result)->id;
    memcpy(((const session_case *)arg)->ids[i], id.ptr, id.len + 1);
    return is_whole(arg, i, result);
}

static size_t append_store(const void *arg, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str id = pat_cstr(((const session_case *)arg)->ids[i]);
    pat_str argv[2 + 2 * FIELDS] = {pat_cstr("HSET"), bench_key(&buffer, "session:", id)};
    memcpy(argv + 2, fields, sizeof fields);
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static bool is_done(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_ARRAY ? reply->elements == (size_t)2 * FIELDS
                                            : reply->integer > 0;
}

bench_case session_loads(const session_case *sessions) {
    static const bench_commands by_hand = {{{append_store, is_done}}};
    static const bench_ops library = {sizeof(pat_session),
                                      {{.build = build_create, .check = note_id}}};
    return (bench_case){&by_hand, &library, sessions};
}

void session_case_load(const session_case *sessions) {
    const bench_case loads = session_loads(sessions);
    bench_repeat(bench_on_loop(LOADS_IN_FLIGHT, loads.library, sessions), sessions->count);
    bench_repeat(bench_pipelined(LOADS_IN_FLIGHT, loads.by_hand, sessions), sessions->count);
}

static pat_op build_touch(const void *arg, uint64_t i, void *session) {
    const session_case *self = arg;
    return session_touch(self->store, session_case_id(self, i), session);
}

static size_t append_touch(const void *arg, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str key = session_case_key(arg, i, &buffer);
    BENCH_APPEND(context, pat_cstr("HGETALL"), key);
    BENCH_APPEND(context, pat_cstr("EXPIRE"), key, pat_cstr("1800"));
    return 2;
}

bench_case session_touches(const session_case *sessions) {
    static const bench_commands by_hand = {{{append_touch, is_done}}};
    static const bench_ops library = {sizeof(pat_session),
                                      {{.build = build_touch, .check = is_whole}}};
    return (bench_case){&by_hand, &library, sessions};
}
