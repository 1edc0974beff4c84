/* Checking one limit or several. */
#include "patterns/ratelimit/check.h"

#include "core/clock.h"
#include "core/number.h"
#include "patterns/ratelimit/adopted.h"
#include "patterns/ratelimit/check_all.lua.h"
#include "patterns/ratelimit/deny_cache.h"
#include "patterns/ratelimit/look.lua.h"
#include "patterns/ratelimit/verdict.h"

void pat__check_sum_up(pat__check_op *self) {
    pat_verdict *const each = pat__verdicts_of(self);
    size_t decisive = 0;
    for (size_t i = 0; i < self->count; i++) {
        const pat_ratelimit *const limiter = self->charges[i].limiter;
        pat_verdict *const verdict = &each[i];
        const int64_t window_ms = pat__window_length_ms(limiter, &self->charges[i].moment);
        verdict->limit =
            pat__or_default(verdict->limit, limiter->capacity); /* A fallback sets its own. */
        verdict->period_ms = pat__has_period(&limiter->windows) ? window_ms : 0;
        verdict->never |= pat__can_never_fit(&self->charges[i]);
        verdict->allowed &= !pat__is_hopeless(&self->charges[i]);
        if (verdict->never || limiter->capacity == 0)
            verdict->retry_after_ms = window_ms;
        if (limiter->capacity == PAT_OFF && verdict->allowed)
            verdict->remaining = INT64_MAX;
        const pat_verdict *const best = &each[decisive];
        if (verdict->never != best->never ? verdict->never
            : verdict->retry_after_ms != best->retry_after_ms
                ? verdict->retry_after_ms > best->retry_after_ms
                : verdict->remaining < best->remaining)
            decisive = i;
    }
    const bool spends = self->spends && each[decisive].allowed && !each[decisive].degraded;
    for (size_t i = 0; spends && i < self->count; i++)
        each[i].spent = self->charges[i].limiter->capacity > 0 ? self->charges[i].cost : 0;
    if (pat__is_several(self)) {
        pat_verdicts *const all = self->base.op.out;
        all->allowed = each[decisive].allowed;
        all->degraded = each[decisive].degraded;
        all->decisive = decisive;
        all->retry_after_ms = each[decisive].retry_after_ms;
        all->count = self->count;
    }
}

static bool uses_cache(const pat__charge *one) {
    return one->limiter->cache && one->cost > 0 && !pat__is_hopeless(one);
}

/* The earliest time, on the cache's clock, from which the verdict's waits may count. */
static int64_t measured_from_ms(const pat__check_op *self, const pat__charge *one) {
    if (one->limiter->clock.now_ms)
        return one->asked_ms;
    return (one->limiter->key_names_window ? one->asked_ms : self->base.op.started_ms) - 1;
}

static void update_caches(const pat__check_op *self) {
    const pat_verdict *const each = pat__verdicts_of(self);
    /* A shorter denial is not kept: it would answer the next such list with too short a wait. */
    int64_t uncached_wait_ms = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!uses_cache(&self->charges[i]))
            uncached_wait_ms = pat__max(uncached_wait_ms, each[i].retry_after_ms);
    for (size_t i = 0; i < self->count; i++) {
        const pat__charge *const one = &self->charges[i];
        const bool clocked = one->limiter->clock.now_ms;
        if (!uses_cache(one))
            continue;
        if (each[i].spent > 0)
            pat__deny_cache_spent(one->limiter, one->id);
        else if (self->purpose == PAT__CHECK && !each[i].allowed &&
                 each[i].retry_after_ms >= uncached_wait_ms)
            pat__deny_cache_add(one->limiter, one->id, one->cost, measured_from_ms(self, one),
                                clocked ? one->moment.now_ms : pat__monotonic_ms() + 1, &each[i]);
    }
}

/* What a script is asked to spend. A cost that can never fit is denied here, so it only looks. */
static int64_t cost_to_send(const pat__charge *one) {
    return one->cost <= one->limiter->capacity ? one->cost : 0;
}

/* Whether the check is for spend.h, and not for the scripts that take a list. */
static bool is_single_spend(const pat__check_op *self) {
    return self->spends && !pat__is_several(self);
}

static bool make_verdicts(const pat__check_op *self, pat__report *reports, int64_t server_us) {
    bool all_spent = self->spends;
    for (size_t i = 0; i < self->count; i++)
        all_spent &= !reports[i].refused;
    for (size_t i = 0; i < self->count; i++) {
        const pat__charge *const one = &self->charges[i];
        const pat_ratelimit *const limiter = one->limiter;
        if (!all_spent && !reports[i].refused &&
            !pat__state_unspend(limiter, &reports[i].state, cost_to_send(one), true))
            return false;
        if (!pat__verdict_from_report(limiter, &one->moment, server_us, one->cost, &reports[i],
                                      &pat__verdicts_of(self)[i]))
            return false;
    }
    return true;
}

/* For what is decided without the server: nothing is known of the limits that did not decide. */
static void assume_room(pat__check_op *self, bool degraded) {
    for (size_t i = 0; i < self->count; i++)
        pat__verdicts_of(self)[i] =
            (pat_verdict){.allowed = true,
                          .degraded = degraded,
                          .cached = self->cached != NULL,
                          .remaining = pat__max(0, self->charges[i].limiter->capacity)};
    if (self->cached)
        pat__verdicts_of(self)[self->cached_at] = *self->cached;
}

void pat__check_read(pat__op *op, const pat__replies *replies) {
    pat__check_op *const self = (pat__check_op *)op;
    pat__report reports[PAT_MAX_CHARGES];
    int64_t server_us;
    if (replies->count == 0) {
        assume_room(self, false);
        pat__check_sum_up(self);
        return;
    }
    if (pat__reply_is_error(replies->at[0])) {
        pat__adopted_fail(op, replies->at[0], self->script);
        return;
    }
    const bool valid =
        is_single_spend(self)
            ? pat__read_spend(&self->base, replies, self->only.moment.now_ms, reports, &server_us)
            : pat__unpack_reply(replies, reports, self->count, &server_us);
    if (!valid || !make_verdicts(self, reports, server_us)) {
        pat__op_unexpected(op);
        return;
    }
    pat__check_sum_up(self);
    update_caches(self);
}

/* The fallbacks spend all or nothing. If another thread takes the room between the look and the
 * spending, what was spent is given back. */
static void ask_fallbacks(pat__check_op *self) {
    pat_verdict *const each = pat__verdicts_of(self);
    bool all_fit = true;
    for (int pass = 0; pass <= self->spends && all_fit; pass++)
        for (size_t i = 0; i < self->count; i++) {
            const pat__charge *const one = &self->charges[i];
            if (!one->limiter->fallback || one->limiter->capacity <= 0)
                continue;
            each[i] = pat__fallback_check(pat__local_count_of(one), one->cost,
                                          pass == 0 ? PAT__LOOK : PAT__SPEND);
            all_fit &= each[i].allowed;
        }
    for (size_t i = 0; !all_fit && i < self->count; i++) {
        if (each[i].spent == 0)
            continue;
        const pat__local_count count = pat__local_count_of(&self->charges[i]);
        pat__fallback_refund(count, each[i].spent, each[i].receipt);
        each[i] = pat__fallback_check(count, 0, PAT__LOOK);
    }
}

bool pat__check_survive_outage(pat__check_op *self) {
    pat__op *const op = &self->base.op;
    bool survives = op->status == PAT_EUNAVAILABLE || op->status == PAT_EINDOUBT ||
                    op->status == PAT_EOVERLOADED || op->status == PAT_EFULL;
    for (size_t i = 0; survives && i < self->count; i++) {
        const pat__charge *const one = &self->charges[i];
        survives = one->limiter->fallback || (one->limiter->fail_open && !pat__is_hopeless(one));
    }
    if (!survives || self->count == 0)
        return false;
    op->status = PAT_OK;
    op->degraded = !self->cached;
    assume_room(self, op->degraded);
    if (op->degraded)
        ask_fallbacks(self);
    pat__check_sum_up(self);
    return true;
}

void pat__check_end(pat__op *op) {
    pat__check_op *const self = (pat__check_op *)op;
    pat__check_survive_outage(self);
    for (size_t i = 0; pat__is_several(self) && i < self->count; i++)
        pat__handle_release(self->charges[i].limiter);
}

static bool prepare(pat__check_op *self, const pat_charge *given) {
    pat__op *const op = &self->base.op;
    const pat_ratelimit *const limiter = given->limiter;
    pat__charge *const one = &self->charges[self->count];
    *one = (pat__charge){.limiter = limiter, .cost = given->cost};
    if (!pat__limiter_begin(op, limiter, given->subject, &one->moment) ||
        !pat__check_range(op, "cost", one->cost, 0, PAT_MAX_QUOTA))
        return false;
    if (pat__is_several(self))
        pat__handle_retain(limiter);
    self->count++;
    if (limiter->cache || limiter->fallback)
        one->id = pat__subject_id_of(limiter, given->subject);
    if (!uses_cache(one) || self->purpose == PAT__WAIT)
        return true;

    pat_verdict known;
    one->asked_ms = limiter->clock.now_ms ? one->moment.now_ms : pat__monotonic_ms();
    if (!pat__deny_cache_find(limiter, one->id, one->cost, one->asked_ms, &known) ||
        (self->cached && self->cached->retry_after_ms >= known.retry_after_ms))
        return true;
    self->cached = self->cached ? self->cached : pat__op_alloc(op, sizeof known);
    self->cached_at = self->count - 1;
    if (self->cached)
        *self->cached = known;
    return self->cached;
}

static void send_list(pat__check_op *self, const pat_charge *given) {
    pat__op *const op = &self->base.op;
    char rules[PAT_MAX_CHARGES * PAT__RULE_SIZE], costs[PAT_MAX_CHARGES * sizeof(double)];
    for (size_t i = 0; i < self->count; i++) {
        const pat__charge *const one = &self->charges[i];
        pat__pack_rule(&rules[i * PAT__RULE_SIZE], one->limiter, one->moment.now_ms, self->spends);
        pat__pack_number(&costs[i * sizeof(double)], cost_to_send(one));
    }
    pat__call(op, self->spends ? &check_all_lua : &look_lua);
    PAT__ARG(op, {rules, self->count * PAT__RULE_SIZE});
    pat__item(op);
    for (size_t i = 0; i < self->count; i++) {
        pat__limiter_state_key(op, given[i].limiter, given[i].subject, &self->charges[i].moment);
        if (given[i].limiter->blocks)
            pat__limiter_block_key(op, given[i].limiter, given[i].subject);
    }
    PAT__ARG(op, {costs, self->count * sizeof(double)});
}

/* Only the server can tell whether it accepts keys in several slots. */
void pat__check_expect_slot_error(pat__check_op *self) {
    pat__op *const op = &self->base.op;
    bool adopts = false;
    for (size_t i = 0; i < self->count; i++)
        adopts |= pat__limiter_adopts(self->charges[i].limiter);
    if (adopts && (self->count > 1 || self->charges[0].limiter->blocks) && pat__op_ok(op)) {
        pat__tolerate_error(op);
        self->script = op->commands[0].script;
    }
}

void pat__check_ask(pat__check_op *self, const pat_charge *given) {
    bool has_keys = false, has_cost = false, hopeless = false;
    for (size_t i = 0; i < self->count; i++) {
        const pat__charge *const one = &self->charges[i];
        has_keys |= one->limiter->capacity > 0 || one->limiter->blocks;
        has_cost |= cost_to_send(one) > 0;
        hopeless |= pat__is_hopeless(one);
    }
    self->spends = has_cost && !hopeless && self->purpose != PAT__PEEK;
    if (!has_keys || self->cached)
        return;
    if (is_single_spend(self))
        pat__send_spend(&self->base, given->subject, given->cost, &self->only.moment,
                        self->purpose == PAT__CHECK);
    else
        send_list(self, given);
    pat__check_expect_slot_error(self);
}

bool pat__check_begin(pat__check_op *self, const pat_charge *given) {
    if (!pat__op_ok(self))
        return false;
    self->charges = &self->only;
    self->count = 0;
    return prepare(self, given);
}

static pat_op check_one(const pat__op_kind *kind, pat__check_purpose purpose, pat_charge given,
                        pat_verdict *out) {
    pat__check_op *const self = pat__op_new(kind, given.limiter, out);
    if (self)
        self->purpose = purpose;
    if (pat__check_begin(self, &given))
        pat__check_ask(self, &given);
    return pat__op_ready(self);
}

#define CHECK_OF_ONE(its_name)                                              \
    .name = (its_name), .handle = "limiter", .size = sizeof(pat__check_op), \
    .out_size = sizeof(pat_verdict), .step = pat__check_read, .end = pat__check_end

pat_op pat_ratelimit_check(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                           pat_verdict *out) {
    static const pat__op_kind kind = {CHECK_OF_ONE("ratelimit_check")};
    return check_one(&kind, PAT__CHECK, (pat_charge){limiter, subject, cost}, out);
}

pat_op pat_ratelimit_peek(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                          pat_verdict *out) {
    static const pat__op_kind kind = {CHECK_OF_ONE("ratelimit_peek")};
    return check_one(&kind, PAT__PEEK, (pat_charge){limiter, subject, cost}, out);
}

/* Compares a charge with the first whose key the library chose. */
static bool check_same_slot(pat__op *op, const pat_charge *charges, size_t index) {
    const pat_charge *const one = &charges[index];
    if (pat__limiter_adopts(one->limiter))
        return true;
    size_t at = 0;
    while (pat__limiter_adopts(charges[at].limiter))
        at++;
    const pat_charge *const first = &charges[at];
    if (!pat__equal(one->limiter->group, first->limiter->group) ||
        (one->limiter->group.len == 0 && !pat__equal(one->subject, first->subject)))
        return pat__op_fail(op, PAT_EINVAL,
                            "charges %zu and %zu could lie on different nodes of a cluster: give "
                            "them the same subject, or give their limiters the same group",
                            at, index);
    return one->limiter->shards == first->limiter->shards ||
           pat__op_fail(op, PAT_EINVAL,
                        "charges %zu and %zu could lie on different nodes of a cluster: give "
                        "their limiters the same shards",
                        at, index);
}

static bool share_counts(const pat__charge *a, const pat__charge *b) {
    const pat_ratelimit *const one = a->limiter, *const other = b->limiter;
    if (pat__limiter_adopts(one) || pat__limiter_adopts(other))
        return pat__equal(one->key_template.text, other->key_template.text) &&
               one->windows.length_ms == other->windows.length_ms;
    return pat__equal(one->handle.prefix, other->handle.prefix) &&
           a->moment.window.start_ms == b->moment.window.start_ms &&
           a->moment.window.end_ms == b->moment.window.end_ms;
}

static bool check_company(pat__check_op *self, const pat_charge *charges, size_t index) {
    pat__op *const op = &self->base.op;
    const pat_charge *const one = &charges[index];
    if (!check_same_slot(op, charges, index))
        return false;
    for (size_t i = 0; i < index; i++)
        if (share_counts(&self->charges[i], &self->charges[index]) &&
            pat__equal(charges[i].subject, one->subject))
            return pat__op_fail(op, PAT_EINVAL,
                                "charges %zu and %zu spend from the same count: add their costs, "
                                "or use different names",
                                i, index);
    return true;
}

pat_op pat_ratelimit_check_all(const pat_charge *charges, size_t count, pat_verdicts *out) {
    static const pat__op_kind kind = {.name = "ratelimit_check_all",
                                      .size = sizeof(pat__check_op),
                                      .out_size = sizeof *out,
                                      .step = pat__check_read,
                                      .end = pat__check_end};
    pat__check_op *const self = pat__op_new(&kind, NULL, out);
    pat__op *const op = (pat__op *)self;
    bool ready =
        pat__op_ok(op) && pat__check_given(op, "charges", charges) &&
        pat__check_range(op, "the number of charges",
                         count <= INT32_MAX ? (int64_t)count : INT32_MAX, 1, PAT_MAX_CHARGES);
    if (ready)
        self->charges = pat__op_alloc(op, count * sizeof *self->charges);
    for (size_t i = 0; ready && i < count; i++)
        ready = self->charges && pat__check_given(op, "a charge's limiter", charges[i].limiter) &&
                prepare(self, &charges[i]) && check_company(self, charges, i);
    if (ready)
        pat__check_ask(self, charges);
    return pat__op_ready(op);
}
