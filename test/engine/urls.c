/* URLs as people type them reach the server and the database that they name. */
#include "rig.h"

#include <strings.h>
#include <unistd.h>

FIXTURE(rig_setup, rig_teardown)

/* The port, or the socket's path, goes between before and after. */
static const struct {
    const char *before, *after;
    int database;
} open_urls[] = {
    {"redis://127.0.0.1:", "", 0},
    {"redis://127.0.0.1:", "/", 0},
    {"redis://127.0.0.1:", "/0", 0},
    {"redis://127.0.0.1:", "/3", 3},
    {"redis://127.0.0.1:", "/15/", 15},
    {"REDIS://127.0.0.1:", "", 0},
    {"Redis://LocalHost:", "/1", 1},
    {"redis://localhost:", "", 0},
    {"127.0.0.1:", "", 0},
    {"localhost:", "", 0},
    {"  redis://127.0.0.1:", "/2 \r\n", 2},
    {"\t127.0.0.1:", "\n", 0},
    {"unix://", "", 0},
    {"UNIX://", "\n", 0},
    {"unix://", "?db=4", 4},
    {"unix://", "?ssl=false&db=4", 4},
    {"valkey://127.0.0.1:", "/5", 5},
    {"\"redis://127.0.0.1:", "/2\"\r\n", 2},
    {" 'Valkey://127.0.0.1:", "?db=6' ", 6},
    {"\"127.0.0.1:", "\"", 0},
    {"redis://127.0.0.1:", "?", 0},
    {"redis://127.0.0.1:", "/?db=7&", 7},
    {"redis://127.0.0.1:", "/7?db=7&ssl=False&tls=0", 7},
    {"redis://127.0.0.1:", "/1?ssl_cert_reqs=none", 1},
};

static const char *url_around(const char *before, const char *after) {
    if (strncasecmp(before, "unix", 4) == 0)
        return text("%s%s%s", before, redis->socket_path, after);
    return text("%s%d%s", before, redis->port, after);
}

static void expect_writes_in(int database) {
    RUN_OK(client, bump());
    EXPECT(strstr(server_text(redis, "INFO keyspace"), text("db%d:keys=1,", database)));
    server_do(redis, "FLUSHALL");
}

TEST(every_form_reaches_its_database) {
    for (size_t i = 0; i < COUNT_OF(open_urls); i++) {
        use_url(url_around(open_urls[i].before, open_urls[i].after));
        expect_writes_in(open_urls[i].database);
    }
}

TEST(credentials_are_percent_decoded) {
    use_server((server_options){.password = "p@ss/w:rd%"});
    server_do(redis, "ACL SETUSER %s on %s allkeys allcommands", "a@b", ">s3 cret");
    static const char *const prefixes[] = {
        "redis://:p%40ss%2Fw%3Ard%25@127.0.0.1:",
        "redis://default:p%40ss%2fw:rd%25@127.0.0.1:",
        "redis://a%40b:s3%20cret@127.0.0.1:",
        "unix://:p%40ss%2Fw%3Ard%25@",
        "unix://a%40b:s3%20cret@",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        use_url(url_around(prefixes[i], ""));
        expect_writes_in(0);
    }
}

TEST(a_socket_path_is_percent_decoded) {
    use_url(text("unix://%s/%%73ock", redis->dir));
    expect_writes_in(0);
}

TEST(a_socket_path_may_hold_an_at_sign_after_credentials) {
    const char *const path = text("%s/redis@main.sock", redis->dir);
    EXPECT_INT(symlink(redis->socket_path, path), 0);
    server_do(redis, "ACL SETUSER ada on >p@ss ~* +@all");
    use_url(text("unix://ada:p@ss@%s", path));
    expect_writes_in(0);
}

TEST(ipv6_goes_in_brackets) {
    SKIP_UNLESS(ipv6_available());
    use_server((server_options){.ipv6 = true});
    use_url(url_around("redis://[::1]:", "/2"));
    expect_writes_in(2);
    use_url(url_around("[::1]:", ""));
    expect_writes_in(0);
}

/* Taking turns between unrelated servers would split the data. */
TEST(several_seeds_must_be_a_cluster) {
    reserved_port dead = port_reserve();
    use_url(text("redis://127.0.0.1:%d,%s", dead.number, redis->address));
    EXPECT_MENTIONS(RUN_FAILS(client, bump(), PAT_ESERVER), "cluster");
    EXPECT_INT(bumps(), 0);
    close(dead.holder);
}
