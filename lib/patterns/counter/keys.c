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

/* A receipt's key does not depend on the current period, since a repeat may come in the next. It
 * does depend on the kind of period and the zone, so that one event can be counted by day and by
 * month under one name. */
void pat__receipt_key(pat__op *op, pat__counter_part part, pat_str subject,
                      pat_str idempotency_key) {
    const pat_counter *const counter = op->handle;
    const pat_str prefix = counter->periodic.handle.prefix, space = PAT__LIT(" ");
    pat__shard_text shard;
    const pat_str key =
        counter->adopted.len > 0
            ? pat__op_copy(op, PAT__PARTS(counter->adopted, subject))
            : pat__op_copy(op, PAT__PARTS(prefix, suffix_of(part),
                                          PAT__SHARDED_SUBJECT(&shard, counter->shards, subject)));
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
}
