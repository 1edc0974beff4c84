/* Finding the primary. */
#include "support/replication.h"
#include "support/watched.h"

static server *primary, *sentinel;

static void setup(void) {
    primary = server_start(NULL);
    sentinel = sentinel_start(primary, NULL);
}

static void teardown(void) {
    watched_close();
    server_free(sentinel);
    server_free(primary);
}

FIXTURE(setup, teardown)

static const char *url_of(const char *authority) {
    return text("redis+sentinel://%s/" SERVICE, authority);
}

TEST(the_database_is_selected_on_the_primary_alone) {
    watched_open((pat_client_options){.url = text("%s/5", url_of(sentinel->address))});
    RUN_OK(watched, tally());
    EXPECT(strstr(server_text(primary, "INFO keyspace"), "db5:keys=1,"));
}

TEST(sentinels_have_credentials_of_their_own) {
    server_do(primary, "ACL SETUSER app on >for-data allkeys +@all -@dangerous");
    server *guarded = sentinel_start(primary, &(server_options){.password = "for-sentinel"});
    server_do(guarded,
              "ACL SETUSER finder on >for-finder +hello +sentinel|get-master-addr-by-name");
    pat_client_options options = {.url = url_of(text("app:for-data@%s", guarded->address))};
    const char *const refused[] = {NULL, "for-data"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        options.sentinel_password = refused[i];
        watched_open(options);
        const pat_error err = REFUSED_PROMPTLY(PAT_EAUTH);
        EXPECT_MENTIONS(err, "sentinel_password");
        EXPECT_HIDES(err, "for-data");
    }
    options.sentinel_password = "for-sentinel";
    watched_open(options);
    RUN_OK(watched, tally());
    options.sentinel_username = "finder";
    options.sentinel_password = "for-finder";
    watched_open(options);
    RUN_OK(watched, tally());
    server_free(guarded);
}

static void forget_service(server *s) {
    server_do(s, "SENTINEL REMOVE " SERVICE);
}

static void (*const mishaps[])(server *) = {server_kill, server_pause, forget_service};

TEST(a_useless_first_sentinel_is_passed_over, .rows = COUNT_OF(mishaps)) {
    server *first = sentinel_start(primary, NULL);
    mishaps[row](first);
    watched_open(
        (pat_client_options){.url = url_of(text("%s,%s", first->address, sentinel->address))});
    RUN_OK(watched, pat_with_timeout(tally(), PATIENCE_MS / 4));
    EXPECT_INT(tally_on(primary), 1);
    server_free(first);
}

TEST(an_unknown_service_is_named) {
    watched_open((pat_client_options){.url = text("redis+sentinel://%s/mian", sentinel->address)});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_ESERVER), "unknown service \"mian\"");
}

TEST(silent_sentinels_are_named_and_waited_out, .rows = 2) {
    mishaps[row](sentinel);
    watched_open((pat_client_options){.url = url_of(sentinel->address), .timeout_ms = 300});
    const pat_error err = REFUSED_PROMPTLY(PAT_EUNAVAILABLE);
    EXPECT_MENTIONS(err, "sentinel");
    EXPECT_MENTIONS(err, sentinel->address);
    server_restart(sentinel);
    WAIT_UNTIL(pat_run(watched, pat_ping(), NULL) == PAT_OK);
}

TEST(the_known_primary_serves_while_no_sentinel_answers, .rows = 2) {
    watched_open((pat_client_options){.url = url_of(sentinel->address)});
    RUN_OK(watched, tally());
    mishaps[row](sentinel);
    sleep_ms(700); /* Longer than an answer is trusted. */
    for (int i = 0; i < 100; i++)
        RUN_OK(watched, tally());
    EXPECT_INT(tally_on(primary), 101);
}

TEST(the_wrong_kind_of_url_is_explained) {
    watched_open((pat_client_options){.url = sentinel->url});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_ESERVER), "redis+sentinel://");
    watched_open((pat_client_options){.url = url_of(primary->address)});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_ESERVER), "not a sentinel");
}
