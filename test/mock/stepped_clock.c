/* The server with a stepped clock. */
#include "support/stepped_server.h"
#include "support/test.h"

#include <time.h>

static int64_t seconds_ahead(const server *redis) {
    return server_integer(redis, "EVAL %s 0", "return redis.call('TIME')[1]") - time(NULL);
}

TEST(scripts_and_expiries_follow_the_offset) {
    const stepped_server stepped = stepped_server_start(NULL);
    const server *const redis = stepped.server;
    server_do(redis, "SET key 1 EX 1800");
    stepped_server_set_offset(&stepped, -3600000);
    EXPECT_BETWEEN(seconds_ahead(redis), -3620, -3599);
    EXPECT_BETWEEN(server_integer(redis, "TTL key"), 5380, 5400);
    stepped_server_set_offset(&stepped, 3600000);
    EXPECT_INT(server_integer(redis, "EXISTS key"), 0);
    stepped_server_set_offset(&stepped, 0);
    EXPECT_BETWEEN(seconds_ahead(redis), -20, 1);
    server_free(stepped.server);
}
