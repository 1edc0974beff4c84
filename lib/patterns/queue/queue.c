/* The handle, and the operations on a whole queue. */
#include "patterns/queue/internal.h"

#include "core/lease.h"
#include "core/number.h"
#include "core/payload.h"
#include "patterns/queue/clear.lua.h"
#include "patterns/queue/stats.lua.h"

enum { ATTEMPTS = 10, BACKOFF_MS = 1000, MAX_BACKOFF_MS = 3600000, MAX_DEAD = 10000 };

/* In the order of includes/settings.lua. */
static void pack_settings(pat_queue *queue, const pat_queue_options *options) {
    const int64_t backoff_ms = pat__setting(options->backoff_ms, BACKOFF_MS, 0);
    const int64_t settings[PAT__QUEUE_SETTINGS] = {
        queue->lease_ms, pat__setting(options->max_attempts, ATTEMPTS, PAT__MAX_EXACT),
        pat__setting(options->max_dead, MAX_DEAD, PAT__MAX_EXACT), backoff_ms,
        pat__setting(options->max_backoff_ms, pat__max(MAX_BACKOFF_MS, backoff_ms),
                     PAT_MAX_DURATION_MS)};
    for (size_t i = 0; i < PAT__QUEUE_SETTINGS; i++)
        pat__write_big_endian(queue->settings + i * PAT__QUEUE_SETTING_SIZE,
                              PAT__QUEUE_SETTING_SIZE, (uint64_t)settings[i]);
}

pat_queue *pat_queue_new(const pat_queue_options *options, pat_error *err) {
    size_t max_payload;
    int64_t lease_ms;
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_lease(options->lease_ms, &lease_ms, err) ||
        !pat__option_range("max_attempts", options->max_attempts, PAT_OFF, INT32_MAX, err) ||
        !pat__option_duration("backoff_ms", options->backoff_ms, err) ||
        !pat__option_duration("max_backoff_ms", options->max_backoff_ms, err) ||
        !pat__option_range("max_dead", options->max_dead, PAT_OFF, PAT__MAX_EXACT, err) ||
        !pat__option_payload(options->max_payload, &max_payload, err))
        return NULL;
    const pat_str name = pat_cstr(options->name);
    const pat_str channel[] = {name, PAT__LIT(":queue{"), name, PAT__LIT("}")};
    const pat_str roles[] = {PAT__LIT(":state"), PAT__LIT(":records"), PAT__LIT(":payloads"),
                             PAT__LIT(":ready"), PAT__LIT(":delayed"), PAT__LIT(":leased"),
                             PAT__LIT(":dead")};
    const size_t length = pat__total_length(channel, PAT__COUNT(channel));
    const size_t extra = length + pat__key_list_size(length, roles, PAT__COUNT(roles));
    pat_queue *const queue = pat__handle_new(sizeof *queue, extra, options->name, "queue", err);
    if (!queue)
        return NULL;
    char *const text = pat__handle_extra(queue, sizeof *queue);
    pat__join(text, channel, PAT__COUNT(channel));
    queue->channel = (pat_str){text, length};
    pat__key_list_init(&queue->keys, text + length, queue->channel, roles, PAT__COUNT(roles));
    queue->lease_ms = lease_ms;
    pack_settings(queue, options);
    queue->max_payload = max_payload;
    return queue;
}

void pat_queue_free(pat_queue *queue) {
    pat__handle_release(queue);
}

void pat__queue_call(pat__op *op, const pat_queue *queue, const pat__script *script) {
    pat__call_with_keys(op, script, &queue->keys);
}

bool pat__check_job_id(pat__op *op, pat_str id) {
    return pat__check_bytes(op, "id", id, PAT_MAX_JOB_ID);
}

static void read_counts(pat__op *op, const pat__replies *replies) {
    pat_queue_counts *const counts = op->out;
    if (!pat__reply_unpack(replies->at[0], "nnnnn", &counts->ready, &counts->delayed,
                           &counts->leased, &counts->dead, &counts->oldest_ready_ms))
        pat__op_unexpected(op);
}

pat_op pat_queue_stats(const pat_queue *queue, pat_queue_counts *out) {
    static const pat__op_kind kind = {
        .name = "queue_stats", .handle = "queue", .out_size = sizeof *out, .step = read_counts};
    pat__op *const op = pat__op_new(&kind, queue, out);
    if (pat__op_ok(op)) {
        pat__queue_call(op, op->handle, &stats_lua);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_clear(const pat_queue *queue) {
    static const pat__op_kind kind = {
        .name = "queue_clear", .handle = "queue", .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, queue, NULL);
    if (pat__op_ok(op))
        pat__queue_call(op, op->handle, &clear_lua);
    return pat__op_ready(op);
}
