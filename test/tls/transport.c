/* What TLS changes about carrying bytes. */
#include "support/certificate.h"
#include "support/replication.h"
#include "support/watched.h"

#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BRIEF_MS = 500, LARGE = 8 << 20 };

static server_options secure;
static server *redis;
static const char *ca_file;

static void setup(void) {
    const certificate authority = authority_new();
    const certificate own = certificate_issue(&authority, LOOPBACK_NAMES);
    secure = (server_options){.tls = true, .config = tls_config(&authority, &own)};
    redis = server_start(&secure);
    ca_file = authority.file;
    watched_open((pat_client_options){.url = redis->url, .tls_ca_file = ca_file});
}

static void teardown(void) {
    watched_close();
    server_free(redis);
}

FIXTURE(setup, teardown)

static pat_op echo(const char *bytes, size_t size, redisReply **out) {
    const pat_str argv[] = {S("ECHO"), {bytes, size}};
    return pat_command(PAT_READS, argv, COUNT_OF(argv), out);
}

TEST(payloads_of_any_size_come_back_whole) {
    const size_t sizes[] = {1, 16383, 16384, LARGE, 16385, 0, 65536};
    char *bytes = allocate(LARGE);
    rng random = rng_new(1);
    rng_fill(&random, bytes, LARGE);
    pat_op ops[COUNT_OF(sizes)];
    redisReply *replies[COUNT_OF(sizes)];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        ops[i] = echo(bytes, sizes[i], &replies[i]);
    RUN_ALL_OK(watched, ops, COUNT_OF(ops));
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        EXPECT_STR(((pat_str){replies[i]->str, replies[i]->len}), ((pat_str){bytes, sizes[i]}));
        freeReplyObject(replies[i]);
    }
    free(bytes);
}

TEST(a_peer_that_closes_during_a_write_raises_no_signal) {
    EXPECT(signal(SIGPIPE, SIG_DFL) != SIG_ERR);
    server_do(redis, "CONFIG SET proto-max-bulk-len 1mb");
    char *bytes = allocate(LARGE);
    EXPECT(pat_run(watched, pat_with_timeout(echo(bytes, LARGE, NULL), BRIEF_MS), NULL) != PAT_OK);
    free(bytes);
    RUN_OK(watched, pat_ping());
}

TEST(a_restart_while_idle_goes_unnoticed, .rows = 2) {
    RUN_OK(watched, tally());
    (row ? server_kill : server_stop)(redis);
    server_restart(redis);
    RUN_OK(watched, tally());
    EXPECT_INT(tally_on(redis), 1);
}

TEST(tls_to_a_plain_port_is_explained) {
    server *plain = server_start(NULL);
    watched_open((pat_client_options){.url = text("rediss://%s", plain->address),
                                      .tls_ca_file = ca_file,
                                      .timeout_ms = BRIEF_MS});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EUNAVAILABLE), "TLS");
    server_free(plain);
}

TEST(plain_text_to_a_tls_port_is_explained) {
    watched_open(
        (pat_client_options){.url = text("redis://%s", redis->address), .timeout_ms = BRIEF_MS});
    EXPECT_MENTIONS(REFUSED_PROMPTLY(PAT_EUNAVAILABLE), "rediss://");
}

static const struct {
    const char *host, *server_name, *sought;
    bool sent;
} greetings[] = {
    {"localhost", NULL, "localhost", true},
    {"127.0.0.1", "db.app.test", "db.app.test", true},
    {"127.0.0.1", NULL, "127.0.0.1", false},
};

/* The name travels unencrypted in the first message, which a listener that never answers keeps. */
TEST(a_name_is_indicated_and_an_address_is_not, .rows = COUNT_OF(greetings)) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 8) == 0 &&
           getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    watched_open((pat_client_options){
        .url = text("rediss://%s:%d", greetings[row].host, ntohs(address.sin_port)),
        .tls_ca_file = ca_file,
        .tls_server_name = greetings[row].server_name,
        .timeout_ms = BRIEF_MS});
    RUN_FAILS(watched, pat_ping(), PAT_EUNAVAILABLE);

    char hello[4096];
    const int peer = accept(listener, NULL, NULL);
    const ssize_t length = read(peer, hello, sizeof hello);
    EXPECT(length > 0);
    const pat_str sought = pat_cstr(greetings[row].sought);
    bool found = false;
    for (size_t at = 0; at + sought.len <= (size_t)length; at++)
        found |= memcmp(hello + at, sought.ptr, sought.len) == 0;
    EXPECT_INT(found, greetings[row].sent);
    close(peer);
    close(listener);
}

TEST(sentinels_and_their_primary_are_reached_over_tls) {
    server *sentinel = sentinel_start(redis, &secure);
    watched_open(
        (pat_client_options){.url = text("rediss+sentinel://localhost:%d/" SERVICE, sentinel->port),
                             .tls_ca_file = ca_file});
    RUN_OK(watched, tally());
    EXPECT_INT(tally_on(redis), 1);
    server_free(sentinel);
}
