#include "engine/routing/breaker.h"

#include "core/clock.h"
#include "core/number.h"

enum { SHORTEST_GRACE_MS = 5, LONGEST_GRACE_MS = 50 };

static void forget_cause(pat__breaker *breaker) {
    pat__error(&breaker->cause, PAT_EUNAVAILABLE, "%s has not answered the connection",
               pat__address_label(breaker->address).text);
}

void pat__breaker_init(pat__breaker *breaker, pat__reactor *reactor, const pat__address *address,
                       bool writes_only) {
    *breaker = (pat__breaker){.reactor = reactor, .address = address, .writes_only = writes_only};
    pat__list_init(&breaker->held);
    forget_cause(breaker);
}

void pat__breaker_destroy(pat__breaker *breaker) {
    pat__timer_stop(&breaker->grace);
}

void pat__breaker_report(const pat__breaker *breaker, pat_event_kind kind, const char *detail) {
    pat__monitor_report(
        breaker->reactor->monitor, breaker->address,
        (pat_event){.kind = kind, .detail = detail, .writes_only = breaker->writes_only});
}

/* Failing an operation that has written would leave it in doubt, so it keeps its whole timeout. */
static bool rejects(const pat__breaker *breaker, const pat__command *command, int64_t now) {
    return breaker->state == PAT__BREAKER_OPEN &&
           command->op->timeout_ms <= now - breaker->down_since_ms &&
           !pat__op_may_have_written(command->op);
}

static void reject_held(pat__breaker *breaker, int64_t now) {
    pat__timer_stop(&breaker->grace);
    PAT__EACH (at, &breaker->held)
        if (rejects(breaker, pat__command_at(at), now))
            pat__command_fail(pat__command_at(at), &breaker->cause);
}

static void on_grace_over(pat__timer *timer) {
    reject_held(PAT__CONTAINER_OF(timer, pat__breaker, grace), pat__monotonic_ms());
}

static void begin_grace(pat__breaker *breaker, int64_t now) {
    const int64_t grace_ms =
        pat__min(pat__max(3 * breaker->connect_ms, SHORTEST_GRACE_MS), LONGEST_GRACE_MS);
    breaker->next_retry_ms = now;
    pat__timer_start(&breaker->reactor->timers, &breaker->grace, now + grace_ms, on_grace_over);
}

bool pat__breaker_stop(pat__breaker *breaker, pat__command *command) {
    const int64_t now = breaker->reactor->now_ms;
    if (breaker->state == PAT__BREAKER_OPEN &&
        now - pat__max(breaker->last_command_ms, breaker->last_probed_ms) >= PAT__BREAKER_PAUSE_MS)
        begin_grace(breaker, now);
    breaker->last_command_ms = now;
    if (!pat__timer_is_active(&breaker->grace) && rejects(breaker, command, now)) {
        pat__command_fail(command, &breaker->cause);
        return false;
    }
    command->delivery.obstacle = breaker->cause.message;
    pat__command_move(command, PAT__HELD, &breaker->held);
    return true;
}

/* Nobody knows what the server did while the client was idle. After such a gap, a failure belongs
 * to the old outage only if that had already lasted long. */
static bool continues_outage(const pat__breaker *breaker, int64_t since_ms) {
    const int64_t timeout_ms = breaker->reactor->config->connect_ms;
    return breaker->down_since_ms != 0 &&
           (breaker->state == PAT__BREAKER_OPEN ||
            since_ms - breaker->last_failure_ms <= timeout_ms ||
            (!breaker->recovered &&
             breaker->last_failure_ms - breaker->down_since_ms >= timeout_ms / 2));
}

static void note(pat__breaker *breaker, const pat_error *cause, int64_t since_ms, bool hold) {
    const int64_t now = pat__monotonic_ms();
    if (!continues_outage(breaker, since_ms))
        breaker->down_since_ms = since_ms;
    breaker->last_failure_ms = now;
    breaker->recovered = false;
    pat__error(&breaker->cause, PAT_EUNAVAILABLE, "%s", cause->message);
    if (hold && breaker->state == PAT__BREAKER_CLOSED)
        breaker->state = PAT__BREAKER_HOLDING;

    /* A slow command that keeps no other waiting is no outage. */
    const bool was_felt =
        breaker->last_command_ms >= breaker->down_since_ms || !pat__list_empty(&breaker->held);
    if (breaker->state != PAT__BREAKER_OPEN && was_felt &&
        now >= pat__breaker_opens_at_ms(breaker)) {
        breaker->state = PAT__BREAKER_OPEN;
        pat__breaker_report(breaker, PAT_EVENT_BREAKER_OPENED, breaker->cause.message);
    }
    if (breaker->state == PAT__BREAKER_OPEN)
        reject_held(breaker, now);
}

void pat__breaker_note_failure(pat__breaker *breaker, const pat_error *cause, int64_t since_ms) {
    if (breaker->recovered)
        breaker->down_since_ms = 0;
    note(breaker, cause, since_ms, true);
}

void pat__breaker_note_refusal(pat__breaker *breaker, const pat_error *cause, bool hold) {
    breaker->last_command_ms = pat__monotonic_ms();
    note(breaker, cause, breaker->last_command_ms, hold);
}

/* Each probe is a new connection, so a server that still serves reads is probed less often. */
void pat__breaker_back_off(pat__breaker *breaker, int64_t from_ms) {
    const int64_t now = pat__monotonic_ms(), opens_at_ms = pat__breaker_opens_at_ms(breaker);
    const unsigned failures = breaker->consec_failures++;
    breaker->next_retry_ms =
        from_ms + (breaker->writes_only
                       ? 2 * pat__reactor_backoff_ms(breaker->reactor, failures + 2)
                       : pat__reactor_backoff_ms(breaker->reactor, failures));
    if (breaker->down_since_ms != 0 && opens_at_ms > now)
        breaker->next_retry_ms = pat__min(breaker->next_retry_ms, opens_at_ms);
}

void pat__breaker_recover(pat__breaker *breaker, const char *how) {
    const bool was_open = breaker->state == PAT__BREAKER_OPEN;
    breaker->state = PAT__BREAKER_CLOSED;
    breaker->recovered = true;
    forget_cause(breaker);
    pat__timer_stop(&breaker->grace);
    if (was_open)
        pat__breaker_report(breaker, PAT_EVENT_BREAKER_CLOSED, how);
}

void pat__breaker_reset(pat__breaker *breaker, const char *how) {
    breaker->down_since_ms = breaker->next_retry_ms = 0;
    breaker->consec_failures = 0;
    pat__breaker_recover(breaker, how);
}
