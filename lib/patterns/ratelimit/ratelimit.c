#include "patterns/ratelimit.h"

#include "core/number.h"
#include "core/op.h"
#include "patterns/ratelimit/fixed_look.lua.h"
#include "patterns/ratelimit/fixed_window.lua.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_LIMIT INT64_C(1000000000000000)

struct pat_ratelimit {
    pat__handle handle;
    int64_t limit, window_ms;
    pat_clock clock;
};

typedef struct {
    pat__op op;
    int64_t cost;
} check_op;

pat_ratelimit *pat_ratelimit_new(const pat_ratelimit_options *options, pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_range("algorithm", options->algorithm, PAT_FIXED_WINDOW, PAT_FIXED_WINDOW,
                           err) ||
        !pat__option_range("limit", options->limit, PAT_OFF, MAX_LIMIT, err) ||
        !pat__option_range("window_ms", options->window_ms, 1, PAT_MAX_DURATION_MS, err))
        return NULL;
    char kind[32];
    (void)snprintf(kind, sizeof kind, "fw%" PRId64, options->window_ms);
    pat_ratelimit *const limiter = pat__handle_new(sizeof *limiter, 0, options->name, kind, err);
    if (limiter) {
        limiter->limit = options->limit;
        limiter->window_ms = options->window_ms;
        limiter->clock = options->clock;
    }
    return limiter;
}

void pat_ratelimit_free(pat_ratelimit *limiter) {
    pat__handle_release(limiter);
}

static void add_key(pat__op *op, pat_str subject, int64_t now_ms) {
    const pat_ratelimit *const limiter = op->handle;
    pat__digits digits;
    if (limiter->clock.now_ms)
        PAT__KEY(op, limiter->handle.prefix, PAT__LIT("@"),
                 pat__format_int(&digits, now_ms / limiter->window_ms), PAT__LIT("{:"), subject,
                 PAT__LIT("}"));
    else
        pat__subject_key(op, limiter->handle.prefix, subject);
}

static void read_verdict(pat__op *op, const pat__replies *replies) {
    const pat_ratelimit *const limiter = op->handle;
    const int64_t cost = ((check_op *)op)->cost;
    pat_verdict *const verdict = op->out;
    int64_t spent;
    if (limiter->limit == PAT_OFF) {
        *verdict = (pat_verdict){.allowed = true, .limit = PAT_OFF, .remaining = INT64_MAX};
        return;
    }
    if (!pat__reply_int(replies->at[0], &spent)) {
        pat__op_unexpected(op);
        return;
    }
    const int64_t left_ms = limiter->window_ms - replies->common % limiter->window_ms;
    verdict->never = cost > limiter->limit;
    verdict->allowed = spent >= 0 && !verdict->never && limiter->limit > 0;
    spent = spent < 0 ? -1 - spent : spent;
    verdict->limit = limiter->limit;
    verdict->remaining = pat__max(0, limiter->limit - spent);
    verdict->retry_after_ms = verdict->allowed ? 0 : verdict->never ? limiter->window_ms : left_ms;
    verdict->reset_after_ms = spent > 0 ? left_ms : 0;
}

pat_op pat_ratelimit_check(const pat_ratelimit *limiter, pat_str subject, int64_t cost,
                           pat_verdict *out) {
    static const pat__op_kind kind = {.name = "ratelimit_check",
                                      .handle = "limiter",
                                      .size = sizeof(check_op),
                                      .out_size = sizeof *out,
                                      .step = read_verdict};
    check_op *const check = pat__op_new(&kind, limiter, out);
    pat__op *const op = (pat__op *)check;
    int64_t now_ms = 0;
    if (!pat__op_ok(op) || !pat__check_subject(op, "subject", subject) ||
        !pat__check_range(op, "cost", cost, 0, MAX_LIMIT) ||
        (limiter->clock.now_ms && !pat__check_clock(op, &limiter->clock, &now_ms)) ||
        limiter->limit == PAT_OFF)
        return pat__op_ready(op);
    const bool looks = cost == 0 || cost > limiter->limit;
    check->cost = cost;
    pat__call(op, looks ? &fixed_look_lua : &fixed_window_lua);
    if (!looks) {
        pat__arg_int(op, limiter->limit);
        pat__arg_int(op, limiter->window_ms);
    }
    if (limiter->clock.now_ms)
        pat__arg_int(op, now_ms);
    else
        pat__arg_text(op, "");
    pat__item(op);
    add_key(op, subject, now_ms);
    if (!looks)
        pat__arg_int(op, cost);
    return pat__op_ready(op);
}

pat_op pat_ratelimit_reset(const pat_ratelimit *limiter, pat_str subject) {
    static const pat__op_kind kind = {
        .name = "ratelimit_reset", .handle = "limiter", .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, limiter, NULL);
    int64_t now_ms = 0;
    if (pat__op_ok(op) && pat__check_subject(op, "subject", subject) &&
        (!limiter->clock.now_ms || pat__check_clock(op, &limiter->clock, &now_ms))) {
        pat__send(op, PAT_WRITES, "DEL");
        add_key(op, subject, now_ms);
    }
    return pat__op_ready(op);
}
