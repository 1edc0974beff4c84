/* The limiter's handle and its keys. */
#include "patterns/ratelimit/limiter.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/shard.h"
#include "patterns/ratelimit/adopted.h"
#include "patterns/ratelimit/packed.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const algorithm_codes[] = {[PAT_SLIDING_WINDOW] = "sw",
                                              [PAT_FIXED_WINDOW] = "fw",
                                              [PAT_SLIDING_COUNTER] = "sc",
                                              [PAT_TOKEN_BUCKET] = "tb"};

static int64_t capacity_of(const pat_ratelimit_options *options) {
    const bool bursts =
        options->algorithm == PAT_TOKEN_BUCKET && options->limit > 0 && options->burst > 0;
    return bursts ? options->burst : options->limit;
}

static bool check_fallback(const pat_ratelimit_options *options, pat_error *err) {
    if (options->fallback && options->fail_open)
        return pat__error(err, PAT_EINVAL,
                          "fallback and fail_open both say what to do in an outage; set only one");
    if (options->fallback_limit != 0 && !options->fallback)
        return pat__error(err, PAT_EINVAL, "fallback_limit needs a fallback");
    return pat__option_range("fallback_limit", options->fallback_limit, 0, PAT_MAX_QUOTA, err);
}

static bool check_options(const pat_ratelimit_options *options, pat__windows *windows,
                          pat_error *err) {
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err) ||
        !pat__option_range("algorithm", options->algorithm, PAT_SLIDING_WINDOW, PAT_TOKEN_BUCKET,
                           err) ||
        !pat__option_range("limit", options->limit, PAT_OFF, PAT_MAX_QUOTA, err) ||
        !pat__windows_parse(windows, options, err) || !check_fallback(options, err) ||
        !pat__option_range("burst", options->burst, 0, PAT_MAX_QUOTA, err) ||
        (options->block_ms != PAT_FOREVER &&
         !pat__option_range("block_ms", options->block_ms, PAT_OFF, PAT_MAX_DURATION_MS, err)) ||
        (options->group && !pat__option_name("group", options->group, err)) ||
        !pat__option_shards(options->shards, err))
        return false;
    if (options->group && options->shards > 0)
        return pat__error(err, PAT_EINVAL,
                          "a group lies in one slot, so it cannot have shards; set only one");
    if (pat_cstr(options->policy).len > PAT_MAX_NAME)
        return pat__error(err, PAT_EINVAL, "policy is longer than %d bytes", PAT_MAX_NAME);
    return options->limit <= 0 ||
           (double)capacity_of(options) / (double)options->limit * (double)options->window_ms <=
               (double)PAT_MAX_DURATION_MS ||
           pat__error(err, PAT_EINVAL,
                      "this burst would take over 100 years to refill; lower it or raise limit");
}

/* For the shortcut of spend_fixed_window.lua, the window must be well above the lag that it allows,
 * and its reply must have room for the count. */
static bool can_use_shortcut(const pat_ratelimit *limiter) {
    return pat__script_algorithm(limiter) == PAT_FIXED_WINDOW && !limiter->clock.now_ms &&
           limiter->windows.length_ms >= 1000 &&
           limiter->capacity < PAT__MAX_EXACT / PAT__MAX_LAG_MS - 1;
}

static pat_ratelimit *new_handle(const pat_ratelimit_options *options, bool is_dated, size_t extra,
                                 pat_error *err) {
    if (options->key_template && !options->name)
        return pat__handle_exact(sizeof(pat_ratelimit), extra, options->key_template, err);
    char kind[32] = "dw";
    if (!is_dated)
        (void)snprintf(kind, sizeof kind, "%s%" PRId64, algorithm_codes[options->algorithm],
                       options->window_ms);
    return pat__handle_new(sizeof(pat_ratelimit), extra, options->name, kind, err);
}

static pat_str policy_of(const pat_ratelimit_options *options) {
    const pat_str given = pat_cstr(options->policy);
    return given.len > 0 ? given : pat_cstr(options->name ? options->name : "default");
}

pat_ratelimit *pat_ratelimit_new(const pat_ratelimit_options *options, pat_error *err) {
    pat__key_template key_template = {0};
    pat__windows windows;
    if (!check_options(options, &windows, err) ||
        (options->key_template && !pat__adopted_parse(&key_template, options, err)))
        return NULL;
    const pat_str group = pat_cstr(options->group), policy = policy_of(options);
    pat_ratelimit *const limiter = new_handle(
        options, pat__are_dated(&windows), group.len + policy.len + key_template.text.len + 3, err);
    if (!limiter)
        return NULL;
    char *text = pat__handle_extra(limiter, sizeof *limiter);
    limiter->algorithm = options->algorithm;
    limiter->limit = options->limit;
    limiter->windows = windows;
    limiter->key_names_window = options->key_template || pat__are_dated(&windows);
    limiter->capacity = capacity_of(options);
    limiter->block_ms = pat__max(0, options->block_ms);
    limiter->blocks = options->blocks || limiter->block_ms > 0;
    limiter->shards = options->shards;
    limiter->fail_open = options->fail_open;
    limiter->clock = options->clock;
    limiter->group = pat__copy_and_advance(&text, group);
    limiter->policy = pat__copy_and_advance(&text, policy);
    key_template.text = pat__copy_and_advance(&text, key_template.text);
    limiter->key_template = key_template;
    limiter->tag_template = pat__adopted_lasting_tag(key_template);
    if (can_use_shortcut(limiter))
        limiter->server_clock = &limiter->server_clock_storage;
    limiter->fallback_limit = pat__or_default(options->fallback_limit, options->limit);
    limiter->handle.dependencies[0] = limiter->cache = options->deny_cache;
    limiter->handle.dependencies[1] = limiter->fallback = options->fallback;
    for (size_t i = 0; i < PAT__COUNT(limiter->handle.dependencies); i++)
        if (limiter->handle.dependencies[i])
            pat__handle_retain(limiter->handle.dependencies[i]);
    return limiter;
}

void pat_ratelimit_free(pat_ratelimit *limiter) {
    pat__handle_release(limiter);
}

uint64_t pat__limiter_tally(const pat_ratelimit *limiter) {
    const pat__windows *const windows = &limiter->windows;
    const pat_zone *const zone = &windows->calendar.zone;
    const int64_t settings[] = {limiter->algorithm,
                                windows->length_ms,
                                windows->calendar.period,
                                zone->offset_minutes,
                                zone->local,
                                pat__has_period(windows) ? windows->shift_ms
                                                         : windows->anchor_ms % windows->length_ms};
    return (pat__hash((pat_str){(const char *)settings, sizeof settings}) +
            (pat__limiter_adopts(limiter) ? pat__hash(limiter->key_template.text) : 0)) |
           UINT64_C(1) << 63;
}

uint64_t pat__limiter_rule(const pat_ratelimit *limiter) {
    const int64_t settings[] = {(int64_t)pat__limiter_tally(limiter),
                                limiter->limit,
                                limiter->capacity,
                                limiter->blocks,
                                limiter->block_ms,
                                limiter->key_names_window,
                                limiter->clock.now_ms != NULL};
    return pat__hash((pat_str){(const char *)settings, sizeof settings});
}

bool pat__limiter_begin(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                        pat__moment *moment) {
    *moment = (pat__moment){0};
    if (!pat__op_ok(op) || !pat__check_subject(op, "subject", subject) ||
        (pat__limiter_adopts(limiter) && !pat__adopted_check_subject(op, limiter, subject)) ||
        (limiter->clock.now_ms && !pat__check_clock(op, &limiter->clock, &moment->now_ms)))
        return false;
    if (limiter->key_names_window) {
        moment->now_ms = limiter->clock.now_ms ? moment->now_ms : pat__unix_ms();
        moment->window = pat__window_at(&limiter->windows, moment->now_ms);
    }
    return true;
}

static void add_key(pat__op *op, const pat_ratelimit *limiter, const pat_str start[4],
                    pat_str subject) {
    pat__shard_text tag;
    if (limiter->group.len > 0)
        PAT__KEY(op, start[0], start[1], start[2], start[3], PAT__LIT("{@"), limiter->group,
                 PAT__LIT("}"), subject);
    else
        PAT__KEY(op, start[0], start[1], start[2], start[3],
                 PAT__SHARDED_SUBJECT(&tag, limiter->shards, subject));
}

void pat__limiter_state_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                            const pat__moment *moment) {
    if (pat__limiter_adopts(limiter)) {
        pat__adopted_counter_key(op, limiter, subject, &moment->window);
        return;
    }
    pat__digits length, number;
    pat_str start[4] = {limiter->handle.prefix};
    if (limiter->key_names_window) {
        start[1] = pat__format_int(&length, pat__window_length_ms(limiter, moment));
        start[2] = PAT__LIT("@");
        start[3] = pat__format_int(&number, moment->window.end_ms);
    } else if (limiter->algorithm == PAT_FIXED_WINDOW && limiter->clock.now_ms) {
        /* The server's expiry cannot end a window that follows another clock. */
        start[2] = PAT__LIT("@");
        start[3] = pat__format_int(&number, moment->now_ms / limiter->windows.length_ms);
    }
    add_key(op, limiter, start, subject);
}

void pat__limiter_block_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject) {
    if (limiter->tag_template.text.len > 0)
        pat__adopted_block_key(op, limiter, subject);
    else
        add_key(op, limiter, (const pat_str[4]){limiter->handle.name, PAT__LIT(":block")}, subject);
}

void pat__limiter_time(pat__op *op, const pat_ratelimit *limiter, int64_t now_ms) {
    if (limiter->clock.now_ms)
        pat__arg_int(op, now_ms);
    else
        pat__arg_text(op, "");
}
