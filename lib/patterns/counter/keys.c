/* The keys of counters, totals and receipts: see docs/keys.md. */
#include "patterns/counter/handle.h"

#include "core/shard.h"
#include "core/token.h"
#include "core/wire.h"

enum { RECEIPT_DIGEST_SIZE = 18 };

static pat_str suffix_of(pat__counter_part part) {
    return part == PAT__TOTALS_KEY ? PAT__LIT("-totals") : PAT__LIT("");
}

void pat__counter_key(pat__op *op, pat__counter_part part, int64_t period, pat_str subject) {
    const pat_counter *const counter = op->handle;
    pat__period_text text;
    pat__shard_text shard;
    if (counter->adopted.len > 0)
        PAT__KEY(op, counter->adopted, subject);
    else if (pat__has_template(&counter->periodic))
        pat__periodic_key(op, &counter->periodic, period, subject);
    else
        PAT__KEY(op, counter->periodic.handle.prefix, suffix_of(part),
                 pat__period_label(&counter->periodic.calendar, period, &text),
                 PAT__SHARDED_SUBJECT(&shard, counter->shards, subject));
}

bool pat__check_idempotency_key(pat__op *op, pat_str idempotency_key) {
    return pat__check_subject(op, "idempotency_key", idempotency_key) &&
           (idempotency_key.len > 0 ||
            pat__op_fail(op, PAT_EINVAL, "idempotency_key is empty: give the event's own id"));
}

/* The key that a receipt stands for: the subject's without a period, or a template's in period 0.
 */
static pat_str key_for_all_periods(pat__op *op, pat__counter_part part, pat_str subject) {
    const pat_counter *const counter = op->handle;
    pat__shard_text shard;
    if (counter->adopted.len > 0)
        return pat__op_copy(op, PAT__PARTS(counter->adopted, subject));
    if (pat__has_template(&counter->periodic))
        return pat__periodic_copy_key(op, &counter->periodic, 0, subject);
    return pat__op_copy(op, PAT__PARTS(counter->periodic.handle.prefix, suffix_of(part),
                                       PAT__SHARDED_SUBJECT(&shard, counter->shards, subject)));
}

/* A receipt's key does not depend on the current period, since a repeat may come in the next. It
 * does depend on the kind of period and the zone, so that one event can be counted by day and by
 * month under one name. */
void pat__receipt_key(pat__op *op, pat__counter_part part, pat_str subject,
                      pat_str idempotency_key) {
    const pat_counter *const counter = op->handle;
    const pat_str prefix = counter->periodic.handle.prefix, space = PAT__LIT(" ");
    const pat_str key = key_for_all_periods(op, part, subject);
    if (!pat__op_ok(op))
        return;

    pat__period_text epoch;
    pat__digits digits;
    unsigned char digest[PAT__DIGEST_SIZE];
    char text[PAT__BASE64_LENGTH(RECEIPT_DIGEST_SIZE)];
    pat__digest(digest, PAT__PARTS(pat__period_label(&counter->periodic.calendar, 0, &epoch), space,
                                   pat__format_int(&digits, (int64_t)key.len), space, key,
                                   idempotency_key));
    PAT__KEY(op, prefix, PAT__LIT("-once."), pat__base64(text, digest, RECEIPT_DIGEST_SIZE),
             PAT__LIT("{"), pat__tag_for_slot_of(key, &digits), PAT__LIT("}"));
    /* Such periods may lie in different slots. Only the server knows whether that matters. */
    if (pat__has_template(&counter->periodic) && counter->periodic.calendar.period != PAT_ALL_TIME)
        pat__tolerate_error(op);
}

bool pat__fail_on_receipt_error(pat__op *op, const redisReply *reply, const pat__script *script) {
    if (!pat__reply_is_error(reply))
        return false;
    if (pat__is_cross_slot_error(op, reply, script))
        pat__op_fail(
            op, PAT_EINVAL,
            "an idempotency key needs all of a subject's periods in one slot, and key_template "
            "spreads them; it needs a hash tag, as in \"views:{<subject>}:<%%Y-%%m-%%d>\"");
    return true;
}
