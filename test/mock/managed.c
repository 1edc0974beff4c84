/* The mock of a managed service refuses what it should. If it let everything through, the suites
 * would pass on TOPOLOGY=managed and prove nothing. */
#include "support/test.h"

static server *redis;
static proxy *service;
static redisContext *client;

static void setup(void) {
    redis = server_start(NULL);
    service = proxy_start(redis);
    proxy_manage(service, TAG_TO_FIRST_BRACE);
    client = redisConnect("127.0.0.1", proxy_port(service));
    EXPECT(client && !client->err);
}

static void teardown(void) {
    redisFree(client);
    proxy_free(service);
    server_free(redis);
}

FIXTURE(setup, teardown)

/* Consumes a reply, and returns the first word of an error or else "". */
static pat_str code_of(redisReply *reply) {
    EXPECT(reply != NULL);
    const char *code = reply->type == REDIS_REPLY_ERROR
                           ? text("%.*s", (int)strcspn(reply->str, " "), reply->str)
                           : "";
    freeReplyObject(reply);
    return pat_cstr(code);
}

#define EXPECT_CODE(command, code) \
    EXPECT_STR(code_of(redisCommand(client, command)), pat_cstr(code))

static const struct {
    const char *command, *code;
} commands[] = {
    {"MGET a b", "CROSSSLOT"},
    {"MGET {x}a {x}b x", ""},
    {"MGET {}a {}b", "CROSSSLOT"},
    {"MSET {x}a 1 {x}b 2", ""},
    {"mset a 1 b 1", "CROSSSLOT"},
    {"EVAL return(1) 2 a b", "CROSSSLOT"},
    {"EVAL return(1) 1 a b", ""},
    {"BLPOP a 0.01", ""},
    {"BLPOP a b 0.01", "CROSSSLOT"},
    {"ZUNIONSTORE a 1 b", "CROSSSLOT"},
    {"ZUNIONSTORE {y}a 1 {y}b WEIGHTS 2", ""},
    {"XREAD COUNT 1 STREAMS a b 0 0", "CROSSSLOT"},
    {"XREAD COUNT 1 STREAMS a 0", ""},
    {"SADD a b c", ""},
    {"WAIT 0 0", "ERR"},
    {"PSUBSCRIBE a", "ERR"},
    {"CONFIG GET hz", "ERR"},
};

TEST(each_command_is_judged_by_its_name_and_keys) {
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        EXPECT_CODE(commands[i].command, commands[i].code);
}

TEST(a_tag_ends_where_the_policy_says) {
    EXPECT_INT(managed_slot(S("123456789"), TAG_TO_FIRST_BRACE),
               0x31c3); /* CRC-16's check value. */
    EXPECT_CODE("MGET {x}a} {x}b}", "");
    proxy_manage(service, TAG_TO_LAST_BRACE);
    EXPECT_CODE("MGET {x}a} {x}b}", "CROSSSLOT");
    EXPECT_CODE("MGET 1{x}a}2 3{x}a}4", "");
}

TEST(a_transaction_keeps_to_one_slot) {
    EXPECT_CODE("MULTI", "");
    EXPECT_CODE("SET a 1", "");
    EXPECT_CODE("TIME", "");
    EXPECT_CODE("SET b 1", "CROSSSLOT");
    EXPECT_CODE("EXEC", "EXECABORT");
    EXPECT_INT(server_integer(redis, "DBSIZE"), 0);

    EXPECT_CODE("MULTI", "");
    EXPECT_CODE("SET b 1", "");
    EXPECT_CODE("EXEC", "");
    EXPECT_CODE("SET a 1", "");
    EXPECT_INT(proxy_count(service).refusals, 1);
}

TEST(a_request_has_at_most_3999_words) {
    static const char *words[MANAGED_MAX_WORDS + 1] = {"RPUSH"};
    for (size_t i = 1; i < COUNT_OF(words); i++)
        words[i] = "a";
    EXPECT_STR(code_of(redisCommandArgv(client, MANAGED_MAX_WORDS + 1, words, NULL)), S("ERR"));
    EXPECT_STR(code_of(redisCommandArgv(client, MANAGED_MAX_WORDS, words, NULL)), S(""));
    EXPECT_INT(server_integer(redis, "LLEN a"), MANAGED_MAX_WORDS - 2);
}

TEST(a_subscribed_connection_is_refused_too) {
    EXPECT_CODE("SUBSCRIBE a", "");
    EXPECT_CODE("SSUBSCRIBE a b", "CROSSSLOT");
    EXPECT_CODE("PING", "");
}
