#include "rig.h"

server *redis;
proxy *wire;
pat_client *client;
pat_ratelimit *limiter;
uv_loop_t loop;
pat_async *async;

static fake_clock frozen;

static void drop_server(void) {
    pat_client_free(client);
    client = NULL;
    proxy_free(wire);
    wire = NULL;
    server_free(redis);
    redis = NULL;
}

void use_server(server_options options) {
    drop_server();
    redis = server_start(&options);
    wire = proxy_start(redis);
    use_url(NULL);
}

void rig_setup(void) {
    use_server((server_options){0});
    limiter = new_limiter("rig", LIMIT);
}

void rig_teardown(void) {
    pat_ratelimit_free(limiter);
    drop_server();
}

pat_client_options rig_options(pat_client_options options) {
    if (!options.url)
        options.url = proxy_url(wire);
    if (!options.timeout_ms)
        options.timeout_ms = PATIENCE_MS;
    return options;
}

void use_options(pat_client_options options) {
    pat_client_free(client);
    options = rig_options(options);
    client = MUST_MAKE(pat_client_new, &options);
}

void use_url(const char *url) {
    use_options((pat_client_options){.url = url});
}

pat_ratelimit *new_limiter(const char *name, int64_t limit) {
    pat_ratelimit_options options = {.name = name,
                                     .algorithm = PAT_FIXED_WINDOW,
                                     .limit = limit,
                                     .window_ms = HOUR_MS,
                                     .clock = fake_clock_start(&frozen, NEW_YEAR_MS)};
    return MUST_MAKE(pat_ratelimit_new, &options);
}

pat_op command(pat_effect effect, const char *words, redisReply **out) {
    pat_str argv[16];
    size_t argc = 0;
    while (*words && argc < COUNT_OF(argv)) {
        size_t len = strcspn(words, " ");
        argv[argc++] = (pat_str){words, len};
        words += len + (words[len] == ' ');
    }
    return pat_command(effect, argv, argc, out);
}

pat_op bump(void) {
    return command(PAT_WRITES, "INCR bumps", NULL);
}

int64_t bumps(void) {
    return server_integer(redis, "GET bumps");
}

pat_op spend(const char *subject, pat_verdict *out) {
    return ratelimit_check(limiter, pat_cstr(subject), 1, out);
}

int64_t spent(const char *subject) {
    pat_client_options direct = rig_options((pat_client_options){.url = redis->url});
    pat_client *auditor = MUST_MAKE(pat_client_new, &direct);
    pat_verdict verdict;
    RUN_OK(auditor, ratelimit_check(limiter, pat_cstr(subject), 0, &verdict));
    pat_client_free(auditor);
    return LIMIT - verdict.remaining;
}

void expect_echo(pat_client *who, const char *word) {
    const pat_str argv[] = {S("ECHO"), pat_cstr(word)};
    redisReply *reply;
    RUN_OK(who, pat_command(PAT_READS, argv, COUNT_OF(argv), &reply));
    EXPECT_STR(((pat_str){reply->str, reply->len}), argv[1]);
    freeReplyObject(reply);
}

pat_stats client_stats(void) {
    pat_stats stats;
    pat_client_stats(client, &stats);
    return stats;
}

void loop_setup(void) {
    rig_setup();
    EXPECT_INT(uv_loop_init(&loop), 0);
    use_async((pat_client_options){0});
}

void loop_teardown(void) {
    close_async();
    EXPECT_INT(uv_loop_close(&loop), 0);
    rig_teardown();
}

void close_async(void) {
    pat_async_close(async, NULL, NULL);
    async = NULL;
    run_loop();
}

void use_async(pat_client_options options) {
    close_async();
    options = rig_options(options);
    async = MUST_MAKE(pat_async_new, &loop, &options);
}

void record(const pat_error *outcome, void *arg) {
    receipt *done = arg;
    done->calls++;
    done->outcome = *outcome;
}

pat_ticket start(pat_op op, receipt *done) {
    pat_ticket ticket = pat_start(async, op, done ? record : NULL, done);
    EXPECT(ticket != 0);
    return ticket;
}

void run_loop(void) {
    EXPECT_INT(uv_run(&loop, UV_RUN_DEFAULT), 0);
}

void warm_async(void) {
    receipt done = {0};
    start(spend("warm", NULL), &done);
    run_loop();
    EXPECT_DONE(done, PAT_OK);
}

pat_stats async_stats(void) {
    pat_stats stats;
    pat_async_stats(async, &stats);
    return stats;
}
