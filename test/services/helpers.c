#include "helpers.h"

server *redis;
proxy *wire;
pat_client *direct;

void servers_setup(void) {
    redis = server_start(NULL);
    wire = proxy_start(redis);
    direct = MUST_MAKE(pat_client_new,
                       &(pat_client_options){.url = redis->url, .timeout_ms = PATIENCE_MS});
}

void servers_teardown(void) {
    app_close();
    pat_client_free(direct);
    proxy_free(wire);
    server_free(redis);
}

void fail_at_error(const pat_error *error, void *arg) {
    (void)arg;
    EXPECT_OUTCOME(*error, PAT_OK);
}
