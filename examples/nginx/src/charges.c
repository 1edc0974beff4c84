#include "charges.h"

#include "client.h"
#include "log.h"

ngx_patterns_charges ngx_patterns_charges_in(ngx_patterns_charges_room *room) {
    return (ngx_patterns_charges){
        .list = room->list, .zones = room->zones, .batches = room->batches};
}

/* Whether pat_ratelimit_check_all() can take the two together on any server. */
static bool can_join(const ngx_patterns_charges *charges, size_t index,
                     const pat_ratelimit_options *options, pat_str subject) {
    const pat_ratelimit_options *const other = &charges->zones[index]->options;
    const pat_str other_subject = charges->list[index].subject;
    if (options->key_template || other->key_template)
        return false;
    if (options->group || other->group)
        return options->group && other->group && strcmp(options->group, other->group) == 0;
    return options->shards == other->shards && subject.len == other_subject.len &&
           memcmp(subject.ptr, other_subject.ptr, subject.len) == 0;
}

void ngx_patterns_charges_add(ngx_patterns_charges *charges, const ngx_patterns_limit *limit,
                              pat_str subject) {
    size_t chosen = 0;
    while (chosen < charges->batch_count &&
           !can_join(charges, charges->batches[chosen].first, &limit->zone->options, subject))
        chosen++;
    ngx_patterns_batch *const batch = &charges->batches[chosen];
    if (chosen == charges->batch_count) {
        *batch = (ngx_patterns_batch){.first = charges->count};
        charges->batch_count++;
    }
    const size_t place = batch->first + batch->count++;
    for (size_t i = chosen + 1; i < charges->batch_count; i++)
        charges->batches[i].first++;
    for (size_t i = charges->count++; i > place; i--) {
        charges->list[i] = charges->list[i - 1];
        charges->zones[i] = charges->zones[i - 1];
    }
    charges->list[place] = (pat_charge){limit->zone->limiter, subject, limit->cost};
    charges->zones[place] = limit->zone;
}

static void *copy(ngx_pool_t *pool, const void *bytes, size_t size) {
    void *const place = ngx_palloc(pool, size);
    return place ? memcpy(place, bytes, size) : NULL;
}

bool ngx_patterns_charges_keep(ngx_patterns_charges *charges, ngx_pool_t *pool) {
    charges->list = copy(pool, charges->list, charges->count * sizeof *charges->list);
    charges->zones = copy(pool, charges->zones, charges->count * sizeof(void *));
    charges->batches =
        copy(pool, charges->batches, charges->batch_count * sizeof *charges->batches);
    charges->verdicts = ngx_palloc(pool, charges->count * sizeof *charges->verdicts);
    if (!charges->list || !charges->zones || !charges->batches || !charges->verdicts)
        return false;
    for (size_t i = 0; i < charges->count; i++) {
        pat_str *const subject = &charges->list[i].subject;
        subject->ptr = copy(pool, subject->ptr, subject->len);
        if (!subject->ptr)
            return false;
    }
    for (size_t i = 0; i < charges->batch_count; i++) {
        ngx_patterns_batch *const batch = &charges->batches[i];
        if (batch->count == 1)
            continue;
        batch->several = ngx_palloc(pool, sizeof *batch->several);
        if (!batch->several)
            return false;
    }
    return true;
}

void ngx_patterns_charges_build(ngx_patterns_charges *charges, pat_op *ops) {
    for (size_t i = 0; i < charges->batch_count; i++) {
        const ngx_patterns_batch *const batch = &charges->batches[i];
        const pat_charge *const first = &charges->list[batch->first];
        ops[i] = batch->several ? pat_ratelimit_check_all(first, batch->count, batch->several)
                                : pat_ratelimit_check(first->limiter, first->subject, first->cost,
                                                      &charges->verdicts[batch->first]);
    }
}

static void on_refunded(const pat_error *outcome, void *arg) {
    (void)arg;
    ngx_patterns_log_outcome(ngx_cycle->log, outcome);
    ngx_patterns_release_worker();
}

/* Nobody waits for a refund. If it is lost, the limit errs towards refusing. */
static void refund(const pat_charge *charge, pat_verdict *verdict) {
    const pat_op op =
        pat_ratelimit_refund(charge->limiter, charge->subject, verdict, verdict->spent);
    if (pat_start(ngx_patterns_client(), op, on_refunded, NULL))
        ngx_patterns_hold_worker();
    verdict->remaining += verdict->spent;
    verdict->spent = 0;
}

void ngx_patterns_charges_settle(ngx_patterns_charges *charges, const pat_error *outcomes) {
    bool all_passed = true;
    for (size_t i = 0; i < charges->batch_count; i++) {
        const ngx_patterns_batch *const batch = &charges->batches[i];
        pat_verdict *const verdicts = &charges->verdicts[batch->first];
        const bool failed = outcomes[i].status != PAT_OK;
        if (failed)
            charges->failure = outcomes[i].status;
        for (size_t j = 0; j < batch->count; j++) {
            if (failed)
                verdicts[j] = (pat_verdict){.allowed = true, .degraded = true};
            else if (batch->several)
                verdicts[j] = batch->several->each[j];
            all_passed &= !failed && verdicts[j].allowed;
        }
    }
    for (size_t i = 0; !all_passed && i < charges->count; i++)
        if (charges->verdicts[i].spent > 0)
            refund(&charges->list[i], &charges->verdicts[i]);
}

static bool is_tighter(const pat_verdict *a, const pat_verdict *b) {
    if (a->allowed != b->allowed)
        return !a->allowed;
    if (a->degraded != b->degraded)
        return !a->degraded;
    if (a->never != b->never)
        return a->never;
    return a->retry_after_ms != b->retry_after_ms ? a->retry_after_ms > b->retry_after_ms
                                                  : a->remaining < b->remaining;
}

size_t ngx_patterns_charges_decisive(const ngx_patterns_charges *charges) {
    size_t decisive = 0;
    for (size_t i = 1; i < charges->count; i++)
        if (is_tighter(&charges->verdicts[i], &charges->verdicts[decisive]))
            decisive = i;
    return decisive;
}
