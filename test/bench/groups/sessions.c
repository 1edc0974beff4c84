/* Touching sessions of four fields, against HGETALL and EXPIRE. */
#include "bench/bench.h"

#include <stdlib.h>

enum { SESSIONS = 10000, FIELDS = 4, IN_FLIGHT = 256, STRIDE = 7919 };

#define TEXT(literal) \
    { literal, sizeof(literal) - 1 }
static const pat_field fields[FIELDS] = {{TEXT("user_id"), TEXT("42")},
                                         {TEXT("name"), TEXT("Kavita")},
                                         {TEXT("role"), TEXT("member")},
                                         {TEXT("csrf"), TEXT("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa")}};

typedef struct {
    pat_sessions *store;
    char (*ids)[64];
} population;

/* Both sides visit sessions in another order than they were stored in, as users would. */
static pat_str id_of(const population *all, uint64_t i) {
    return pat_cstr(all->ids[i * STRIDE % SESSIONS]);
}

static pat_op build_create(const void *all, uint64_t i, void *session) {
    return session_create(((const population *)all)->store, bench_subject(i, SESSIONS), fields,
                          FIELDS, session);
}

static bool is_whole(const void *all, uint64_t i, void *result) {
    (void)all, (void)i;
    const bool whole = ((pat_session *)result)->field_count == FIELDS;
    pat_session_clear(result);
    return whole;
}

static bool note_id(const void *all, uint64_t i, void *result) {
    const pat_str id = ((pat_session *)result)->id;
    memcpy(((const population *)all)->ids[i], id.ptr, id.len + 1);
    return is_whole(all, i, result);
}

static pat_op build_touch(const void *all, uint64_t i, void *session) {
    return session_touch(((const population *)all)->store, id_of(all, i), session);
}

static size_t append_store(const void *all, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str id = pat_cstr(((const population *)all)->ids[i]);
    pat_str argv[2 + 2 * FIELDS] = {pat_cstr("HSET"), bench_key(&buffer, "session:", id)};
    memcpy(argv + 2, fields, sizeof fields);
    bench_append(context, argv, COUNT_OF(argv));
    return 1;
}

static size_t append_touch(const void *all, uint64_t i, redisContext *context) {
    bench_key_buffer buffer;
    const pat_str key = bench_key(&buffer, "session:", id_of(all, i));
    bench_append(context, (const pat_str[]){pat_cstr("HGETALL"), key}, 2);
    bench_append(context, (const pat_str[]){pat_cstr("EXPIRE"), key, pat_cstr("1800")}, 3);
    return 2;
}

static bool is_done(const redisReply *reply, size_t nth) {
    (void)nth;
    return reply->type == REDIS_REPLY_ARRAY ? reply->elements == (size_t)2 * FIELDS
                                            : reply->integer > 0;
}

BENCH_GROUP(sessions) {
    static const bench_ops creates = {sizeof(pat_session), {{build_create, note_id}}};
    static const bench_ops touches = {sizeof(pat_session), {{build_touch, is_whole}}};
    static const bench_commands stores = {{{append_store, is_done}}},
                                by_hand = {{{append_touch, is_done}}};
    const population all = {BENCH_MAKE(pat_sessions_new, &(pat_sessions_options){.name = "bench"}),
                            allocate(SESSIONS * sizeof *all.ids)};
    bench_figure("server memory per session and user",
                 bench_bytes_per_item(bench_on_loop(IN_FLIGHT, &creates, &all), SESSIONS), "bytes",
                 0);

    /* Each side gets a database to itself. In a shared one, the keys that were stored last head the
     * server's hash chains, and the other side pays for walking past them. */
    server common = *bench_server();
    bench_deployment second = {bench_client_options(), (server *const[]){&common}, 1};
    second.options.url = text("%s/1", common.url);
    bench_side library = bench_on_loop(IN_FLIGHT, &touches, &all);
    library.deployment = &second;
    server_do(&common, "SWAPDB 0 1");
    bench_repeat(bench_pipelined(IN_FLIGHT, &stores, &all), SESSIONS);

    const int64_t scripts = server_calls(bench_server(), "evalsha");
    bench_compare((bench_comparison){
        .name = "touch, 256 in flight, against HGETALL and EXPIRE",
        .baseline = bench_pipelined(IN_FLIGHT, &by_hand, &all),
        .contender = library,
        .floor = 1,
    });
    const int64_t writes = server_calls(bench_server(), "evalsha") - scripts;
    bench_figure("touches that wrote",
                 100.0 * (double)writes / (double)server_calls(bench_server(), "pttl"), "%", 1);
    bench_compare_peer(
        "connect-redis",
        (bench_comparison){.name = "touch", .contender = library, .floor = 1.5, .aim = 2.5});
    pat_sessions_free(all.store);
    free(all.ids);
}
