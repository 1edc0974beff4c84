/* A comparison: short rounds that alternate, so that a busy machine slows both sides alike. */
#include "harness.h"
#include "round.h"

enum { ROUNDS = 15, ROUND_MS = 190, WARM_UP_MS = 100, QUICK_ROUND_MS = 20 };

/* Longer, so that what the server spends on each new connection hardly counts. */
enum { SERVER_TIME_ROUND_MS = 800 };

typedef struct {
    const bench_side *side;
    uint64_t next;
    double per_second[ROUNDS], server_cpu_us[ROUNDS], p50_us[ROUNDS], p99_us[ROUNDS];
} series;

static void measure(series *self, size_t nth, uint64_t duration_ms) {
    const bench_result result = bench_round_run(self->side, duration_ms, &self->next);
    self->per_second[nth] = result.per_second;
    self->server_cpu_us[nth] = result.server_cpu_us;
    self->p50_us[nth] = result.p50_us;
    self->p99_us[nth] = result.p99_us;
}

static bench_result medians(series *self, size_t rounds) {
    return (bench_result){
        .per_second = bench_quantile(self->per_second, rounds, 0.5),
        .server_cpu_us = bench_quantile(self->server_cpu_us, rounds, 0.5),
        .p50_us = bench_quantile(self->p50_us, rounds, 0.5),
        .p99_us = bench_quantile(self->p99_us, rounds, 0.5),
    };
}

bench_outcome bench_compare_in(const bench_comparison *comparison, size_t rounds, uint64_t round_ms,
                               bool warms_up) {
    rounds = bench_quick() ? 1 : rounds;
    round_ms = bench_quick() ? QUICK_ROUND_MS : round_ms;
    const uint64_t warm_up_ms = bench_quick() ? QUICK_ROUND_MS : WARM_UP_MS;
    series baseline = {.side = &comparison->baseline}, contender = {.side = &comparison->contender};
    double ratios[ROUNDS];

    if (warms_up)
        bench_round_run(baseline.side, warm_up_ms, &baseline.next);
    bench_round_run(contender.side, warm_up_ms, &contender.next);
    for (size_t nth = 0; nth < rounds; nth++) {
        /* The sides take turns to go first, which cancels a steady drift. */
        measure(nth % 2 ? &contender : &baseline, nth, round_ms);
        measure(nth % 2 ? &baseline : &contender, nth, round_ms);
        ratios[nth] = comparison->by_server_time
                          ? baseline.server_cpu_us[nth] / contender.server_cpu_us[nth]
                          : contender.per_second[nth] / baseline.per_second[nth];
    }

    bench_outcome outcome = {
        .baseline = medians(&baseline, rounds),
        .contender = medians(&contender, rounds),
        .lowest_ratio = bench_quantile(ratios, rounds, 0),
        .highest_ratio = bench_quantile(ratios, rounds, 1),
    };
    outcome.ratio = comparison->by_server_time
                        ? outcome.baseline.server_cpu_us / outcome.contender.server_cpu_us
                        : outcome.contender.per_second / outcome.baseline.per_second;
    bench_report_comparison(comparison, &outcome);
    return outcome;
}

void bench_compare(bench_comparison comparison) {
    bench_compare_in(&comparison, ROUNDS,
                     comparison.by_server_time ? SERVER_TIME_ROUND_MS : ROUND_MS, true);
}
