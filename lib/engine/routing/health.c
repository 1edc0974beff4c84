#include "engine/routing/health.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/server_error.h"

enum {
    TEND_MS = 200,
    UNATTENDED_MS = 2 * TEND_MS, /* The loop did not run, or the blocking client was not called. */
    IDLE_MS = 10000,             /* After so long without a command, probing pauses. */
    SHORTEST_OVERDUE_MS = 20,
    PROBE_TIMEOUT_MS = 750 /* A probe that hangs is soon replaced: its packets may be lost. */
};

void pat__health_init(pat__health *health, pat__reactor *reactor, const pat__address *address,
                      pat__recovered_fn *recovered) {
    *health = (pat__health){.recovered = recovered};
    pat__breaker_init(&health->all, reactor, address, false);
    pat__breaker_init(&health->writes, reactor, address, true);
}

void pat__health_destroy(pat__health *health) {
    pat__probe_stop(&health->probe);
    pat__probe_stop(&health->long_probe);
    pat__timer_stop(&health->timer);
    pat__breaker_destroy(&health->all);
    pat__breaker_destroy(&health->writes);
}

void pat__health_watch_memory(pat__health *health, const pat__command *write,
                              const redisReply *error) {
    const pat__breaker *const writes = &health->writes;
    if (!error && write->op->kind == health->full.kind) {
        if (health->full.is_reported)
            pat__breaker_report(writes, PAT_EVENT_BREAKER_CLOSED, "the server has memory again");
        health->full.kind = NULL;
        health->full.is_reported = false;
    } else if (error && pat__status_of_error(error) == PAT_EFULL) {
        const int64_t now = pat__monotonic_ms();
        pat_error why;
        health->full.since_ms = health->full.kind ? health->full.since_ms : now;
        health->full.kind = write->op->kind;
        if (health->full.is_reported ||
            now - health->full.since_ms < writes->reactor->config->connect_ms)
            return;
        health->full.is_reported = true;
        pat__describe_server_error(error, &why);
        pat__breaker_report(writes, PAT_EVENT_BREAKER_OPENED, why.message);
    }
}

static pat__breaker *probed_breaker(pat__health *health, const pat__probe *probe) {
    return probe->options.writes ? &health->writes : &health->all;
}

static void recover(pat__health *health, pat__breaker *breaker) {
    pat__breaker_recover(breaker, breaker->writes_only ? "the server accepts writes again"
                                                       : "the server answers again");
    health->recovered(health, breaker);
}

static void on_long_probe_done(pat__probe *probe, const pat_error *failure) {
    pat__health *const health = PAT__CONTAINER_OF(probe, pat__health, long_probe);
    if (!failure)
        recover(health, probed_breaker(health, probe));
}

static void start_long_probe(pat__health *health, const pat__breaker *breaker) {
    pat__probe_options options = health->probe.options;
    if (health->long_probe.connection || options.timeout_ms >= breaker->reactor->config->connect_ms)
        return;
    options.timeout_ms = breaker->reactor->config->connect_ms;
    pat__probe_start(&health->long_probe, breaker->reactor, breaker->address, options,
                     on_long_probe_done);
}

static void on_probe_done(pat__probe *probe, const pat_error *failure) {
    pat__health *const health = PAT__CONTAINER_OF(probe, pat__health, probe);
    pat__breaker *const breaker = probed_breaker(health, probe);
    const int64_t now = pat__monotonic_ms();
    if (!failure) {
        recover(health, breaker);
        return;
    }
    if (now - probe->asked_ms >= probe->options.timeout_ms)
        start_long_probe(health, breaker);
    if (now - health->last_tended_ms < UNATTENDED_MS) {
        /* Otherwise the failure may be long past, and the next probe starts at once. */
        pat__breaker_note_failure(breaker, failure, probe->asked_ms);
        pat__breaker_back_off(breaker, probe->asked_ms);
    }
}

static void start_probe(pat__health *health, pat__breaker *breaker) {
    const pat__probe_options options = {
        .writes = breaker->writes_only,
        .asks_cluster = strstr(breaker->cause.message, "CLUSTERDOWN") != NULL,
        .timeout_ms = pat__min(PROBE_TIMEOUT_MS, breaker->reactor->config->connect_ms)};
    if (!pat__probe_start(&health->probe, breaker->reactor, breaker->address, options,
                          on_probe_done))
        pat__breaker_back_off(breaker, breaker->reactor->now_ms);
}

/* A probe that is overdue shows that the outage goes on, well before it times out. Returns when to
 * look again. */
static int64_t watch_probe(pat__health *health, pat__breaker *breaker, int64_t now) {
    const int64_t since_ms = health->probe.connection->last_active_ms;
    const int64_t overdue_ms = since_ms + pat__max(SHORTEST_OVERDUE_MS, 3 * breaker->connect_ms);
    if (breaker->state == PAT__BREAKER_OPEN)
        return INT64_MAX;
    if (now < overdue_ms)
        return overdue_ms;
    pat__breaker_note_failure(breaker, &breaker->cause, since_ms);
    return pat__breaker_opens_at_ms(breaker) > now ? pat__breaker_opens_at_ms(breaker) : INT64_MAX;
}

static pat__breaker *breaker_to_probe(pat__health *health, int64_t now) {
    pat__breaker *const breaker =
        pat__breaker_passes(&health->all) ? &health->writes : &health->all;
    const bool is_needed =
        !pat__list_empty(&breaker->held) || now - health->last_command_ms < IDLE_MS;
    return !pat__breaker_passes(breaker) && is_needed ? breaker : NULL;
}

bool pat__health_tend(pat__health *health) {
    pat__reactor *const reactor = health->all.reactor;
    const int64_t now = reactor->now_ms;
    pat__breaker *const breaker = breaker_to_probe(health, now);
    if (health->probe.connection && breaker != probed_breaker(health, &health->probe))
        pat__probe_stop(&health->probe);
    if (health->long_probe.connection && breaker != probed_breaker(health, &health->long_probe))
        pat__probe_stop(&health->long_probe);
    if (!breaker)
        return false;
    if (!health->probe.connection && now >= breaker->next_retry_ms)
        start_probe(health, breaker);
    const int64_t next_ms =
        health->probe.connection ? watch_probe(health, breaker, now) : breaker->next_retry_ms;
    pat__timer_start(&reactor->timers, &health->timer, pat__min(next_ms, now + TEND_MS), NULL);
    if (now - health->last_tended_ms >= PAT__BREAKER_PAUSE_MS)
        health->tended_since_ms = now;
    else if (now - health->tended_since_ms >= PAT__BREAKER_PAUSE_MS)
        breaker->last_probed_ms = now;
    health->last_tended_ms = now;
    reactor->has_background_work = true;
    return true;
}
