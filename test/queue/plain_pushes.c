/* A push without an id goes to push_plain.lua, which must store what push.lua would. */
#include "rig.h"

#include <strings.h>

static server *redis;

static void setup(void) {
    redis = server_start(NULL);
    rig_setup();
    client = MUST_MAKE(pat_client_new, &(pat_client_options){.url = redis->url});
}

static void teardown(void) {
    rig_teardown();
    pat_client_free(client);
    server_free(redis);
}

FIXTURE(setup, teardown)

/* Lists every job as it is stored, with ranks in place of times, and without its push token. It
 * fails if a job's record and its member in a sorted set disagree. */
static const char describe[] =
    "local function key(role) return 'mail:queue{mail}:' .. role end\n"
    "local lines = { redis.call('HGET', key('state'), 'guard') or 'no guard' }\n"
    "for role, id_at in pairs({ ready = 8, waiting = 24 }) do\n"
    "    for rank, member in ipairs(redis.call('ZRANGE', key(role), 0, -1)) do\n"
    "        local id = member:sub(id_at)\n"
    "        local record = redis.call('HGET', key('records'), id)\n"
    "        local stamp = role == 'ready' and record:sub(38, 44) or record:sub(64)\n"
    "        assert(stamp == member:sub(id_at - 7, id_at - 1))\n"
    "        assert(role == 'ready' or record:sub(31, 37) == record:sub(38, 44))\n"
    "        lines[#lines + 1] = table.concat({ role, rank, id, #record,\n"
    "            redis.call('ZSCORE', key(role), member),\n"
    "            redis.call('HGET', key('payloads'), id),\n"
    "            redis.call('HGET', key('heads'), record:sub(47, 62)) or 'no head',\n"
    "            redis.sha1hex(record:sub(1, 22) .. record:sub(45, 63)) }, ' ')\n"
    "    end\n"
    "end\n"
    "return table.concat(lines, '\\n')";

static const char *stored(void) {
    return server_text(redis, "EVAL %s 0", describe);
}

TEST(it_stores_what_a_push_with_that_id_would, .rows = 3) {
    enum { JOBS = 600, MOST_AT_ONCE = 70 };
    static const int chance_of_key[] = {0, 50, 100};
    static pat_push_options options[JOBS];
    static pat_str payloads[JOBS];
    static pat_pushed pushed[JOBS];
    rng r = rng_new((uint64_t)row);
    for (size_t done = 0, count; done < JOBS; done += count) {
        const bool has_keys = rng_chance(&r, chance_of_key[row]);
        pat_op ops[MOST_AT_ONCE];
        count = (size_t)rng_between(&r, 1, rng_chance(&r, 50) ? 2 : MOST_AT_ONCE);
        count = count < JOBS - done ? count : JOBS - done;
        for (size_t i = done; i < done + count; i++) {
            payloads[i] = pat_cstr(text("%d", (int)rng_between(&r, 0, 200)));
            if (has_keys)
                options[i].order_key = pat_cstr(text("key %d", (int)rng_between(&r, 0, 99)));
            ops[i - done] = pat_queue_push(queue, payloads[i], &options[i], &pushed[i]);
        }
        RUN_ALL_OK(client, ops, count);
    }
    EXPECT_INT(counts().ready, JOBS);
    const char *const by_the_special_case = stored();

    RUN_OK(client, pat_queue_clear(queue));
    for (size_t i = 0; i < JOBS; i++) {
        EXPECT(pushed[i].added);
        options[i].id = pat_cstr(pushed[i].id);
        RUN_OK(client, pat_queue_push(queue, payloads[i], &options[i], NULL));
    }
    EXPECT_STR(pat_cstr(by_the_special_case), pat_cstr(stored()));
}

/* Sends the latest script call in the slow log again, as a proxy that retries might. */
static void repeat_last_call(void) {
    enum { WORDS_AT = 3, MOST_WORDS = 32 };
    redisReply *const log = server_command(redis, "SLOWLOG GET 100");
    size_t at = 0;
    while (strcasecmp(log->element[at]->element[WORDS_AT]->element[0]->str, "EVALSHA") != 0)
        EXPECT(++at < log->elements);
    const redisReply *const call = log->element[at]->element[WORDS_AT];
    const char *words[MOST_WORDS];
    size_t sizes[MOST_WORDS];
    for (size_t i = 0; i < call->elements; i++) {
        words[i] = call->element[i]->str;
        sizes[i] = call->element[i]->len;
    }
    redisContext *const context = server_connect(redis);
    EXPECT_INT(reply_to_integer(redisCommandArgv(context, (int)call->elements, words, sizes)), 1);
    redisFree(context);
    freeReplyObject(log);
}

TEST(a_repeated_call_adds_no_job_that_is_still_there, .rows = 2) {
    const pat_push_options x = {.order_key = row ? S("x") : S("")};
    const pat_push_options y = {.order_key = row ? S("y") : S("")};
    pat_pushed last;
    pat_op ops[] = {pat_queue_push(queue, S("x1"), &x, NULL),
                    pat_queue_push(queue, S("x2"), &x, NULL),
                    pat_queue_push(queue, S("y1"), &y, &last)};
    server_do(redis, "CONFIG SET slowlog-log-slower-than 0");
    RUN_ALL_OK(client, ops, COUNT_OF(ops));
    server_do(redis, "CONFIG SET slowlog-log-slower-than -1");
    const char *const before = stored();
    repeat_last_call();
    EXPECT_STR(pat_cstr(stored()), pat_cstr(before));

    EXPECT(ASK(pat_queue_cancel(queue, pat_cstr(last.id), &answer)));
    repeat_last_call();
    EXPECT_STR(reserve(9, 0), row ? S("x1 y1") : S("x1 x2 y1"));
    EXPECT_COUNTS(.ready = row, .behind = row, .leased = 3 - row);
}
