/* Who is trusted, and what is said when someone is not. */
#include "support/certificate.h"
#include "support/watched.h"

static certificate authority;
static server *redis;

static void setup(void) {
    authority = authority_new();
    redis = NULL;
}

static void teardown(void) {
    watched_close();
    server_free(redis);
}

FIXTURE(setup, teardown)

static void serve(certificate own, const char *more) {
    const char *config = text("%s%s", tls_config(&authority, &own), more);
    redis = server_start(&(server_options){.tls = true, .config = config});
}

static pat_client_options reaching(const char *host) {
    return (pat_client_options){.url = text("rediss://%s:%d", host, redis->port),
                                .tls_ca_file = authority.file};
}

static const struct {
    const char *names, *host, *server_name;
    bool accepted;
} identities[] = {
    {"DNS:localhost", "localhost", NULL, true},
    {"IP:127.0.0.1", "127.0.0.1", NULL, true},
    {"DNS:localhost", "127.0.0.1", NULL, false},
    {"IP:127.0.0.1", "localhost", NULL, false},
    {"IP:127.0.0.2", "127.0.0.1", NULL, false},
    {"DNS:127.0.0.1", "127.0.0.1", NULL, false},
    {"DNS:db.app.test", "127.0.0.1", "db.app.test", true},
    {"DNS:db.app.test", "127.0.0.1", "db.app.test.", true},
    {"DNS:db.app.test", "127.0.0.1", "db.app.test..", false},
    {"DNS:*.app.test", "127.0.0.1", "db.app.test", true},
    {"DNS:*.app.test", "127.0.0.1", "a.db.app.test", false},
    {"DNS:db.app.test", "127.0.0.1", ".app.test", false},
    {LOOPBACK_NAMES, "127.0.0.1", "db.app.test", false},
};

TEST(the_certificate_must_name_the_host, .rows = COUNT_OF(identities)) {
    const char *name = identities[row].server_name;
    serve(certificate_issue(&authority, identities[row].names), "");
    pat_client_options options = reaching(identities[row].host);
    options.tls_server_name = name;
    watched_open(options);
    if (identities[row].accepted)
        RUN_OK(watched, tally());
    else
        EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH),
                        text("\"%s\"", name ? name : identities[row].host));
    EXPECT_INT(tally_on(redis), identities[row].accepted);
}

TEST(an_unknown_authority_is_refused_unless_verifying_is_off) {
    serve(certificate_issue(&authority, LOOPBACK_NAMES), "");
    watched_open((pat_client_options){.url = redis->url, .tls_ca_file = authority_new().file});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "tls_ca_file");
    watched_open((pat_client_options){.url = redis->url, .tls_skip_verify = true});
    RUN_OK(watched, tally());
}

TEST(the_systems_authorities_serve_only_when_none_is_given) {
    serve(certificate_issue(&authority, LOOPBACK_NAMES), "");
    watched_open((pat_client_options){.url = redis->url});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "not trusted");
    EXPECT_INT(setenv("SSL_CERT_FILE", authority.file, 1), 0);
    watched_open((pat_client_options){.url = redis->url});
    RUN_OK(watched, tally());
    watched_open((pat_client_options){.url = redis->url, .tls_ca_file = authority_new().file});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "not trusted");
}

TEST(an_expired_certificate_is_refused) {
    serve(certificate_issue_expired(&authority, LOOPBACK_NAMES), "");
    watched_open(reaching("127.0.0.1"));
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "expired");
}

/* TLS 1.2 refuses during the handshake, and 1.3 after it. */
TEST(a_client_certificate_is_presented_or_asked_for, .rows = 2) {
    serve(certificate_issue(&authority, LOOPBACK_NAMES),
          text("tls-auth-clients yes\ntls-protocols TLSv1.%d", 2 + row));
    const certificate other = authority_new();
    const certificate refused[] = {{0},
                                   certificate_issue(&other, "DNS:app.test"),
                                   certificate_issue_expired(&authority, "DNS:app.test")};
    pat_client_options options = reaching("127.0.0.1");
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        options.tls_cert_file = refused[i].file;
        options.tls_key_file = refused[i].key_file;
        watched_open(options);
        EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "tls_cert_file");
    }
    const certificate own = certificate_issue(&authority, "DNS:app.test");
    options.tls_cert_file = own.file;
    options.tls_key_file = own.key_file;
    watched_open(options);
    RUN_OK(watched, tally());
    EXPECT_INT(tally_on(redis), 1);
}

TEST(an_unusable_file_is_named_at_once) {
    const certificate own = certificate_issue(&authority, "DNS:app.test");
    const char *absent = text("%s/absent", authority.dir);
    const struct {
        pat_client_options options;
        const char *words;
    } cases[] = {
        {{.tls_ca_file = absent}, "no such file"},
        {{.tls_ca_file = own.key_file}, "tls_ca_file"},
        {{.tls_cert_file = absent}, "tls_cert_file"},
        {{.tls_cert_file = own.file}, "tls_key_file"},
        {{.tls_cert_file = own.file, .tls_key_file = authority.key_file}, "tls_key_file"},
        {{.tls_key_file = own.key_file}, "without tls_cert_file"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pat_client_options options = cases[i].options;
        options.url = "rediss://localhost";
        EXPECT_MENTIONS(MUST_REFUSE(pat_client_new, &options), cases[i].words);
    }
}

static const struct {
    const char *scheme, *query;
    bool verifies;
} tls_urls[] = {
    {"valkeys", "", true},
    {"redis", "?ssl=true", true},
    {"valkey", "/0?TLS=1&ssl_cert_reqs=CERT_REQUIRED", true},
    {"rediss", "?ssl_cert_reqs=optional", true},
    {"rediss", "?ssl_cert_reqs=none", false},
    {"redis", "?ssl_cert_reqs=CERT_NONE&ssl=True", false},
};

TEST(a_url_may_ask_for_tls_and_for_no_verifying, .rows = COUNT_OF(tls_urls)) {
    serve(certificate_issue(&authority, LOOPBACK_NAMES), "");
    const char *const url =
        text("%s://%s%s", tls_urls[row].scheme, redis->address, tls_urls[row].query);
    watched_open((pat_client_options){.url = url, .tls_ca_file = authority.file});
    RUN_OK(watched, tally());
    watched_open((pat_client_options){.url = url});
    if (tls_urls[row].verifies)
        EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "not trusted");
    else
        RUN_OK(watched, tally());
}

static void replace_file(const char *path, const char *by) {
    EXPECT_INT(rename(by, path), 0);
}

TEST(renewed_files_serve_new_connections_and_broken_ones_change_nothing) {
    const certificate own = certificate_issue_expired(&authority, "DNS:app.test"),
                      renewed = certificate_issue(&authority, "DNS:app.test");
    pat_error err;
    serve(certificate_issue(&authority, LOOPBACK_NAMES), "tls-auth-clients yes");
    pat_client_options options = reaching("127.0.0.1");
    options.tls_cert_file = own.file;
    options.tls_key_file = own.key_file;
    watched_open(options);
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EAUTH), "tls_cert_file");

    replace_file(own.file, renewed.file);
    replace_file(own.key_file, renewed.key_file);
    EXPECT_STATUS(pat_client_reload_tls(watched, &err), PAT_OK);
    RUN_OK(watched, tally());
    EXPECT_STATUS(pat_client_reload_tls(watched, &err), PAT_OK);
    RUN_OK(watched, tally());
    EXPECT_INT(watched_count(PAT_EVENT_CONNECTED), 1);

    replace_file(own.key_file, authority.key_file);
    EXPECT_STATUS(pat_client_reload_tls(watched, &err), PAT_EINVAL);
    EXPECT_MENTIONS(err, "tls_key_file");
    server_do(redis, "CLIENT KILL TYPE normal");
    RUN_OK(watched, pat_ping());
    EXPECT_INT(watched_count(PAT_EVENT_CONNECTED), 2);
}

TEST(reloading_without_tls_does_nothing) {
    watched_open((pat_client_options){.tls_ca_file = "absent"});
    EXPECT_STATUS(pat_client_reload_tls(watched, NULL), PAT_OK);
    EXPECT_STATUS(pat_client_reload_tls(NULL, NULL), PAT_EINVAL);
    EXPECT_STATUS(pat_async_reload_tls(NULL, NULL), PAT_EINVAL);
}
