/* Making a client: what is refused, and how it is explained. Nothing here connects. */
#include "rig.h"

#define SECRET "hunter2"

static pat_error refuse_url(const char *url) {
    pat_client_options options = {.url = url};
    return MUST_REFUSE(pat_client_new, &options);
}

static const struct {
    const char *url, *fault;
} bad_urls[] = {
    {"", "empty"},
    {" \n", "empty"},
    {"http://:" SECRET "@example.test", "scheme"},
    {"redis://", "host"},
    {"redis://:" SECRET "@", "host"},
    {"redis://:" SECRET "@:7000", "host"},
    {"redis://:" SECRET "@exam ple.test", "host"},
    {"redis://:" SECRET "@a.test,,b.test", "host"},
    {"redis://:" SECRET "@[::1", "IPv6"},
    {"redis://:" SECRET "@::1:7000", "IPv6"},
    {"redis://:" SECRET "@example.test:0", "port"},
    {"redis://:" SECRET "@example.test:65536", "port"},
    {"redis://:" SECRET "@example.test:-1", "port"},
    {"redis://:" SECRET "@example.test:70x", "port"},
    {"redis://:" SECRET "@example.test:18446744073709558616", "port"},
    {"redis://:" SECRET "@example.test/one", "database"},
    {"redis://:" SECRET "@example.test/-1", "database"},
    {"redis://:" SECRET "@example.test/1/2", "database"},
    {"redis://:" SECRET "@example.test/99999999999999999999", "database"},
    {"redis://:" SECRET "%zz@example.test", "password"},
    {"redis://:" SECRET "%4@example.test", "password"},
    {"redis://us%zzer:" SECRET "@example.test", "user"},
    {"unix://", "path"},
    {"unix://:" SECRET "@relative.sock", "path"},
    {"unix://:" SECRET "@/run/a.sock?db=x", "database"},
    {"unix://:" SECRET "@/run/a.sock?tls=true", "no TLS"},
    {"unix:///run/a.sock?timeout=5", "\"timeout\""},
    {"\"\"", "empty"},
    {"\"", "quote"},
    {"\"redis://:" SECRET "@example.test'", "quote"},
    {"valkeyss://example.test", "scheme"},
    {"s+sentinel://example.test/main", "scheme"},
    {"redis://example.test?db=1&password=" SECRET, "\"password\""},
    {"redis://example.test?family", "\"family\""},
    {"redis://example.test?db", "database"},
    {"redis://example.test?db=1&db=2", "contradicts"},
    {"redis://example.test/1?db=2", "different databases"},
    {"redis://example.test?ssl=" SECRET, "true or false"},
    {"redis://example.test?ssl=true&tls=false", "contradicts"},
    {"rediss://example.test?ssl=false", "turns it off"},
    {"rediss://example.test?ssl_cert_reqs=maybe", "required or none"},
    {"redis://example.test?ssl_cert_reqs=required", "TLS is off"},
    {"redis://example.test # the cache", "comment"},
};

TEST(a_bad_url_names_the_part_at_fault, .rows = COUNT_OF(bad_urls)) {
    pat_error err = refuse_url(bad_urls[row].url);
    EXPECT_MENTIONS(err, bad_urls[row].fault);
    EXPECT_HIDES(err, SECRET);
}

/* Slips that leave the password where a host, a port or a database is expected. */
static const char *const misplaced_passwords[] = {
    "redis://user:" SECRET,
    "redis://user:" SECRET "/0",
    "redis://:" SECRET "example.test:7000",
    "redis://user:" SECRET "/x@example.test:port",
    "redis://user:x/" SECRET "@example.test:port",
    "redis://user:x@" SECRET "@example.test:port",
    "redis://example.test?password=" SECRET,
    "redis://example.test/0?password=" SECRET,
    "redis://example.test?password:" SECRET,
    "redis://example.test?password%3D" SECRET,
    "redis://example.test:7000,password=" SECRET,
    "redis:/user:" SECRET "@example.test:port",
    "user:" SECRET "@redis://example.test",
    "unix:///run/a.sock?password=" SECRET,
};

TEST(a_misplaced_password_stays_hidden, .rows = COUNT_OF(misplaced_passwords)) {
    EXPECT_HIDES(refuse_url(misplaced_passwords[row]), SECRET);
}

TEST(a_socket_path_is_never_truncated) {
    EXPECT_MENTIONS(refuse_url(text("unix:///%0200d", 0)), "path");
}

TEST(a_zero_byte_cannot_shorten_a_path) {
    refuse_url("unix:///run/a%00b");
}

TEST(mangled_urls_are_taken_or_explained) {
    static const char alphabet[] = ":/@%[],?=#. \n\x1b\xff-09af";
    rng random = rng_new(1);
    for (int i = 0; i < 3000; i++) {
        char url[] = "redis://user:p%40ss@[::1]:7000,example.test:7001/2";
        for (int64_t edits = rng_between(&random, 1, 4); edits > 0; edits--)
            url[rng_next(&random) % (sizeof url - 1)] =
                alphabet[rng_next(&random) % sizeof alphabet];
        pat_error err;
        pat_client *made = pat_client_new(&(pat_client_options){.url = url}, &err);
        EXPECT_OUTCOME(err, made ? PAT_OK : PAT_EINVAL);
        pat_client_free(made);
    }
}

TEST(options_the_port_and_the_error_may_be_left_out) {
    pat_client_free(MUST_MAKE(pat_client_new, NULL));
    pat_client_free(
        MUST_MAKE(pat_client_new, &(pat_client_options){.url = "redis://example.test"}));
    pat_client_free(NULL);
    EXPECT(!pat_client_new(&(pat_client_options){.url = "://"}, NULL));
}

static const struct {
    pat_client_options options;
    const char *fault;
} bad_options[] = {
    {{.timeout_ms = -2}, "timeout_ms"},
    {{.timeout_ms = PAT_MAX_DURATION_MS + 1}, "timeout_ms"},
    {{.max_pending = -2}, "max_pending"},
    {{.reserved = {[31] = 1}}, "zero"},
};

TEST(a_bad_option_is_named, .rows = COUNT_OF(bad_options)) {
    const pat_client_options *options = &bad_options[row].options;
    EXPECT_MENTIONS(MUST_REFUSE(pat_client_new, options), bad_options[row].fault);

    EXPECT_INT(uv_loop_init(&loop), 0);
    EXPECT_MENTIONS(MUST_REFUSE(pat_async_new, &loop, options), bad_options[row].fault);
    run_loop();
    EXPECT_INT(uv_loop_close(&loop), 0);
}

TEST(an_async_client_needs_a_loop) {
    EXPECT_MENTIONS(MUST_REFUSE(pat_async_new, NULL, NULL), "loop");
}

TEST(statuses_and_the_version_have_names) {
    ck_assert_str_eq(pat_status_name(PAT_OK), "PAT_OK");
    ck_assert_str_eq(pat_status_name(PAT_EINDOUBT), "PAT_EINDOUBT");
    ck_assert_str_eq(pat_status_name(PAT_EPROTOCOL), "PAT_EPROTOCOL");
    ck_assert_ptr_nonnull(pat_status_name((pat_status)1000));
    ck_assert_str_eq(pat_version(), PAT_VERSION);
}
