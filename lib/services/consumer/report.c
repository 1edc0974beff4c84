/* Sends the outcomes of finished entries, and renews the unfinished ones so that they are not
 * claimed.
 *
 * Only a failed acknowledgement is retried. After any other failure the entry stays pending, and is
 * claimed once it has been idle for long enough. */
#include "services/consumer/state.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

static void on_reported(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    pat_error *const errors = self->report_errors;
    pat__consumer_request_done(self, &self->report, outcome);
    self->report_errors = NULL;
    PAT__EACH (at, &self->reporting) {
        pat__held_entry *const held = pat__held_at(at);
        const pat_error *const error = errors ? &errors[held->op_index] : outcome;
        const bool failed = error->status != PAT_OK, cancelled = error->status == PAT_ECANCELED;
        if (failed && !cancelled)
            pat__service_error(&self->service, error);
        if (!failed && held->action == PAT__DEAD_LETTER && self->options.on_dead)
            self->options.on_dead(self, held->entry, held->reason, self->options.arg);
        if (cancelled || (failed && held->action == PAT__ACK && !self->service.stopping))
            pat__list_move(&self->finished, at);
        else
            pat__consumer_release(self, held);
    }
    free(errors);
}

/* An entry can be claimed once it has been idle for claim_after_ms. For a retry, its idle time is
 * backdated so that this happens after the retry delay. */
static pat__pending_update pending_update_of(const pat_consumer *self,
                                             const pat__held_entry *held) {
    const pat_stream_entry *const entry = held->entry;
    if (held->action == PAT__GIVE_BACK) {
        /* This delivery is taken off the count. That of a lost entry was never added. */
        const int64_t deliveries = entry->lost ? entry->deliveries : entry->deliveries - 1;
        return (pat__pending_update){
            .id = entry->id, .idle_ms = PAT_OFF, .deliveries = pat__max(deliveries, 0)};
    }
    const int64_t longest_ms = self->options.claim_after_ms;
    int64_t delay_ms = self->options.retry_ms;
    for (int64_t i = 1; i < entry->deliveries && delay_ms < longest_ms; i++)
        delay_ms *= 2;
    return (pat__pending_update){
        .id = entry->id, .idle_ms = pat__max(longest_ms - delay_ms, 0), .deliveries = PAT_OFF};
}

/* Fills ops with one operation for each dead entry, one for all acknowledgements, and one for all
 * entries that are retried or given back. Returns how many that is. */
static size_t build_ops(pat_consumer *self, pat_op *ops, pat_stream_id *ids,
                        pat__pending_update *updates) {
    size_t count = 0, id_count = 0, update_count = 0;
    PAT__EACH (at, &self->reporting) {
        pat__held_entry *const held = pat__held_at(at);
        if (held->action == PAT__ACK) {
            ids[id_count++] = held->entry->id;
        } else if (held->action != PAT__DEAD_LETTER) {
            updates[update_count++] = pending_update_of(self, held);
        } else {
            /* This takes two steps, and a slow handler could make it time out between them. */
            self->report.blocks_handlers = true;
            held->op_index = count;
            ops[count++] = pat_stream_bury(self->stream, self->group, held->entry, self->dead,
                                           pat_cstr(held->reason));
        }
    }
    const size_t ack_index = count;
    if (id_count > 0)
        ops[count++] = pat_stream_ack(self->stream, self->group, ids, id_count, NULL);
    const size_t update_index = count;
    if (update_count > 0)
        ops[count++] = pat__stream_update_pending(self->stream, self->group, self->name, updates,
                                                  update_count);
    PAT__EACH (at, &self->reporting) {
        pat__held_entry *const held = pat__held_at(at);
        if (held->action != PAT__DEAD_LETTER)
            held->op_index = held->action == PAT__ACK ? ack_index : update_index;
    }
    return count;
}

void pat__consumer_report(pat_consumer *self) {
    if (pat__list_empty(&self->finished) || !pat__consumer_request_due(self, &self->report))
        return;
    pat__list_move_all(&self->reporting, &self->finished);
    pat_op *const ops = malloc(self->held_count * sizeof *ops);
    pat_stream_id *const ids = malloc(self->held_count * sizeof *ids);
    pat__pending_update *const updates = malloc(self->held_count * sizeof *updates);
    self->report_errors =
        ops && ids && updates ? malloc(self->held_count * sizeof *self->report_errors) : NULL;
    if (self->report_errors)
        pat__consumer_request_start(self, &self->report, ops, build_ops(self, ops, ids, updates),
                                    self->report_errors, on_reported);
    else
        on_reported(&pat__no_memory, self);
    free(updates);
    free(ids);
    free(ops);
}

static void on_renewed(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    if (!pat__consumer_request_done(self, &self->renew, outcome) &&
        outcome->status != PAT_ECANCELED)
        pat__service_error(&self->service, outcome);
}

void pat__consumer_renew(pat_consumer *self) {
    pat__list *const lists[] = {&self->ready, &self->running};
    if (!pat__consumer_has_unfinished(self) || !pat__consumer_request_due(self, &self->renew))
        return;
    pat__consumer_postpone_renewal(self);
    pat_stream_id *const ids = malloc(self->held_count * sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; ids && i < PAT__COUNT(lists); i++)
        PAT__EACH (at, lists[i])
            ids[count++] = pat__held_at(at)->entry->id;
    pat_op op = pat_stream_extend(self->stream, self->group, self->name, ids, count, NULL);
    free(ids);
    pat__consumer_request_start(self, &self->renew, &op, 1, NULL, on_renewed);
}
