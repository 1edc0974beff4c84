/* The caller's own commands and scripts, as operations. */
#include "rig.h"

FIXTURE(rig_setup, rig_teardown)

static pat_error call_script(pat_effect effect, const char *source, pat_status status) {
    pat_script *script = MUST_MAKE(pat_script_new, effect, pat_cstr(source));
    pat_op op = pat_script_call(script, &S("bumps"), 1, NULL, 0, NULL);
    pat_script_free(script);
    return RUN_FAILS(client, op, status);
}

TEST(a_command_carries_any_bytes_and_yields_any_reply) {
    const pat_str item = S("a\0b\r\n$1\r\n%s");
    RUN_OK(client, pat_command(PAT_WRITES, (pat_str[]){S("RPUSH"), S("list"), item, {0}}, 4, NULL));
    redisReply *reply;
    RUN_OK(client, command(PAT_READS, "LRANGE list 0 -1", &reply));
    EXPECT_INT(reply->elements, 2);
    EXPECT_STR(((pat_str){reply->element[0]->str, reply->element[0]->len}), item);
    EXPECT_INT(reply->element[1]->len, 0);
    freeReplyObject(reply);
    RUN_OK(client, command(PAT_READS, "GET absent", &reply));
    EXPECT_INT(reply->type, REDIS_REPLY_NIL);
    freeReplyObject(reply);
}

TEST(an_error_reply_fails_in_the_servers_words) {
    redisReply *reply;
    RUN_OK(client, bump());
    EXPECT_MENTIONS(RUN_FAILS(client, command(PAT_WRITES, "INCR", &reply), PAT_ESERVER),
                    "wrong number of arguments");
    EXPECT(!reply);
    RUN_FAILS(client, command(PAT_WRITES, "LPUSH bumps item", NULL), PAT_EDATA);
}

TEST(commands_that_would_change_the_connection_are_refused) {
    static const char *const commands[] = {
        "SELECT 1",     "select 1",         "MULTI",
        "WATCH key",    "SUBSCRIBE news",   "PSUBSCRIBE *",
        "SSUBSCRIBE a", "UNSUBSCRIBE a b",  "MONITOR",
        "HELLO 3",      "AUTH x",           "RESET",
        "QUIT",         "CLIENT REPLY OFF", "client reply skip",
        "SYNC",         "PSYNC ? -1",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        RUN_FAILS(client, command(PAT_WRITES, commands[i], NULL), PAT_EINVAL);
    EXPECT_INT(proxy_count(wire).bytes, 0);
}

TEST(bad_arguments_are_refused) {
    RUN_FAILS(client, pat_command(PAT_READS, NULL, 1, NULL), PAT_EINVAL);
    RUN_FAILS(client, pat_command(PAT_READS, &S("PING"), 0, NULL), PAT_EINVAL);
    RUN_FAILS(client, pat_command((pat_effect)7, &S("PING"), 1, NULL), PAT_EINVAL);
    const pat_str missing = {NULL, 3}, huge = {"", (size_t)PAT_MAX_VALUE + 1};
    RUN_FAILS(client, pat_command(PAT_READS, &missing, 1, NULL), PAT_EINVAL);
    RUN_FAILS(client, pat_command(PAT_READS, (pat_str[]){S("ECHO"), huge}, 2, NULL), PAT_EINVAL);

    MUST_REFUSE(pat_script_new, PAT_READS, missing);
    MUST_REFUSE(pat_script_new, (pat_effect)7, S("return 1"));
    pat_script *script = MUST_MAKE(pat_script_new, PAT_READS, S("return 1"));
    RUN_FAILS(client, pat_script_call(NULL, NULL, 0, NULL, 0, NULL), PAT_EINVAL);
    RUN_FAILS(client, pat_script_call(script, NULL, 1, NULL, 0, NULL), PAT_EINVAL);
    RUN_FAILS(client, pat_script_call(script, NULL, 0, &missing, 1, NULL), PAT_EINVAL);
    pat_script_free(script);
    pat_script_free(NULL);
    EXPECT_INT(proxy_count(wire).bytes, 0);
}

TEST(a_blocking_command_that_timed_out_takes_nothing_later) {
    RUN_OK(client, pat_ping());
    pat_op pop = pat_with_timeout(command(PAT_WRITES, "BLPOP jobs 0", NULL), BRIEF_MS);
    EXPECT(pat_run(client, pop, NULL) != PAT_OK);
    WAIT_UNTIL(server_info(redis, "blocked_clients") == 0);
    RUN_OK(client, command(PAT_WRITES, "RPUSH jobs one", NULL));
    EXPECT_INT(server_integer(redis, "LLEN jobs"), 1);
}

TEST(a_script_is_loaded_once_and_again_after_a_flush) {
    pat_script *script =
        MUST_MAKE(pat_script_new, PAT_WRITES, S("return redis.call('INCRBY', KEYS[1], ARGV[1])"));
    for (int i = 1; i <= 4; i++) {
        if (i == 3)
            server_do(redis, "SCRIPT FLUSH");
        redisReply *reply;
        RUN_OK(client, pat_script_call(script, &S("bumps"), 1, &S("5"), 1, &reply));
        EXPECT_INT(reply_to_integer(reply), 5 * i);
    }
    EXPECT_INT(server_calls(redis, "script|load") + server_calls(redis, "eval"), 2);
    pat_script_free(script);
}

TEST(a_script_that_does_not_compile_says_why) {
    EXPECT_MENTIONS(call_script(PAT_WRITES, "return (", PAT_ESERVER), "ompil");
    RUN_OK(client, pat_ping());
}

TEST(a_returned_error_is_a_refusal) {
    const char *source = "return redis.error_reply('SOLDOUT none left')";
    EXPECT_MENTIONS(call_script(PAT_WRITES, source, PAT_ESERVER), "none left");
}

TEST(a_raised_error_leaves_a_writing_script_in_doubt) {
    call_script(PAT_WRITES, "redis.call('INCR', KEYS[1]) error('oops')", PAT_EINDOUBT);
    call_script(PAT_WRITES, "redis.call('INCR', KEYS[1]) redis.call('LPOP', KEYS[1])",
                PAT_EINDOUBT);
    call_script(PAT_READS, "error('oops')", PAT_ESERVER);
    EXPECT_INT(bumps(), 2);
}

TEST(lua_that_raises_inside_a_plain_command_is_in_doubt_too) {
    const pat_str eval[] = {S("EVAL"), S("redis.call('INCR', 'bumps') error({err='OOM x'})"),
                            S("0")};
    RUN_FAILS(client, pat_command(PAT_WRITES, eval, COUNT_OF(eval), NULL), PAT_EINDOUBT);
    server_do(redis, "FUNCTION LOAD %s",
              "#!lua name=own\nredis.register_function('fail', function() "
              "redis.call('INCR', 'bumps') error({err='LOADING x'}) end)");
    RUN_FAILS(client, command(PAT_WRITES, "FCALL fail 0", NULL), PAT_EINDOUBT);
    EXPECT_INT(bumps(), 2);
}

TEST(a_script_that_raises_a_passing_refusal_is_not_run_again) {
    call_script(PAT_WRITES, "redis.call('INCR', KEYS[1]) error({err='LOADING x'})", PAT_EINDOUBT);
    EXPECT_INT(bumps(), 1);
}
