#include "app_loop.h"

#include <uv.h>

pat_async *app_client;

static uv_loop_t app_loop;
static bool is_open;

void app_open(pat_client_options options) {
    app_close();
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    EXPECT_INT(uv_loop_init(&app_loop), 0);
    app_client = MUST_MAKE(pat_async_new, &app_loop, &options);
    is_open = true;
}

void app_close(void) {
    if (!is_open)
        return;
    pat_async_close(app_client, NULL, NULL);
    app_client = NULL;
    WAIT_UNTIL(!app_turn());
    EXPECT_INT(uv_loop_close(&app_loop), 0);
    is_open = false;
}

bool app_turn(void) {
    return uv_run(&app_loop, UV_RUN_NOWAIT) != 0;
}

bool app_turns(void) {
    for (int i = 0; i < 4; i++)
        app_turn();
    return true;
}

void app_drain(void) {
    uv_run(&app_loop, UV_RUN_DEFAULT);
}

void app_run_for(int64_t ms) {
    const int64_t until_ms = now_ms() + ms;
    APP_UNTIL(now_ms() >= until_ms);
}
