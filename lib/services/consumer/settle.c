/* Telling the server what became of entries, and that the others are still in hand.
 *
 * Only an acknowledgement is tried again. If anything else fails the entry stays pending, and comes
 * back when it has been idle for long enough. */
#include "services/consumer/state.h"

#include "core/clock.h"
#include "core/number.h"

#include <stdlib.h>

static void on_settled(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    pat_error *const reports = self->reports;
    pat__chore_done(self, &self->settle, outcome);
    self->reports = NULL;
    PAT__EACH (at, &self->settling) {
        pat__held *const held = pat__held_at(at);
        const pat_error *const report = reports ? &reports[held->report] : outcome;
        const bool failed = report->status != PAT_OK, cancelled = report->status == PAT_ECANCELED;
        if (failed && !cancelled)
            pat__life_trouble(&self->life, report);
        if (!failed && held->fate == PAT__BURY && self->options.on_dead)
            self->options.on_dead(self, held->entry, held->reason, self->options.arg);
        if (cancelled || (failed && held->fate == PAT__ACK && !self->life.stopping))
            pat__list_move(&self->finished, at);
        else
            pat__consumer_let_go(self, held);
    }
    free(reports);
}

/* An entry is claimed when it has been idle for claim_after_ms, so a pause is a head start. */
static pat__pending_update mark_of(const pat_consumer *self, const pat__held *held) {
    const pat_stream_entry *const entry = held->entry;
    if (held->fate == PAT__GIVE_BACK)
        return (pat__pending_update){entry->id, PAT_OFF,
                                     pat__max(entry->deliveries - !entry->lost, 0)};
    const int64_t longest_ms = self->options.claim_after_ms;
    int64_t pause_ms = self->options.retry_ms;
    for (int64_t i = 1; i < entry->deliveries && pause_ms < longest_ms; i++)
        pause_ms *= 2;
    return (pat__pending_update){entry->id, pat__max(longest_ms - pause_ms, 0), PAT_OFF};
}

/* Fills ops: a burial each, then one for all acknowledgements, and one for all marks. */
static size_t build(pat_consumer *self, pat_op *ops, pat_stream_id *ids,
                    pat__pending_update *marks) {
    size_t count = 0, id_count = 0, mark_count = 0;
    PAT__EACH (at, &self->settling) {
        pat__held *const held = pat__held_at(at);
        if (held->fate == PAT__ACK) {
            ids[id_count++] = held->entry->id;
        } else if (held->fate != PAT__BURY) {
            marks[mark_count++] = mark_of(self, held);
        } else {
            self->settle.awaited = true; /* A slow handler could part its two steps for good. */
            held->report = count;
            ops[count++] = pat_stream_bury(self->stream, self->group, held->entry, self->dead,
                                           pat_cstr(held->reason));
        }
    }
    PAT__EACH (at, &self->settling) {
        pat__held *const held = pat__held_at(at);
        if (held->fate != PAT__BURY)
            held->report = count + (held->fate != PAT__ACK && id_count > 0);
    }
    if (id_count > 0)
        ops[count++] = pat_stream_ack(self->stream, self->group, ids, id_count, NULL);
    if (mark_count > 0)
        ops[count++] =
            pat__stream_update_pending(self->stream, self->group, self->name, marks, mark_count);
    return count;
}

void pat__consumer_settle(pat_consumer *self) {
    if (pat__list_empty(&self->finished) || !pat__chore_due(self, &self->settle))
        return;
    pat__list_move_all(&self->settling, &self->finished);
    pat_op *const ops = malloc(self->held_count * sizeof *ops);
    pat_stream_id *const ids = malloc(self->held_count * sizeof *ids);
    pat__pending_update *const marks = malloc(self->held_count * sizeof *marks);
    self->reports = ops && ids && marks ? malloc(self->held_count * sizeof *self->reports) : NULL;
    if (self->reports)
        pat__chore_start(self, &self->settle, ops, build(self, ops, ids, marks), self->reports,
                         on_settled);
    else
        on_settled(&pat__no_memory, self);
    free(marks);
    free(ids);
    free(ops);
}

void pat__consumer_postpone_renewal(pat_consumer *self) {
    self->renew.due_ms = pat__monotonic_ms() + pat__max(self->options.claim_after_ms / 3, 1);
}

static void on_renewed(const pat_error *outcome, void *arg) {
    pat_consumer *const self = arg;
    if (!pat__chore_done(self, &self->renew, outcome) && outcome->status != PAT_ECANCELED)
        pat__life_trouble(&self->life, outcome);
}

void pat__consumer_renew(pat_consumer *self) {
    pat__list *const lists[] = {&self->ready, &self->running};
    if (!pat__consumer_has_work(self) || !pat__chore_due(self, &self->renew))
        return;
    pat__consumer_postpone_renewal(self);
    pat_stream_id *const ids = malloc(self->held_count * sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; ids && i < PAT__COUNT(lists); i++)
        PAT__EACH (at, lists[i])
            ids[count++] = pat__held_at(at)->entry->id;
    pat_op op = pat_stream_extend(self->stream, self->group, self->name, ids, count, NULL);
    free(ids);
    pat__chore_start(self, &self->renew, &op, 1, NULL, on_renewed);
}
