/* What happens before a connection takes work: credentials, the database, the server's version. */
#include "rig.h"

FIXTURE(rig_setup, rig_teardown)

static void use_credentials(const char *credentials) {
    use_url(text("redis://%s@%s", credentials, redis->address));
}

/* A refusal must not wait for the timeout. */
static pat_error expect_prompt_refusal(pat_status status) {
    int64_t began_ms = now_ms();
    pat_error err = RUN_FAILS(client, bump(), status);
    EXPECT_BETWEEN(now_ms() - began_ms, 0, PATIENCE_MS / 2);
    EXPECT_INT(bumps(), 0);
    return err;
}

TEST(a_client_connects_when_first_used_and_only_once) {
    EXPECT_INT(proxy_count(wire).connections, 0);
    for (int i = 0; i < 10; i++)
        RUN_OK(client, pat_ping());
    EXPECT_INT(proxy_count(wire).connections, 1);
    use_url(NULL);
    WAIT_UNTIL(proxy_count(wire).open == 0);
}

TEST(a_wrong_password_is_refused_and_not_shown) {
    use_server((server_options){.password = "right-one"});
    use_credentials(":wrong-one");
    pat_error err = expect_prompt_refusal(PAT_EAUTH);
    EXPECT_HIDES(err, "wrong-one");
    EXPECT_MENTIONS(err, redis->address);
    expect_prompt_refusal(PAT_EAUTH);
}

TEST(a_missing_password_is_refused) {
    use_server((server_options){.password = "right-one"});
    EXPECT_MENTIONS(expect_prompt_refusal(PAT_EAUTH), "password");
}

/* Such a server quotes the arguments of the command that it does not know. */
TEST(a_server_without_hello_is_refused_and_the_password_not_shown) {
    use_server((server_options){.config = "rename-command HELLO \"\""});
    use_credentials("someone:top-secret");
    pat_error err;
    EXPECT(pat_run(client, bump(), &err) != PAT_OK);
    EXPECT_HIDES(err, "top-secret");
}

TEST(options_override_the_urls_credentials) {
    server_do(redis, "ACL SETUSER app on >right allkeys allcommands");
    char username[] = "app", password[] = "right";
    use_options((pat_client_options){.url = text("redis://other:wrong@%s", redis->address),
                                     .username = username,
                                     .password = password});
    username[0] = password[0] = 'x'; /* They were copied. */
    redisReply *reply;
    RUN_OK(client, command(PAT_READS, "ACL WHOAMI", &reply));
    ck_assert_str_eq(reply_to_text(reply), "app");
}

TEST(a_user_that_appears_later_is_let_in) {
    use_credentials("app:secret");
    expect_prompt_refusal(PAT_EAUTH);
    server_do(redis, "ACL SETUSER app on >secret allkeys allcommands");
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
}

TEST(a_user_needs_only_its_prefix_and_nothing_dangerous) {
    server_do(redis, "ACL SETUSER app on >secret ~rig* +@all -@dangerous");
    use_credentials("app:secret");
    RUN_OK(client, spend("ann", NULL));
    RUN_FAILS(client, bump(), PAT_EAUTH);
    EXPECT_INT(spent("ann"), 1);
}

TEST(a_command_forbidden_inside_a_script_is_an_acl_failure) {
    server_do(redis, "ACL SETUSER app on >secret allkeys +@all -@string");
    use_credentials("app:secret");
    RUN_FAILS(client, spend("ann", NULL), PAT_EAUTH);
    EXPECT_INT(spent("ann"), 0);
}

TEST(a_user_who_may_not_load_scripts_is_told) {
    server_do(redis, "ACL SETUSER app on >secret allkeys +@all -script -eval");
    use_credentials("app:secret");
    RUN_FAILS(client, spend("ann", NULL), PAT_EAUTH);
    RUN_OK(client, bump());
}

TEST(a_database_that_does_not_exist_gets_no_work) {
    use_url(text("%s/99", redis->url));
    EXPECT_MENTIONS(expect_prompt_refusal(PAT_ESERVER), "database");
}

TEST(a_new_connection_repeats_the_handshake) {
    use_server((server_options){.password = "secret"});
    use_url(text("redis://:secret@%s/7", redis->address));
    RUN_OK(client, bump());
    server_restart(redis);
    RUN_OK(client, bump());
    EXPECT(strstr(server_text(redis, "INFO keyspace"), "db7:keys=1,"));
}

TEST(an_old_server_is_refused) {
    pat_str hello = S("*8\r\n$6\r\nserver\r\n$5\r\nredis\r\n$7\r\nversion\r\n$5\r\n6.2.7\r\n"
                      "$4\r\nmode\r\n$10\r\nstandalone\r\n$4\r\nrole\r\n$6\r\nmaster\r\n");
    proxy_inject(wire, (proxy_fault){REPLACE_REPLY, "HELLO", .times = 100, .bytes = hello});
    pat_error err = expect_prompt_refusal(PAT_ESERVER);
    EXPECT_MENTIONS(err, "6.2.7");
    EXPECT_MENTIONS(err, "7.0");
}

TEST(a_web_server_is_not_mistaken_for_redis) {
    pat_str page = S("HTTP/1.1 400 Bad Request\r\n\r\n");
    proxy_inject(wire, (proxy_fault){REPLACE_REPLY, .times = 100, .bytes = page});
    expect_prompt_refusal(PAT_EPROTOCOL);
}

TEST(no_work_is_sent_before_the_handshake_is_answered) {
    server_pause(redis);
    use_options((pat_client_options){.url = redis->url, .timeout_ms = BRIEF_MS});
    RUN_FAILS(client, bump(), PAT_EUNAVAILABLE);
    server_resume(redis);
    WAIT_UNTIL(pat_run(client, pat_ping(), NULL) == PAT_OK);
    EXPECT_INT(bumps(), 0);
}
