/* Fetches entries: first the consumer's own pending ones, then idle ones of others and new ones. */
#include "services/consumer/state.h"

#include "core/clock.h"
#include "core/number.h"

#include <limits.h>
#include <stdlib.h>

static void report_error(pat_consumer *self, const pat_error *error) {
    if (error->status == PAT_ECANCELED)
        return;
    if (self->started)
        pat__service_error(&self->service, error);
    else
        pat__service_startup_error(&self->service, error);
}

/* A server error may mean that the group is missing. The group is created only then, because a
 * server that is out of memory refuses XGROUP CREATE even if the group exists. */
static void on_fetch_failed(pat_consumer *self, const pat_error *error) {
    if (error->status == PAT_ESERVER)
        self->server_error = *error;
    else
        report_error(self, error);
}

static void on_group_created(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    if (!pat__consumer_request_done(self, &self->claim, outcome)) {
        report_error(self, outcome);
        return;
    }
    /* At start-up a missing group is no error. If the group turns out to exist, another consumer
     * may have just created it, so the fetch's error is reported only when it happens again. */
    if (self->started)
        pat__service_error(&self->service, &self->server_error);
    else if (self->group_tried && !self->created)
        report_error(self, &self->server_error);
    if (self->group_tried) /* Creating the group did not help, so the next fetch is in no hurry. */
        self->claim.due_ms =
            pat__monotonic_ms() + pat__engine_backoff_ms(self->service.engine, UINT_MAX);
    self->group_tried = true;
    self->server_error.status = PAT_OK;
}

/* A group that was deleted under a running consumer is created at the start of the stream even with
 * only_new, so that the entries added meanwhile are not missed. */
static void create_group(pat_consumer *self) {
    const bool at_end = self->options.only_new && !self->started;
    pat_op op = pat_stream_create_group(
        self->stream, self->group, at_end ? pat_stream_end() : pat_stream_start(), &self->created);
    pat__consumer_request_start(self, &self->claim, &op, 1, NULL, on_group_created);
}

static void on_claimed(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    if (!pat__consumer_request_done(self, &self->claim, outcome)) {
        on_fetch_failed(self, outcome);
        return;
    }
    const pat_stream_id last = self->claimed.last;
    self->started = true;
    self->group_tried = false;
    if (self->claimed.count == 0) { /* The scan is complete. */
        const int64_t pause_ms = pat__min(self->options.retry_ms, self->options.claim_after_ms / 2);
        self->claim.due_ms = self->recovering ? 0 : pat__monotonic_ms() + pat__max(pause_ms, 1);
        self->cursor = pat_stream_start();
        self->recovering = false;
    } else if (pat__consumer_hold(self, &self->claimed, true)) {
        self->cursor = last;
    } else {
        pat__consumer_request_done(self, &self->claim, &pat__no_memory);
        report_error(self, &pat__no_memory);
    }
}

/* Claims one entry at a time, so that an entry that crashes the process raises only its own
 * delivery count. */
static void claim_one(pat_consumer *self) {
    pat__list *const lists[] = {&self->ready, &self->running, &self->finished, &self->reporting};
    pat_stream_id *const held_ids = malloc((self->held_count + 1) * sizeof *held_ids);
    pat__claim_options claim = {.own = self->recovering,
                                .idle_ms = self->options.claim_after_ms,
                                .after = self->cursor,
                                .max = 1,
                                .excluded = held_ids};
    if (!held_ids) {
        on_claimed(&pat__no_memory, self);
        return;
    }
    for (size_t i = 0; i < PAT__COUNT(lists); i++)
        PAT__EACH (at, lists[i])
            held_ids[claim.excluded_count++] = pat__held_at(at)->entry->id;
    pat_op op = pat__stream_claim(self->stream, self->group, self->name, &claim, &self->claimed);
    free(held_ids);
    pat__consumer_request_start(self, &self->claim, &op, 1, NULL, on_claimed);
}

static void on_read(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    self->backlogged = self->new_entries.count == (size_t)self->pace.read_size;
    if (outcome->status == PAT_OK && !pat__consumer_hold(self, &self->new_entries, false))
        outcome = &pat__no_memory;
    if (pat__consumer_request_done(self, &self->read, outcome))
        return;
    /* The server may have delivered entries that were lost. They are now pending. */
    if (outcome->status == PAT_EINDOUBT || outcome == &pat__no_memory)
        self->recovery_due = true;
    on_fetch_failed(self, outcome);
}

/* With a backlog the read does not block, so it can share a round trip with the acknowledgements.
 */
static void read_new(pat_consumer *self) {
    pat_op op = pat_stream_read(self->stream, self->group, self->name,
                                pat__pace_next_read(&self->pace, &self->options),
                                self->backlogged ? 0 : PAT_MAX_DURATION_MS, &self->new_entries);
    pat__consumer_request_start(self, &self->read, &op, 1, NULL, on_read);
}

static bool has_room(const pat_consumer *self) {
    const size_t concurrency = (size_t)self->options.concurrency;
    return self->running_count < concurrency &&
           self->held_count <= 2 * (size_t)self->options.batch + concurrency;
}

/* Not while an outcome waits to be sent, or a claimed entry waits for the handler. Such an entry is
 * at the front of the ready list, and has been delivered more than once. */
static bool may_claim(const pat_consumer *self) {
    return pat__list_empty(&self->finished) &&
           (pat__list_empty(&self->ready) ||
            pat__held_at(self->ready.next)->entry->deliveries == 1);
}

void pat__consumer_fetch(pat_consumer *self) {
    if (self->recovery_due && self->claim.ticket == 0) {
        self->recovery_due = false;
        self->recovering = true;
        self->cursor = pat_stream_start();
        self->claim.due_ms = self->read.due_ms;
    }
    if (self->server_error.status != PAT_OK) {
        if (pat__consumer_request_due(self, &self->claim))
            create_group(self);
        return;
    }
    if (!has_room(self))
        return;
    if (pat__consumer_request_due(self, &self->claim)) {
        if (!may_claim(self))
            return;
        claim_one(self);
    }
    /* Nothing new is read during a scan that is finding idle entries: a backlog would starve it. */
    const bool scanning = pat_stream_id_compare(self->cursor, pat_stream_start()) != 0;
    if (!scanning && !self->recovering && !self->recovery_due && pat__list_empty(&self->ready) &&
        pat__consumer_request_due(self, &self->read))
        read_new(self);
}
