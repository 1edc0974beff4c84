#include "patterns/ratelimit/spend.h"

#include "core/number.h"
#include "core/rewrite.h"
#include "patterns/ratelimit/spend.lua.h"
#include "patterns/ratelimit/spend_dated_window.lua.h"
#include "patterns/ratelimit/spend_fixed_window.lua.h"
#include "patterns/ratelimit/spend_fused.lua.h"
#include "patterns/ratelimit/verdict.h"

enum { STATE_KEY, BLOCK_KEY };

/* The charges to one subject, in order. */
typedef struct {
    const uint8_t *indexes; /* Into the group's commands. */
    size_t count;
} item;

/* A group of commands, sorted into items. Those with several charges come first. */
typedef struct {
    const pat_ratelimit *limiter; /* The first command's. All have the same rule. */
    size_t item_count, merged_count;
    item items[PAT__MAX_GROUP];
    uint8_t indexes[PAT__MAX_GROUP];
    int64_t costs[PAT__MAX_GROUP]; /* By command. */
} group;

static void sort_group(group *self, pat__command *const *commands, size_t count) {
    uint8_t subject_of[PAT__MAX_GROUP], sizes[PAT__MAX_GROUP] = {0}, next[PAT__MAX_GROUP];
    self->limiter = commands[0]->op->handle;
    self->item_count = pat__classify_items(commands, count, subject_of);
    self->merged_count = 0;
    memset(self->indexes, 0, sizeof self->indexes);
    for (size_t i = 0; i < count; i++)
        self->merged_count += ++sizes[subject_of[i]] == 2;

    size_t merged_at = 0, single_at = self->merged_count, placed = 0;
    for (size_t subject = 0; subject < self->item_count; subject++) {
        self->items[sizes[subject] > 1 ? merged_at++ : single_at++] =
            (item){&self->indexes[placed], sizes[subject]};
        next[subject] = (uint8_t)placed;
        placed += sizes[subject];
    }
    for (size_t i = 0; i < count; i++) {
        self->indexes[next[subject_of[i]]++] = (uint8_t)i;
        pat__parse_int(pat__item_arg(commands[i], 0), &self->costs[i]);
    }
}

static int64_t cost_at(const group *self, item charges, size_t at) {
    return self->costs[charges.indexes[at]];
}

/* How many charges in a row have the cost of the one at start. */
static size_t run_length(const group *self, item charges, size_t start) {
    size_t end = start + 1;
    while (end < charges.count && cost_at(self, charges, end) == cost_at(self, charges, start))
        end++;
    return end - start;
}

/* Any total above the capacity fails to fit, and capping it keeps the script's sums exact. */
static int64_t total_cost(const group *self, item charges) {
    int64_t total = 0;
    for (size_t i = 0; i < charges.count; i++)
        total += cost_at(self, charges, i);
    return pat__min(total, self->limiter->capacity + 1);
}

/* Reads the refusals that precede a merged item's state into the reports of the charges that they
 * refuse. Without refusals, all charges were admitted. */
static bool read_refusals(const group *self, item charges, pat_str *packed, pat__report *reports) {
    const bool any_refused = pat__has_refusal(*packed);
    for (size_t start = 0, length; start < charges.count; start += length) {
        length = run_length(self, charges, start);
        pat__refusal refusal = {.admitted = length};
        if (any_refused && (!pat__unpack_refusal(packed, &refusal) || refusal.admitted > length))
            return false;
        for (size_t i = 0; i < length; i++)
            reports[start + i] = (pat__report){i >= refusal.admitted, refusal, {{0}}};
    }
    return true;
}

/* The reply has the state after the last charge. Each charge is told the state just after its own.
 */
static bool split_report(const group *self, item charges, pat_str packed, redisReply **answers) {
    pat__report reports[PAT__MAX_GROUP];
    pat__limit_state last;
    if (!read_refusals(self, charges, &packed, reports) || !pat__unpack_state(&packed, &last) ||
        packed.len > 0)
        return false;
    int64_t spent = 0, spent_so_far = 0;
    for (size_t i = 0; i < charges.count; i++)
        spent += reports[i].refused ? 0 : cost_at(self, charges, i);
    for (size_t i = 0; i < charges.count; i++) {
        spent_so_far += reports[i].refused ? 0 : cost_at(self, charges, i);
        reports[i].state = last;
        if (!pat__state_unspend(self->limiter, &reports[i].state, spent - spent_so_far,
                                spent_so_far == 0))
            return false;
        char text[PAT__MAX_REPORT_SIZE];
        const char *const end = pat__pack_report(text, &reports[i]);
        answers[charges.indexes[i]] = pat__reply_new_text((pat_str){text, (size_t)(end - text)});
    }
    return true;
}

/* The same for a fixed window's count, if all charges were admitted. */
static bool split_count(const group *self, item charges, int64_t count, redisReply **answers) {
    for (size_t i = charges.count; i-- > 0 && count >= 0;) {
        answers[charges.indexes[i]] = pat__reply_new_int(count);
        count -= cost_at(self, charges, i);
    }
    return count >= 0;
}

static bool split_merged(const group *self, item charges, const redisReply *reply,
                         redisReply **answers) {
    pat_str packed;
    if (reply->type == REDIS_REPLY_INTEGER && reply->integer >= 0)
        return split_count(self, charges, reply->integer, answers);
    if (reply->type != REDIS_REPLY_INTEGER && !pat__reply_is_error(reply))
        return pat__reply_text(reply, &packed) && split_report(self, charges, packed, answers);
    for (size_t i = 0; i < charges.count; i++) /* An error or a plain denial holds for each. */
        answers[charges.indexes[i]] = pat__reply_copy(reply);
    return true;
}

static bool split_array(pat__command *const *commands, size_t count, redisReply *array,
                        redisReply **answers) {
    group self;
    sort_group(&self, commands, count);
    const bool is_merged = !pat__reply_has(array, count + 1);
    if (is_merged && !pat__reply_has(array, self.item_count + 1))
        return false;
    redisReply **element = array->element;
    const redisReply *const time = element[array->elements - 1];
    if (time->type != REDIS_REPLY_INTEGER)
        return false;
    for (size_t i = 0; i < count; i++)
        commands[i]->common = time->integer;
    const size_t merged_count = is_merged ? self.merged_count : 0;
    for (size_t i = 0; i < merged_count; i++)
        if (!split_merged(&self, self.items[i], *element++, answers))
            return false;
    for (size_t i = merged_count; i < self.item_count; i++) {
        for (size_t j = 0; j < self.items[i].count; j++) {
            answers[self.items[i].indexes[j]] = *element;
            *element++ = NULL;
        }
    }
    return true;
}

static bool split_fused(pat__command *const *commands, size_t count, redisReply **reply,
                        redisReply **answers) {
    pat_str doubles;
    if (!pat__reply_text(*reply, &doubles))
        return split_array(commands, count, *reply, answers);
    redisReply *const array = pat__unpack_doubles(doubles);
    const bool valid = !array || split_array(commands, count, array, answers);
    pat__reply_free(array);
    return valid;
}

/* A counter that the library dates, and that no block goes with, needs no time from the server. So
 * the scripts for fixed windows can serve it, which cost less than those for an adopted one. */
static bool increments_dated_key(const pat_ratelimit *limiter) {
    return limiter->key_names_window && !limiter->blocks && !pat__limiter_adopts(limiter);
}

static int spending_algorithm(const pat_ratelimit *limiter) {
    return increments_dated_key(limiter) ? PAT_FIXED_WINDOW : pat__script_algorithm(limiter);
}

/* How much of a single limit's rule includes/rule.lua unpacks. The rest need not be sent. */
static size_t rule_size(const pat_ratelimit *limiter) {
    return sizeof(double) * (limiter->blocks ? 5 : limiter->algorithm == PAT_TOKEN_BUCKET ? 4 : 3);
}

static void add_runs(pat__op *call, const group *self, item charges) {
    char runs[PAT__MAX_GROUP * PAT__RUN_SIZE], *end = runs;
    for (size_t start = 0, length; start < charges.count; start += length) {
        length = run_length(self, charges, start);
        end = pat__pack_run(end, cost_at(self, charges, start), length);
    }
    PAT__ARG(call, {runs, (size_t)(end - runs)});
}

/* Leaves out the totals that repeat to the end, and everything if all are single charges of 1. */
static void add_charges(pat__op *call, const group *self) {
    size_t given = self->item_count;
    const int64_t last = total_cost(self, self->items[given - 1]);
    while (given > 1 && total_cost(self, self->items[given - 2]) == last)
        given--;
    if (self->merged_count == 0 && given == 1 && last == 1)
        return;
    pat__arg_int(call, (int64_t)self->merged_count);
    for (size_t i = 0; i < self->merged_count; i++)
        add_runs(call, self, self->items[i]);
    for (size_t i = 0; i < given; i++)
        pat__arg_int(call, total_cost(self, self->items[i]));
}

static const pat__call_form *build_fused(pat__op *call, pat__command *const *commands,
                                         size_t count) {
    static const pat__call_form form = {.split = split_fused};
    group self;
    sort_group(&self, commands, count);
    pat__call(call, &spend_fused_lua[spending_algorithm(self.limiter)][self.limiter->blocks]);
    for (size_t i = 0; self.limiter->blocks && i < self.item_count; i++)
        PAT__KEY(call, pat__item_key(commands[self.items[i].indexes[0]], BLOCK_KEY));
    for (size_t i = 0; i < self.item_count; i++)
        PAT__KEY(call, pat__item_key(commands[self.items[i].indexes[0]], STATE_KEY));
    PAT__ARG(call, {pat__shared_arg(commands[0], 0).ptr, rule_size(self.limiter)});
    add_charges(call, &self);
    return &form;
}

/* A command is built with its cost and without an estimate, so that it can join any other. Alone, a
 * cost of 1 is left out, since each argument costs the server time. */
static const pat__call_form *build_alone(pat__op *call, const pat__command *command) {
    static const pat__call_form form = {0};
    pat__spend_op *const self = (pat__spend_op *)command->op;
    const pat_ratelimit *const limiter = self->op.handle;
    char rule[PAT__RULE_SIZE];
    memcpy(rule, pat__shared_arg(command, 0).ptr, sizeof rule);
    self->estimate_ms =
        limiter->server_clock ? pat__server_clock_estimate(limiter->server_clock) : 0;
    if (self->estimate_ms > 0)
        pat__pack_expected_ttl(rule, limiter->windows.length_ms -
                                         self->estimate_ms % limiter->windows.length_ms);

    pat__call(call, command->script);
    for (size_t i = 0; i < command->own.keys; i++)
        PAT__KEY(call, pat__item_key(command, i));
    PAT__ARG(call, {rule, rule_size(limiter)});
    const pat_str cost = pat__item_arg(command, 0);
    if (!pat__equal(cost, PAT__LIT("1")))
        PAT__ARG(call, cost);
    return &form;
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a pat__rewrite_fn.
static const pat__call_form *rewrite(pat__op *call, pat__command *const *commands, size_t *count) {
    return *count == 1 ? build_alone(call, commands[0]) : build_fused(call, commands, *count);
}

void pat__send_spend(pat__spend_op *self, pat_str subject, int64_t cost, const pat__moment *moment,
                     bool may_block) {
    pat__op *const op = &self->op;
    const pat_ratelimit *const limiter = op->handle;
    char rule[PAT__RULE_SIZE];
    pat__pack_rule(rule, limiter, moment->now_ms, may_block);
    if (increments_dated_key(limiter))
        pat__pack_window_in_key(rule);
    const int algorithm = pat__script_algorithm(limiter);
    pat__call(op, increments_dated_key(limiter)   ? &spend_dated_window_lua
                  : algorithm == PAT_FIXED_WINDOW ? &spend_fixed_window_lua[limiter->blocks]
                                                  : &spend_lua[algorithm][limiter->blocks]);
    pat__set_rewrite(op, rewrite);
    PAT__ARG(op, {rule, sizeof rule});
    pat__item(op);
    pat__limiter_state_key(op, limiter, subject, moment);
    if (limiter->blocks)
        pat__limiter_block_key(op, limiter, subject);
    pat__arg_int(op, cost);
}

bool pat__read_spend(const pat__spend_op *self, const pat__replies *replies, int64_t now_ms,
                     pat__report *report, int64_t *server_us) {
    const pat_ratelimit *const limiter = self->op.handle;
    const redisReply *const reply = replies->at[0];
    const bool has_time =
        limiter->clock.now_ms || limiter->key_names_window || replies->common != 0;
    if (reply->type == REDIS_REPLY_INTEGER && !has_time)
        return pat__unpack_shortcut(limiter, self->estimate_ms, reply->integer, report, server_us);
    if (reply->type == REDIS_REPLY_INTEGER) {
        *server_us = replies->common;
        return *server_us >= 0 && *server_us <= PAT__MAX_EXACT &&
               pat__unpack_count(limiter, limiter->clock.now_ms ? now_ms : *server_us / 1000,
                                 reply->integer, report);
    }
    if (!pat__unpack_reply(replies, report, 1, server_us))
        return false;
    if (*server_us == 0 && limiter->algorithm == PAT_TOKEN_BUCKET)
        *server_us = report->state.numbers[0];
    /* The shortcut must be able to take a denied charge back. An admitted check has shown that the
     * ACL allows that. */
    if (limiter->server_clock && !has_time && !report->refused)
        pat__server_clock_set(limiter->server_clock, *server_us / 1000);
    return true;
}
