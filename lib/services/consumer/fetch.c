/* Getting entries: the consumer's own pending ones, idle ones, and new ones. */
#include "services/consumer/state.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

/* Takes entries over. Those that come again go first, since they are older. */
static bool hold(pat_consumer *self, pat_stream_entries *entries, bool again) {
    const size_t count = entries->count;
    pat__entry_batch *const batch =
        count ? malloc(sizeof *batch + count * sizeof(pat__held_entry)) : NULL;
    if (!batch) {
        pat_stream_entries_clear(entries);
        return count == 0;
    }
    if (!pat__consumer_has_unfinished(self))
        pat__consumer_postpone_renewal(self);
    batch->entries = *entries;
    batch->references = count;
    *entries = (pat_stream_entries){0};
    pat__link *const before = again ? self->ready.next : &self->ready;
    for (size_t i = 0; i < count; i++) {
        batch->held[i] = (pat__held_entry){.batch = batch, .entry = &batch->entries.entries[i]};
        pat__list_init(&batch->held[i].link);
        pat__list_move(before, &batch->held[i].link);
    }
    self->held_count += count;
    return true;
}

void pat__consumer_release(pat_consumer *self, pat__held_entry *held) {
    pat__entry_batch *const batch = held->batch;
    pat__list_remove(&held->link);
    self->held_count--;
    if (--batch->references > 0)
        return;
    pat_stream_entries_clear(&batch->entries);
    free(batch);
}

static void report_error(pat_consumer *self, const pat_error *error) {
    if (error->status != PAT_ECANCELED)
        (self->started ? pat__service_error : pat__service_startup_error)(&self->service, error);
}

/* The group is made only when it seems to be missing, since a full server would refuse that. */
static void note_failure(pat_consumer *self, const pat_error *error) {
    if (error->status == PAT_ESERVER)
        self->server_error = *error;
    else
        report_error(self, error);
}

static void on_group_made(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    if (!pat__consumer_request_done(self, &self->claim, outcome)) {
        report_error(self, outcome);
        return;
    }
    /* Another consumer may have been quicker, so only a second refusal shows another cause. */
    if (self->started)
        pat__service_error(&self->service, &self->server_error);
    else if (self->group_tried && !self->created)
        report_error(self, &self->server_error);
    if (self->group_tried)
        self->claim.due_ms = pat__monotonic_ms() + pat__engine_backoff_ms(self->service.engine, 8);
    self->group_tried = true;
    self->server_error.status = PAT_OK;
}

/* A group that has vanished starts from the beginning, or it would miss what came meanwhile. */
static void make_group(pat_consumer *self) {
    const bool at_end = self->options.only_new && !self->started;
    pat_op op = pat_stream_create_group(
        self->stream, self->group, at_end ? pat_stream_end() : pat_stream_start(), &self->created);
    pat__consumer_request_start(self, &self->claim, &op, 1, NULL, on_group_made);
}

static void on_claimed(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    if (!pat__consumer_request_done(self, &self->claim, outcome)) {
        note_failure(self, outcome);
        return;
    }
    const pat_stream_id last = self->claimed.last;
    self->started = true;
    self->group_tried = false;
    if (self->claimed.count == 0) {
        const int64_t pause_ms = pat__min(self->options.retry_ms, self->options.claim_after_ms / 2);
        self->claim.due_ms = self->recovering ? 0 : pat__monotonic_ms() + pat__max(pause_ms, 1);
        self->cursor = pat_stream_start();
        self->recovering = false;
    } else if (hold(self, &self->claimed, true)) {
        self->cursor = last;
    } else {
        pat__consumer_request_done(self, &self->claim, &pat__no_memory);
        report_error(self, &pat__no_memory);
    }
}

/* One at a time: if an entry kills the process, only its own deliveries then go on rising. */
static void claim_one(pat_consumer *self) {
    pat__list *const lists[] = {&self->ready, &self->running, &self->finished, &self->reporting};
    pat_stream_id *const spared = malloc((self->held_count + 1) * sizeof *spared);
    pat__claim_options claim = {.own = self->recovering,
                                .idle_ms = self->options.claim_after_ms,
                                .after = self->cursor,
                                .max = 1,
                                .excluded = spared};
    if (!spared) {
        on_claimed(&pat__no_memory, self);
        return;
    }
    for (size_t i = 0; i < PAT__COUNT(lists); i++)
        PAT__EACH (at, lists[i])
            spared[claim.excluded_count++] = pat__held_at(at)->entry->id;
    pat_op op = pat__stream_claim(self->stream, self->group, self->name, &claim, &self->claimed);
    free(spared);
    pat__consumer_request_start(self, &self->claim, &op, 1, NULL, on_claimed);
}

static void on_read(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    self->backlogged = self->new_entries.count == (size_t)self->options.batch;
    if (outcome->status == PAT_OK && !hold(self, &self->new_entries, false))
        outcome = &pat__no_memory;
    if (pat__consumer_request_done(self, &self->read, outcome))
        return;
    self->recovery_due |= outcome->status == PAT_EINDOUBT || outcome == &pat__no_memory;
    note_failure(self, outcome);
}

/* A read that does not wait shares its round trip with the last batch's acknowledgement. */
static void read_new(pat_consumer *self) {
    pat_op op = pat_stream_read(self->stream, self->group, self->name, (size_t)self->options.batch,
                                self->backlogged ? 0 : PAT_MAX_DURATION_MS, &self->new_entries);
    pat__consumer_request_start(self, &self->read, &op, 1, NULL, on_read);
}

static bool has_room(const pat_consumer *self) {
    const size_t concurrency = (size_t)self->options.concurrency;
    return self->running_count < concurrency &&
           self->held_count <= 2 * (size_t)self->options.batch + concurrency;
}

/* The next entry to come again waits until the last is out of the way, and its outcome is sent. */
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
            make_group(self);
        return;
    }
    if (!has_room(self))
        return;
    if (pat__consumer_request_due(self, &self->claim)) {
        if (!may_claim(self))
            return;
        claim_one(self);
    }
    /* New entries wait for a walk that finds old ones, or a backlog of new ones would starve it. */
    const bool scanning = pat_stream_id_compare(self->cursor, pat_stream_start()) != 0;
    if (!scanning && !self->recovering && !self->recovery_due && pat__list_empty(&self->ready) &&
        pat__consumer_request_due(self, &self->read))
        read_new(self);
}
