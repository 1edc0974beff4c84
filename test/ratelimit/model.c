#include "model.h"

static wide divide_up(wide a, wide b) {
    return (a + b - 1) / b;
}

static wide token(const pat_ratelimit_options *rule) {
    return (wide)rule->window_ms * 1000;
}

static wide missing_at(const model *m, const pat_ratelimit_options *rule, int64_t now) {
    const wide missing = m->missing - (wide)(now - m->settled_ms) * 1000 * rule->limit;
    return missing > 0 ? missing : 0;
}

static int64_t used_at(const model *m, const pat_ratelimit_options *rule, int64_t now) {
    if (rule->algorithm == PAT_TOKEN_BUCKET)
        return (int64_t)divide_up(missing_at(m, rule, now), token(rule));
    const int64_t window = rule->period ? 1 : rule->window_ms;
    wide weighted = 0;
    for (const spending *one = m->spendings; one < m->spendings + m->count; one++) {
        if (rule->algorithm == PAT_FIXED_WINDOW) {
            weighted += now < one->window_end_ms ? (wide)one->units * window : 0;
            continue;
        }
        const int64_t windows_ago = now / window - one->at_ms / window;
        if (rule->algorithm == PAT_SLIDING_WINDOW ? now - one->at_ms < window : windows_ago == 0)
            weighted += (wide)one->units * window;
        else if (rule->algorithm == PAT_SLIDING_COUNTER && windows_ago == 1)
            weighted += (wide)one->units * (window - now % window);
    }
    return (int64_t)divide_up(weighted, window);
}

/* The least wait after which no more than target is in use. */
static int64_t wait_for(const model *m, const pat_ratelimit_options *rule, int64_t now,
                        int64_t target) {
    int64_t low = 0, high = 2 * PAT_MAX_DURATION_MS;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (used_at(m, rule, now + middle) <= target)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

void model_spend(model *m, const pat_ratelimit_options *rule, int64_t now, int64_t units) {
    m->missing = missing_at(m, rule, now) + units * token(rule);
    m->settled_ms = now;
    m->spendings[m->count++] = (spending){now, units, model_window_at(rule, now).end_ms,
                                          now * 1000 + (int64_t)divide_up(m->missing, rule->limit)};
}

pat_verdict model_check(model *m, const pat_ratelimit_options *rule, int64_t now, int64_t cost) {
    pat_verdict verdict = model_peek(m, rule, now, cost);
    if (verdict.allowed && cost > 0) {
        model_spend(m, rule, now, cost);
        verdict = model_peek(m, rule, now, 0);
        verdict.spent = cost;
    }
    return verdict;
}

pat_verdict model_peek(const model *m, const pat_ratelimit_options *rule, int64_t now,
                       int64_t cost) {
    const int64_t capacity = rule->burst ? rule->burst : rule->limit;
    const model_window window = model_window_at(rule, now);
    const int64_t length = window.end_ms - window.start_ms;
    pat_verdict verdict = {.limit = capacity, .never = cost > capacity};
    verdict.period_ms = rule->period ? length : 0;
    verdict.allowed = cost == 0 || used_at(m, rule, now) + cost <= capacity;
    if (!verdict.allowed)
        verdict.retry_after_ms = verdict.never ? length : wait_for(m, rule, now, capacity - cost);
    const int64_t used = used_at(m, rule, now);
    verdict.remaining = used < capacity ? capacity - used : 0;
    verdict.reset_after_ms = wait_for(m, rule, now, 0);
    verdict.more_after_ms = used ? wait_for(m, rule, now, capacity - verdict.remaining - 1) : 0;
    return verdict;
}

void model_refund(model *m, const pat_ratelimit_options *rule, int64_t now, size_t index,
                  int64_t cost) {
    spending *const one = &m->spendings[index];
    const int64_t units = cost < one->units ? cost : one->units;
    one->units -= units;
    const wide owed = (wide)(one->refilled_us - now * 1000) * rule->limit;
    const wide missing = missing_at(m, rule, now), asked = units * token(rule);
    if (owed > 0 && missing > 0) {
        m->missing = missing - (owed < asked ? owed : asked);
        m->settled_ms = now;
    }
}
