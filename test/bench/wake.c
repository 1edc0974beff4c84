/* How long one client takes to wake another, in round trips. */
#include "harness.h"
#include "round.h"

#include <uv.h>

enum { TRIALS = 301, QUICK_TRIALS = 5, SETTLE_MS = 2 };

static void on_settled(uv_timer_t *timer) {
    uv_stop(timer->loop);
}

static void settle(uv_timer_t *timer) {
    uv_update_time(timer->loop);
    uv_timer_start(timer, on_settled, SETTLE_MS, 0);
    uv_run(timer->loop, UV_RUN_DEFAULT);
}

static void stop_if_done(uv_prepare_t *watch) {
    if (watch->data && *(bool *)watch->data)
        uv_stop(watch->loop);
}

static double time_us(uv_prepare_t *watch, pat_async *client, pat_op op, bool *op_done,
                      bool *done) {
    const uint64_t began_ns = uv_hrtime();
    watch->data = done;
    bench_start(client, op, op_done);
    while (!*done)
        uv_run(watch->loop, UV_RUN_ONCE);
    watch->data = NULL;
    return (double)(uv_hrtime() - began_ns) / 1e3;
}

void bench_wake_up(const char *name, const bench_wake *wake, double ceiling) {
    const size_t trials = bench_quick() ? QUICK_TRIALS : TRIALS;
    double pings[TRIALS], wakes[TRIALS];
    uv_loop_t loop;
    uv_timer_t timer;
    uv_prepare_t watch = {0};
    pat_async *waker = bench_async_new(&loop, true, NULL),
              *sleeper = bench_async_new(&loop, false, NULL);
    uv_timer_init(&loop, &timer);
    uv_prepare_init(&loop, &watch);
    uv_prepare_start(&watch, stop_if_done);
    bool woken = false;
    for (size_t i = 0; i < trials; i++) {
        bool answered = false;
        woken = false;
        wake->begin_waiting(sleeper, &woken);
        settle(&timer);
        pings[i] = time_us(&watch, waker, pat_ping(), &answered, &answered);
        settle(&timer);
        wakes[i] = time_us(&watch, waker, wake->signal(), NULL, &woken);
    }
    const double ping_us = bench_quantile(pings, trials, 0.5),
                 wake_us = bench_quantile(wakes, trials, 0.5);
    bench_figure(text("%s, median", name), wake_us, "us", 0);
    bench_figure(text("%s, against a PING", name), wake_us / ping_us, "round trips", ceiling);
    uv_close((uv_handle_t *)&timer, NULL);
    uv_close((uv_handle_t *)&watch, NULL);
    pat_async_close(sleeper, NULL, NULL);
    bench_async_free(&loop, waker);
}
