/* The handle, and the operations on a whole queue. */
#include "patterns/queue/internal.h"

#include "core/lease.h"
#include "core/number.h"
#include "core/payload.h"
#include "patterns/queue/clear.lua.h"
#include "patterns/queue/pause.lua.h"
#include "patterns/queue/stats.lua.h"

enum { ATTEMPTS = 10, BACKOFF_MS = 1000, MAX_BACKOFF_MS = 3600000, MAX_DEAD = 10000 };
enum { MAX_PRIORITY = 255, MAX_RATE = 10000000 };

/* In the order of includes/settings.lua. */
static void pack_settings(pat_queue *queue, const pat_queue_options *options) {
    const int64_t backoff_ms = pat__setting(options->backoff_ms, BACKOFF_MS, 0);
    const int64_t settings[PAT__QUEUE_SETTINGS] = {
        queue->lease_ms,
        pat__setting(options->max_attempts, ATTEMPTS, PAT__MAX_EXACT),
        pat__setting(options->max_dead, MAX_DEAD, PAT__MAX_EXACT),
        backoff_ms,
        pat__setting(options->max_backoff_ms, pat__max(MAX_BACKOFF_MS, backoff_ms),
                     PAT_MAX_DURATION_MS),
        pat__max(options->keep_done_ms, 0),
        pat__max(options->rate_limit, 0),
        options->rate_window_ms};
    for (size_t i = 0; i < PAT__QUEUE_SETTINGS; i++)
        pat__write_big_endian(queue->settings + i * PAT__QUEUE_SETTING_SIZE,
                              PAT__QUEUE_SETTING_SIZE, (uint64_t)settings[i]);
}

static bool check_rate(const pat_queue_options *options, pat_error *err) {
    if (!pat__option_range("rate_limit", options->rate_limit, PAT_OFF, MAX_RATE, err) ||
        !pat__option_range("rate_window_ms", options->rate_window_ms, 0, PAT_MAX_DURATION_MS, err))
        return false;
    return options->rate_limit == PAT_OFF ||
           (options->rate_limit > 0) == (options->rate_window_ms > 0) ||
           pat__error(err, PAT_EINVAL, "rate_limit and rate_window_ms go together; set %s too",
                      options->rate_limit > 0 ? "rate_window_ms" : "rate_limit");
}

/* Allocates a handle with its channel and keys. */
static pat_queue *new_handle(const char *name, pat_error *err) {
    const pat_str channel[] = {pat_cstr(name), PAT__LIT(":queue{"), pat_cstr(name), PAT__LIT("}")};
    const pat_str roles[] = {PAT__LIT(":state"),    PAT__LIT(":records"), PAT__LIT(":payloads"),
                             PAT__LIT(":ready"),    PAT__LIT(":delayed"), PAT__LIT(":leased"),
                             PAT__LIT(":dead"),     PAT__LIT(":waiting"), PAT__LIT(":heads"),
                             PAT__LIT(":control"),  PAT__LIT(":ticks"),   PAT__LIT(":results"),
                             PAT__LIT(":finished"), PAT__LIT(":starts")};
    const size_t role_counts[PAT__QUEUE_KEY_SETS] = {9, 11, 13, PAT__COUNT(roles)};
    const size_t length = pat__total_length(channel, PAT__COUNT(channel));
    const size_t extra = length + pat__key_list_size(length, roles, PAT__COUNT(roles));
    pat_queue *const queue = pat__handle_new(sizeof *queue, extra, name, "queue", err);
    if (!queue)
        return NULL;
    char *const text = pat__handle_extra(queue, sizeof *queue);
    pat__join(text, channel, PAT__COUNT(channel));
    queue->channel = (pat_str){text, length};
    for (size_t i = 0; i < PAT__QUEUE_KEY_SETS; i++) /* The lists begin alike, and share bytes. */
        pat__key_list_init(&queue->keys[i], text + length, queue->channel, roles, role_counts[i]);
    return queue;
}

pat_queue *pat_queue_new(const pat_queue_options *options, pat_error *err) {
    size_t max_payload;
    int64_t lease_ms;
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err) ||
        !pat__option_lease(options->lease_ms, &lease_ms, err) ||
        !pat__option_range("max_attempts", options->max_attempts, PAT_OFF, INT32_MAX, err) ||
        !pat__option_duration("backoff_ms", options->backoff_ms, err) ||
        !pat__option_duration("max_backoff_ms", options->max_backoff_ms, err) ||
        !pat__option_range("max_dead", options->max_dead, PAT_OFF, PAT__MAX_EXACT, err) ||
        !pat__option_payload(options->max_payload, &max_payload, err) ||
        !pat__option_duration("keep_done_ms", options->keep_done_ms, err) ||
        !check_rate(options, err))
        return NULL;
    pat_queue *const queue = new_handle(options->name, err);
    if (!queue)
        return NULL;
    const int64_t rate[] = {options->rate_limit, options->rate_window_ms};
    queue->lease_ms = lease_ms;
    pack_settings(queue, options);
    queue->max_payload = max_payload;
    queue->keeps_done = options->keep_done_ms > 0;
    if (options->rate_limit > 0)
        queue->rate_id = pat__hash((pat_str){(const char *)rate, sizeof rate});
    return queue;
}

void pat_queue_free(pat_queue *queue) {
    pat__handle_release(queue);
}

bool pat__check_job_id(pat__op *op, pat_str id) {
    return pat__check_bytes(op, "id", id, PAT_MAX_JOB_ID);
}

bool pat__check_priority(pat__op *op, int priority) {
    return pat__check_range(op, "priority", priority, 0, MAX_PRIORITY);
}

static void read_counts(pat__op *op, const pat__replies *replies) {
    pat_queue_counts *const counts = op->out;
    int64_t paused;
    if (pat__reply_unpack(replies->at[0], "nnnnnnnn", &counts->ready, &counts->delayed,
                          &counts->leased, &counts->dead, &counts->oldest_ready_ms, &counts->behind,
                          &counts->done, &paused))
        counts->paused = paused != 0;
    else
        pat__op_unexpected(op);
}

pat_op pat_queue_stats(const pat_queue *queue, pat_queue_counts *out) {
    static const pat__op_kind kind = {
        .name = "queue_stats", .handle = "queue", .out_size = sizeof *out, .step = read_counts};
    pat__op *const op = pat__op_new(&kind, queue, out);
    if (pat__op_ok(op)) {
        pat__queue_call(op, op->handle, &stats_lua, PAT__RESULT_KEYS);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}

static pat_op call_without_result(const pat__op_kind *kind, const pat_queue *queue,
                                  const pat__script *script, pat__queue_keys keys) {
    pat__op *const op = pat__op_new(kind, queue, NULL);
    if (pat__op_ok(op))
        pat__queue_call(op, op->handle, script, keys);
    return pat__op_ready(op);
}

pat_op pat_queue_clear(const pat_queue *queue) {
    static const pat__op_kind kind = {
        .name = "queue_clear", .handle = "queue", .step = pat__step_count};
    return call_without_result(&kind, queue, &clear_lua, PAT__RESULT_KEYS);
}

pat_op pat_queue_pause(const pat_queue *queue) {
    static const pat__op_kind kind = {
        .name = "queue_pause", .handle = "queue", .step = pat__step_count};
    return call_without_result(&kind, queue, &pause_lua[false], PAT__CONTROL_KEYS);
}

pat_op pat_queue_resume(const pat_queue *queue) {
    static const pat__op_kind kind = {
        .name = "queue_resume", .handle = "queue", .step = pat__step_count};
    return call_without_result(&kind, queue, &pause_lua[true], PAT__CONTROL_KEYS);
}
