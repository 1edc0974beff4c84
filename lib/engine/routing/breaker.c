#include "engine/routing/breaker.h"

#include "core/clock.h"
#include "core/number.h"
#include "engine/scheduler/request.h"

/* How long others may wait behind a probe, so that a server that is back serves them as well. */
enum { GRACE_MS = 50 };

void pat__gate_init(pat__gate *gate, pat__engine *engine) {
    *gate = (pat__gate){.engine = engine};
    pat__list_init(&gate->waiting);
    pat__error(&gate->cause, PAT_EUNAVAILABLE, "no server is known yet");
}

void pat__gate_close(pat__gate *gate) {
    pat__timer_stop(&gate->retry);
    pat__timer_stop(&gate->grace);
}

static pat_ticket ticket_of(const pat__command *command) {
    return pat__task_of(command)->request->ticket;
}

/* Failing one command removes no other: an operation ends only when all of its own are resolved. */
static void fail_probing(pat__gate *gate, pat_ticket spared) {
    PAT__EACH (at, &gate->waiting) {
        pat__command *const command = pat__command_at(at);
        if (command->delivery.probing && ticket_of(command) != spared)
            pat__command_fail(command, &gate->cause);
    }
}

static void on_grace_over(pat__timer *timer) {
    pat__gate *const gate = PAT__CONTAINER_OF(timer, pat__gate, grace);
    fail_probing(gate, gate->probe);
}

static bool is_outage_for(const pat__gate *gate, const pat__command *command, int64_t now) {
    const int64_t max_wait_ms =
        pat__max(gate->engine->config->timeout_ms, pat__timeout_of(gate->engine, command->op));
    return now - gate->down_since_ms >= max_wait_ms && !command->delivery.routed &&
           !command->op->wrote;
}

/* Decides whether a new command may wait in an outage. */
static bool admit_probe(pat__gate *gate, const pat__command *command, int64_t now) {
    if (gate->attempt_ms == 0 && now < gate->next_attempt_ms)
        return false;
    if (gate->probe == 0 || pat__list_empty(&gate->waiting)) {
        gate->probe = ticket_of(command);
        pat__timer_start(&gate->engine->timers, &gate->grace, now + GRACE_MS, on_grace_over);
    }
    return gate->probe == ticket_of(command) || pat__timer_is_active(&gate->grace);
}

bool pat__gate_add(pat__gate *gate, pat__command *command) {
    const int64_t now = gate->down_since_ms ? pat__monotonic_ms() : 0;
    command->delivery.probing = gate->down_since_ms && is_outage_for(gate, command, now);
    if (command->delivery.probing && !admit_probe(gate, command, now)) {
        pat__command_fail(command, &gate->cause);
        return false;
    }
    command->delivery.cause = gate->cause.message;
    pat__list_move(&gate->waiting, &command->link);
    return true;
}

bool pat__gate_begin_attempt(pat__gate *gate, const pat__address *address) {
    const int64_t now = pat__monotonic_ms();
    if (gate->attempt_ms != 0)
        return false;
    if (now < gate->next_attempt_ms) {
        pat__timer_start(&gate->engine->timers, &gate->retry, gate->next_attempt_ms, NULL);
        return false;
    }
    gate->attempt_ms = now;
    if (gate->down_since_ms == 0) {
        gate->down_since_ms = now;
        pat__error(&gate->cause, PAT_EUNAVAILABLE, "%s has not answered the connection",
                   pat__address_label(address).text);
    }
    return true;
}

void pat__gate_opened(pat__gate *gate) {
    gate->down_since_ms = gate->attempt_ms = 0;
    gate->probe = 0;
    pat__error(&gate->cause, PAT_EUNAVAILABLE, "the server is not reading what was sent before");
    pat__gate_close(gate);
}

void pat__gate_attempt_failed(pat__gate *gate, const pat_error *why) {
    /* An idle blocking client learns of this late, and should not then make its caller wait. */
    const int64_t failed_ms =
        pat__min(pat__monotonic_ms(), gate->attempt_ms + gate->engine->config->connect_ms);
    gate->next_attempt_ms = failed_ms + pat__engine_backoff_ms(gate->engine, gate->failures++);
    gate->attempt_ms = 0;
    gate->probe = 0;
    gate->cause = *why;
    if (why->status == PAT_EUNAVAILABLE) {
        fail_probing(gate, 0);
        return;
    }
    PAT__EACH (at, &gate->waiting)
        pat__command_fail(pat__command_at(at), why);
}

void pat__gate_lost(pat__gate *gate, const pat_error *why) {
    pat__error(&gate->cause, PAT_EUNAVAILABLE, "%s", why->message);
    /* The first loss reconnects at once. The count is reset by a reply, not by connecting. */
    if (gate->failures++ > 0)
        gate->next_attempt_ms =
            pat__monotonic_ms() + pat__engine_backoff_ms(gate->engine, gate->failures);
}
