/* Checking one limit or several. One is a list of one. */
#include "patterns/ratelimit/limiter.h"

#include "core/clock.h"
#include "core/number.h"
#include "patterns/ratelimit/adopted.h"
#include "patterns/ratelimit/check_all.lua.h"
#include "patterns/ratelimit/look.lua.h"
#include "patterns/ratelimit/spend.h"
#include "patterns/ratelimit/verdict.h"

typedef struct {
    const pat_ratelimit *limiter;
    int64_t cost, now_ms;
    pat__subject_id id; /* This and asked_ms are set only if it uses the cache. */
    int64_t asked_ms;   /* When the operation was built, on the cache's clock. */
} charge;

typedef struct {
    pat__spend_op base;
    size_t count;
    charge *charges;
    pat_verdict *cached; /* What the deny cache said of the charge at cached_at. */
    size_t cached_at;
    bool spends;               /* Otherwise it only looks. */
    const pat__script *script; /* Set if the step gets its errors. */
    charge only;
} check_op;

static bool is_several(const check_op *self) {
    return self->charges != &self->only;
}

static pat_verdict *verdicts_of(const check_op *self) {
    return is_several(self) ? ((pat_verdicts *)self->base.op.out)->each : self->base.op.out;
}

static bool can_never_fit(const charge *one) {
    return one->limiter->capacity != PAT_OFF && one->cost > one->limiter->capacity;
}

static bool is_hopeless(const charge *one) {
    return can_never_fit(one) || one->limiter->capacity == 0;
}

static void sum_up(check_op *self) {
    pat_verdict *const each = verdicts_of(self);
    size_t decisive = 0;
    for (size_t i = 0; i < self->count; i++) {
        const pat_ratelimit *const limiter = self->charges[i].limiter;
        pat_verdict *const verdict = &each[i];
        verdict->limit = limiter->capacity;
        verdict->never |= can_never_fit(&self->charges[i]);
        verdict->allowed &= !is_hopeless(&self->charges[i]);
        if (verdict->never || limiter->capacity == 0)
            verdict->retry_after_ms = limiter->window_ms;
        if (limiter->capacity == PAT_OFF && verdict->allowed)
            verdict->remaining = INT64_MAX;
        const pat_verdict *const best = &each[decisive];
        if (verdict->never != best->never ? verdict->never
            : verdict->retry_after_ms != best->retry_after_ms
                ? verdict->retry_after_ms > best->retry_after_ms
                : verdict->remaining < best->remaining)
            decisive = i;
    }
    const bool spends = each[decisive].allowed && !each[decisive].degraded;
    for (size_t i = 0; spends && i < self->count; i++)
        each[i].spent = self->charges[i].limiter->capacity > 0 ? self->charges[i].cost : 0;
    if (is_several(self)) {
        pat_verdicts *const all = self->base.op.out;
        all->allowed = each[decisive].allowed;
        all->degraded = each[decisive].degraded;
        all->decisive = decisive;
        all->retry_after_ms = each[decisive].retry_after_ms;
        all->count = self->count;
    }
}

static bool uses_cache(const charge *one) {
    return one->limiter->cache && one->cost > 0 && !is_hopeless(one);
}

/* The earliest time, on the cache's clock, from which the verdict's waits may count. */
static int64_t measured_from_ms(const check_op *self, const charge *one) {
    if (one->limiter->clock.now_ms)
        return one->asked_ms;
    return (pat__limiter_adopts(one->limiter) ? one->asked_ms : self->base.op.started_ms) - 1;
}

static void update_caches(const check_op *self) {
    const pat_verdict *const each = verdicts_of(self);
    /* A shorter denial is not kept: it would answer the next such list with too short a wait. */
    int64_t uncached_wait_ms = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!uses_cache(&self->charges[i]))
            uncached_wait_ms = pat__max(uncached_wait_ms, each[i].retry_after_ms);
    for (size_t i = 0; i < self->count; i++) {
        const charge *const one = &self->charges[i];
        const bool clocked = one->limiter->clock.now_ms;
        if (!uses_cache(one))
            continue;
        if (each[i].spent > 0)
            pat__deny_cache_spent(one->limiter, one->id);
        else if (!each[i].allowed && each[i].retry_after_ms >= uncached_wait_ms)
            pat__deny_cache_add(one->limiter, one->id, one->cost, measured_from_ms(self, one),
                                clocked ? one->now_ms : pat__monotonic_ms() + 1, &each[i]);
    }
}

/* What a script is asked to spend. A cost that can never fit is denied here, so it only looks. */
static int64_t cost_to_send(const charge *one) {
    return one->cost <= one->limiter->capacity ? one->cost : 0;
}

/* Whether the check is for spend.h, and not for the scripts that take a list. */
static bool is_single_spend(const check_op *self) {
    return self->spends && !is_several(self);
}

static bool make_verdicts(const check_op *self, pat__report *reports, int64_t server_us) {
    bool all_spent = self->spends;
    for (size_t i = 0; i < self->count; i++)
        all_spent &= !reports[i].refused;
    for (size_t i = 0; i < self->count; i++) {
        const charge *const one = &self->charges[i];
        const pat_ratelimit *const limiter = one->limiter;
        const bool adopts = pat__limiter_adopts(limiter);
        const int64_t now_us = limiter->clock.now_ms || adopts ? one->now_ms * 1000 : server_us;
        if (adopts)
            reports[i].state.numbers[0] = one->now_ms - one->now_ms % limiter->window_ms;
        if (!all_spent && !reports[i].refused &&
            !pat__state_unspend(limiter, &reports[i].state, cost_to_send(one), true))
            return false;
        if (!pat__verdict_from_report(limiter, now_us, one->cost, &reports[i],
                                      &verdicts_of(self)[i]))
            return false;
    }
    return true;
}

static void read_verdicts(pat__op *op, const pat__replies *replies) {
    check_op *const self = (check_op *)op;
    pat__report reports[PAT_MAX_CHARGES];
    int64_t server_us;
    if (pat__reply_is_error(replies->at[0])) {
        pat__adopted_fail(op, replies->at[0], self->script);
        return;
    }
    const bool valid =
        is_single_spend(self)
            ? pat__read_spend(&self->base, replies, self->only.now_ms, reports, &server_us)
            : pat__unpack_reply(replies, reports, self->count, &server_us);
    if (!valid || !make_verdicts(self, reports, server_us)) {
        pat__op_unexpected(op);
        return;
    }
    sum_up(self);
    update_caches(self);
}

/* For what is decided without the server: nothing is known of the limits that did not decide. */
static void assume_room(check_op *self, bool degraded) {
    for (size_t i = 0; i < self->count; i++)
        verdicts_of(self)[i] =
            (pat_verdict){.allowed = true,
                          .degraded = degraded,
                          .cached = self->cached != NULL,
                          .remaining = pat__max(0, self->charges[i].limiter->capacity)};
    if (self->cached)
        verdicts_of(self)[self->cached_at] = *self->cached;
    sum_up(self);
}

static void decide_locally(pat__op *op, const pat__replies *replies) {
    (void)replies;
    assume_room((check_op *)op, false);
}

static void end_check(pat__op *op) {
    check_op *const self = (check_op *)op;
    bool opens = op->status == PAT_EUNAVAILABLE || op->status == PAT_EINDOUBT ||
                 op->status == PAT_EOVERLOADED || op->status == PAT_EFULL;
    for (size_t i = 0; opens && i < self->count; i++)
        opens = self->charges[i].limiter->fail_open && !is_hopeless(&self->charges[i]);
    if (opens && self->count > 0) {
        op->status = PAT_OK;
        op->degraded = !self->cached;
        assume_room(self, op->degraded);
    }
    for (size_t i = 0; is_several(self) && i < self->count; i++)
        pat__handle_release(self->charges[i].limiter);
}

static bool prepare(check_op *self, const pat_charge *given) {
    pat__op *const op = &self->base.op;
    const pat_ratelimit *const limiter = given->limiter;
    charge *const one = &self->charges[self->count];
    *one = (charge){.limiter = limiter, .cost = given->cost};
    if (!pat__limiter_begin(op, limiter, given->subject, &one->now_ms) ||
        !pat__check_range(op, "cost", one->cost, 0, PAT_MAX_QUOTA))
        return false;
    if (is_several(self))
        pat__handle_retain(limiter);
    self->count++;
    if (!uses_cache(one))
        return true;

    pat_verdict known;
    one->id = pat__deny_cache_id(limiter, given->subject);
    one->asked_ms = limiter->clock.now_ms ? one->now_ms : pat__monotonic_ms();
    if (!pat__deny_cache_find(limiter, one->id, one->cost, one->asked_ms, &known) ||
        (self->cached && self->cached->retry_after_ms >= known.retry_after_ms))
        return true;
    self->cached = self->cached ? self->cached : pat__op_alloc(op, sizeof known);
    self->cached_at = self->count - 1;
    if (self->cached)
        *self->cached = known;
    return self->cached;
}

static void send_list(check_op *self, const pat_charge *given) {
    pat__op *const op = &self->base.op;
    char rules[PAT_MAX_CHARGES * PAT__RULE_SIZE], costs[PAT_MAX_CHARGES * sizeof(double)];
    for (size_t i = 0; i < self->count; i++) {
        const charge *const one = &self->charges[i];
        pat__pack_rule(&rules[i * PAT__RULE_SIZE], one->limiter, one->now_ms, self->spends);
        pat__pack_number(&costs[i * sizeof(double)], cost_to_send(one));
    }
    pat__call(op, self->spends ? &check_all_lua : &look_lua);
    PAT__ARG(op, {rules, self->count * PAT__RULE_SIZE});
    pat__item(op);
    for (size_t i = 0; i < self->count; i++) {
        pat__limiter_state_key(op, given[i].limiter, given[i].subject, self->charges[i].now_ms);
        if (given[i].limiter->blocks)
            pat__limiter_block_key(op, given[i].limiter, given[i].subject);
    }
    PAT__ARG(op, {costs, self->count * sizeof(double)});
}

static void ask(check_op *self, const pat_charge *given) {
    pat__op *const op = &self->base.op;
    bool has_keys = false, has_cost = false, hopeless = false, adopts = false;
    for (size_t i = 0; i < self->count; i++) {
        const charge *const one = &self->charges[i];
        has_keys |= one->limiter->capacity > 0 || one->limiter->blocks;
        has_cost |= cost_to_send(one) > 0;
        hopeless |= is_hopeless(one);
        adopts |= pat__limiter_adopts(one->limiter);
    }
    self->spends = has_cost && !hopeless;
    if (!has_keys || self->cached) {
        op->step = decide_locally;
        return;
    }
    if (is_single_spend(self))
        pat__send_spend(&self->base, given->subject, given->cost, self->only.now_ms);
    else
        send_list(self, given);
    /* Only the server can tell whether it accepts keys in several slots. */
    if (adopts && (self->count > 1 || given->limiter->blocks) && pat__op_ok(op)) {
        pat__tolerate_error(op);
        self->script = op->commands[0].script;
    }
}

pat_op pat_ratelimit_check(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                           pat_verdict *out) {
    static const pat__op_kind kind = {.name = "ratelimit_check",
                                      .handle = "limiter",
                                      .size = sizeof(check_op),
                                      .out_size = sizeof *out,
                                      .step = read_verdicts,
                                      .end = end_check};
    const pat_charge given = {limiter, subject, cost};
    check_op *const self = pat__op_new(&kind, limiter, out);
    if (pat__op_ok(self)) {
        self->charges = &self->only;
        if (prepare(self, &given))
            ask(self, &given);
    }
    return pat__op_ready(self);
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

static bool share_counts(const pat_ratelimit *a, const pat_ratelimit *b) {
    if (pat__limiter_adopts(a) || pat__limiter_adopts(b))
        return pat__equal(a->key_template.text, b->key_template.text) &&
               a->window_ms == b->window_ms;
    return pat__equal(a->handle.prefix, b->handle.prefix);
}

static bool check_company(pat__op *op, const pat_charge *charges, size_t index) {
    const pat_charge *const one = &charges[index];
    if (!check_same_slot(op, charges, index))
        return false;
    for (size_t i = 0; i < index; i++)
        if (share_counts(charges[i].limiter, one->limiter) &&
            pat__equal(charges[i].subject, one->subject))
            return pat__op_fail(op, PAT_EINVAL,
                                "charges %zu and %zu spend from the same count: add their costs, "
                                "or use different names",
                                i, index);
    return true;
}

pat_op pat_ratelimit_check_all(const pat_charge *charges, size_t count, pat_verdicts *out) {
    static const pat__op_kind kind = {.name = "ratelimit_check_all",
                                      .size = sizeof(check_op),
                                      .out_size = sizeof *out,
                                      .step = read_verdicts,
                                      .end = end_check};
    check_op *const self = pat__op_new(&kind, NULL, out);
    pat__op *const op = (pat__op *)self;
    bool ready =
        pat__op_ok(op) && pat__check_given(op, "charges", charges) &&
        pat__check_range(op, "the number of charges",
                         count <= INT32_MAX ? (int64_t)count : INT32_MAX, 1, PAT_MAX_CHARGES);
    if (ready)
        self->charges = pat__op_alloc(op, count * sizeof *self->charges);
    for (size_t i = 0; ready && i < count; i++)
        ready = self->charges && pat__check_given(op, "a charge's limiter", charges[i].limiter) &&
                prepare(self, &charges[i]) && check_company(op, charges, i);
    if (ready)
        ask(self, charges);
    return pat__op_ready(op);
}
