#include "patterns/ratelimit/packed.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/rewrite.h"

enum { REFUSAL_TAG = 2, STATE_TAG = 3, WINDOW_IN_KEY = 1 };
enum { SECOND_MS = 1000, CLOCK_SKEW_MS = 10 * 60 * 1000 };

char *pat__pack_number(char *to, int64_t number) {
    const double value = (double)number;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    for (size_t i = 0; i < sizeof bits; i++)
        to[i] = (char)(bits >> 8 * i);
    return to + sizeof bits;
}

/* How long a new counter lasts if its key names the window. It outlasts that, for machines whose
 * clocks lag. An adopted one outlasts the next too, for programs that also weigh the last window.
 */
static int64_t counter_lifetime_ms(const pat_ratelimit *limiter) {
    const int64_t window_ms = pat__longest_window_ms(&limiter->windows);
    const int64_t extra_ms =
        pat__limiter_adopts(limiter) ? window_ms : pat__min(window_ms, CLOCK_SKEW_MS);
    return window_ms + pat__max(extra_ms, limiter->clock.now_ms ? PAT__CLOCKED_TTL_MS : SECOND_MS);
}

char *pat__pack_rule(char *to, const pat_ratelimit *limiter, int64_t now_ms, bool may_block) {
    const int64_t block_ms = limiter->block_ms == PAT_FOREVER ? -1 : limiter->block_ms;
    to = pat__pack_number(to, limiter->clock.now_ms ? now_ms * 1000 : -1);
    to = pat__pack_number(to, limiter->capacity);
    to = pat__pack_number(to, limiter->key_names_window ? counter_lifetime_ms(limiter)
                                                        : limiter->windows.length_ms);
    to = pat__pack_number(to, limiter->limit);
    to = pat__pack_number(to, may_block ? block_ms : 0);
    *to++ = (char)limiter->blocks;
    *to++ = (char)pat__script_algorithm(limiter);
    return to;
}

void pat__pack_window_in_key(char *rule) {
    pat__pack_number(rule, WINDOW_IN_KEY);
}

void pat__arg_adjustment(pat__op *op, const pat_ratelimit *limiter, int64_t now_ms, int64_t amount,
                         int64_t receipt) {
    char packed[PAT__RULE_SIZE + 2 * sizeof(double)];
    char *const amount_at = pat__pack_rule(packed, limiter, now_ms, false);
    pat__pack_number(pat__pack_number(amount_at, amount), receipt);
    PAT__ARG(op, {packed, sizeof packed});
}

void pat__pack_expected_ttl(char *rule, int64_t ttl_ms) {
    pat__pack_number(rule, -ttl_ms);
}

char *pat__pack_run(char *to, int64_t cost, size_t count) {
    to = pat__pack_number(to, cost);
    *to++ = (char)count;
    return to;
}

char *pat__pack_report(char *to, const pat__report *report) {
    if (report->refused) {
        *to++ = REFUSAL_TAG;
        *to++ = (char)report->refusal.admitted;
        to = pat__pack_number(to, report->refusal.fits_at_ms);
        to = pat__pack_number(to, report->refusal.blocked_ms);
    }
    *to++ = STATE_TAG;
    for (size_t i = 0; i < PAT__COUNT(report->state.numbers); i++)
        to = pat__pack_number(to, report->state.numbers[i]);
    return to;
}

static bool unpack_number(pat_str *packed, int64_t least, int64_t *number) {
    double value;
    if (!pat__take_double(packed, &value) || value < (double)least ||
        value > (double)PAT__MAX_EXACT)
        return false;
    *number = (int64_t)value;
    return true;
}

bool pat__has_refusal(pat_str packed) {
    return packed.len >= 2 && packed.ptr[0] == REFUSAL_TAG;
}

bool pat__unpack_refusal(pat_str *packed, pat__refusal *refusal) {
    if (!pat__has_refusal(*packed))
        return false;
    refusal->admitted = (unsigned char)packed->ptr[1];
    *packed = pat__skip(*packed, 2);
    return unpack_number(packed, -1, &refusal->fits_at_ms) &&
           unpack_number(packed, -1, &refusal->blocked_ms);
}

bool pat__unpack_state(pat_str *packed, pat__limit_state *state) {
    if (packed->len == 0 || packed->ptr[0] != STATE_TAG)
        return false;
    *packed = pat__skip(*packed, 1);
    for (size_t i = 0; i < PAT__COUNT(state->numbers); i++)
        if (!unpack_number(packed, 0, &state->numbers[i]))
            return false;
    return true;
}

static bool unpack_report(pat_str *packed, pat__report *report) {
    report->refused = pat__has_refusal(*packed);
    return (!report->refused || pat__unpack_refusal(packed, &report->refusal)) &&
           pat__unpack_state(packed, &report->state);
}

/* Reads "SECONDS MICROSECONDS". */
static bool unpack_time(pat_str text, int64_t *server_us) {
    int64_t seconds, microseconds;
    if (!pat__parse_int(pat__split(&text, ' '), &seconds) || !text.ptr ||
        !pat__parse_int(text, &microseconds) || seconds < 0 ||
        seconds >= PAT__MAX_EXACT / 1000000 || microseconds < 0 || microseconds >= 1000000)
        return false;
    *server_us = seconds * 1000000 + microseconds;
    return true;
}

bool pat__unpack_reply(const pat__replies *replies, pat__report *reports, size_t count,
                       int64_t *server_us) {
    pat_str packed;
    *server_us = replies->common;
    if (*server_us < 0 || *server_us > PAT__MAX_EXACT || !pat__reply_text(replies->at[0], &packed))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!unpack_report(&packed, &reports[i]))
            return false;
    return packed.len == 0 || unpack_time(packed, server_us);
}

redisReply *pat__unpack_doubles(pat_str packed) {
    /* A count that is out of range stays so, and then fails only its own check. */
    const double out_of_range = 2 * (double)PAT__MAX_EXACT;
    redisReply *numbers[PAT__MAX_GROUP + 1];
    size_t count = 0;
    for (double value; count < PAT__COUNT(numbers) && pat__take_double(&packed, &value);) {
        const bool in_range = value > -out_of_range && value < out_of_range;
        numbers[count++] = pat__reply_new_int((int64_t)(in_range ? value : out_of_range));
    }
    return pat__reply_new_array(numbers, count);
}

bool pat__unpack_count(const pat_ratelimit *limiter, int64_t now_ms, int64_t integer,
                       pat__report *report) {
    const int64_t count = integer >= 0 ? integer : -1 - integer;
    *report = (pat__report){.refused = integer < 0,
                            .state = {{now_ms - now_ms % limiter->windows.length_ms, count}}};
    return limiter->algorithm == PAT_FIXED_WINDOW && count <= PAT__MAX_EXACT;
}

bool pat__unpack_shortcut(const pat_ratelimit *limiter, int64_t estimate_ms, int64_t integer,
                          pat__report *report, int64_t *server_us) {
    const int64_t both = integer >= 0 ? integer : -1 - integer;
    const int64_t count = both / PAT__MAX_LAG_MS, now_ms = estimate_ms + both % PAT__MAX_LAG_MS;
    *server_us = now_ms * 1000;
    return estimate_ms > 0 &&
           pat__unpack_count(limiter, now_ms, integer >= 0 ? count : -1 - count, report);
}
