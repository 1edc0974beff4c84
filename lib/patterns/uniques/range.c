/* A short range is counted by one PFCOUNT. Any other is merged in steps, between which the client
 * holds the partial result. Adopted keys may lie in several slots: each step then reads them with
 * GET, and sends the copies to be merged. */
#include "patterns/uniques/range.h"

#include "core/wire.h"
#include "patterns/uniques/merge_step.lua.h"
#include "patterns/uniques/store.lua.h"

static pat__step_fn read_merged, read_copies;

static int64_t periods_in_step(const pat__range_op *self) {
    return pat__min(self->last - self->next + 1, PAT__PERIODS_PER_STEP);
}

static bool is_last_step(const pat__range_op *self) {
    return self->last - self->next < PAT__PERIODS_PER_STEP;
}

static bool stores(const pat__range_op *self) {
    return self->into && is_last_step(self);
}

static bool counts_natively(const pat__range_op *self) {
    return !self->into && !self->copies && self->last - self->first < PAT__PERIODS_PER_STEP;
}

static const pat__script *script_of_step(const pat__range_op *self) {
    return counts_natively(self) ? NULL : stores(self) ? &store_lua : &merge_step_lua;
}

static bool uses_adopted_keys(const pat__range_op *self) {
    return pat__has_template(self->op.handle) || (self->into && pat__has_template(self->into));
}

static void add_keys(pat__op *op, pat_str subject, int64_t first, int64_t last) {
    for (int64_t period = last; period >= first; period--)
        pat__periodic_key(op, op->handle, period, subject);
}

void pat__send_pfcount(pat__op *op, pat_str subject, int64_t first, int64_t last) {
    pat__send(op, PAT_READS, "PFCOUNT");
    add_keys(op, subject, first, last);
    pat__merge_equal(op);
}

/* The scratch key must be in the target's slot. */
static pat_str scratch_key(pat__range_op *self) {
    const bool beside_target = self->into && uses_adopted_keys(self);
    if (!self->scratch.ptr)
        self->scratch =
            pat__periodic_side_key(&self->op, beside_target ? self->into : self->op.handle,
                                   beside_target ? self->into_moment.chosen : self->last,
                                   self->subject, PAT__LIT("-scratch"));
    return self->scratch;
}

/* Adds what follows the sources' keys in a call of either script. */
static void add_target_and_partial(pat__range_op *self, pat_str partial) {
    pat__op *const op = &self->op;
    if (stores(self)) {
        pat__periodic_key(op, self->into, self->into_moment.chosen, self->subject);
        pat__periodic_arg_expiry(op, self->into,
                                 pat__periodic_expiry(self->into, &self->into_moment));
    }
    PAT__ARG(op, partial);
}

static void send_step(pat__range_op *self, pat_str partial) {
    pat__op *const op = &self->op;
    op->step = self->copies ? read_copies : read_merged;
    if (self->copies) {
        self->partial = pat__op_copy(op, &partial, 1);
        for (int64_t i = 0; i < periods_in_step(self); i++) {
            pat__send(op, PAT_READS, "GET");
            pat__periodic_key(op, op->handle, self->next + i, self->subject);
        }
        return;
    }
    if (counts_natively(self)) {
        pat__send_pfcount(op, self->subject, self->first, self->last);
    } else {
        pat__call(op, script_of_step(self));
        PAT__KEY(op, scratch_key(self));
        add_keys(op, self->subject, self->next, self->next + periods_in_step(self) - 1);
        add_target_and_partial(self, partial);
    }
    if (uses_adopted_keys(self))
        pat__tolerate_error(op);
}

static void read_copies(pat__op *op, const pat__replies *replies) {
    pat__range_op *const self = (pat__range_op *)op;
    const pat_str scratch = scratch_key(self);
    pat__digits digits;
    pat__call(op, script_of_step(self));
    PAT__KEY(op, scratch);
    for (size_t i = 0; i < replies->count; i++)
        PAT__KEY(op, scratch, pat__format_int(&digits, (int64_t)i));
    add_target_and_partial(self, self->partial);
    for (size_t i = 0; i < replies->count; i++) {
        pat_str copy = PAT__LIT("");
        if (!pat__reply_is_nil(replies->at[i]) && !pat__reply_text(replies->at[i], &copy))
            pat__op_unexpected(op);
        PAT__ARG(op, copy);
    }
    op->step = read_merged;
}

static void start_again_with_copies(pat__range_op *self) {
    self->copies = true;
    self->next = self->first;
    send_step(self, PAT__LIT(""));
}

static void read_merged(pat__op *op, const pat__replies *replies) {
    pat__range_op *const self = (pat__range_op *)op;
    pat_str partial;
    if (pat__reply_is_error(replies->at[0])) {
        /* The client had not yet learnt that the server wants one slot. */
        if (pat__is_cross_slot_error(op, replies->at[0], script_of_step(self)))
            start_again_with_copies(self);
    } else if (counts_natively(self) || stores(self)) {
        pat__step_count(op, replies);
    } else if (!pat__reply_unpack(replies->at[0], "ns", op->out, &partial)) {
        pat__op_unexpected(op);
    } else if (!is_last_step(self)) {
        self->next += PAT__PERIODS_PER_STEP;
        send_step(self, partial);
        pat__op_progress(op);
    }
}

/* Only a step knows the topology. */
static void choose_by_topology(pat__op *op, const pat__replies *none) {
    pat__range_op *const self = (pat__range_op *)op;
    (void)none;
    self->copies = op->needs_one_slot;
    send_step(self, PAT__LIT(""));
}

/* It may miss a period in the middle, for which read_merged() makes up. */
static bool spans_slots(pat__range_op *self) {
    pat__op *const op = &self->op;
    const pat_str first = pat__periodic_copy_key(op, op->handle, self->first, self->subject);
    return pat__key_slot(first) != pat__key_slot(scratch_key(self));
}

void pat__range_begin(pat__range_op *self, pat_str subject, int64_t first, int64_t last) {
    self->first = self->next = first;
    self->last = last;
    self->subject = pat__op_copy(&self->op, &subject, 1);
    if (uses_adopted_keys(self) && spans_slots(self))
        self->op.step = choose_by_topology;
    else
        send_step(self, PAT__LIT(""));
}
