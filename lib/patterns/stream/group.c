/* Creating, removing and measuring groups, and trimming the entries that none of them needs. */
#include "patterns/stream/internal.h"

#include "patterns/stream/create_group.lua.h"
#include "patterns/stream/destroy_group.lua.h"
#include "patterns/stream/remove_consumer.lua.h"
#include "patterns/stream/stats.lua.h"
#include "patterns/stream/trim.lua.h"

static bool call_for_group(pat__op *op, const pat__script *script, pat_str group) {
    if (!pat__op_ok(op) || !pat__check_member(op, "group", group))
        return false;
    pat__call(op, script);
    PAT__KEY(op, ((const pat_stream *)op->handle)->handle.name);
    PAT__ARG(op, group);
    return true;
}

pat_op pat_stream_create_group(const pat_stream *stream, pat_str group, pat_stream_id after,
                               bool *created) {
    static const pat__op_kind kind = {.name = "stream_create_group",
                                      .handle = "stream",
                                      .out_size = sizeof *created,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, stream, created);
    if (call_for_group(op, &create_group_lua, group) && !pat__id_is_end(after))
        pat__arg_id(op, after);
    return pat__op_ready(op);
}

pat_op pat_stream_destroy_group(const pat_stream *stream, pat_str group, bool *found) {
    static const pat__op_kind kind = {.name = "stream_destroy_group",
                                      .handle = "stream",
                                      .out_size = sizeof *found,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, stream, found);
    call_for_group(op, &destroy_group_lua, group);
    return pat__op_ready(op);
}

pat_op pat_stream_remove_consumer(const pat_stream *stream, pat_str group, pat_str consumer,
                                  int64_t *pending) {
    static const pat__op_kind kind = {.name = "stream_remove_consumer",
                                      .handle = "stream",
                                      .out_size = sizeof *pending,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, stream, pending);
    if (call_for_group(op, &remove_consumer_lua, group) &&
        pat__check_member(op, "consumer", consumer))
        PAT__ARG(op, consumer);
    return pat__op_ready(op);
}

typedef struct {
    pat__op op;
    int64_t keep_ms;
} trim_op;

static void send_trim(pat__op *op) {
    pat__call(op, &trim_lua);
    PAT__KEY(op, ((const pat_stream *)op->handle)->handle.name);
    pat__arg_int(op, ((trim_op *)op)->keep_ms);
}

static void read_trimmed(pat__op *op, const pat__replies *replies) {
    int64_t *const total = op->out, removed, more;
    if (!pat__reply_unpack(replies->at[0], "nn", &removed, &more) || (more && removed == 0) ||
        removed > INT64_MAX - *total) {
        pat__op_unexpected(op);
        return;
    }
    *total += removed;
    if (more) {
        pat__op_progress(op);
        send_trim(op);
    }
}

pat_op pat_stream_trim(const pat_stream *stream, int64_t keep_ms, int64_t *removed) {
    static const pat__op_kind kind = {.name = "stream_trim",
                                      .handle = "stream",
                                      .size = sizeof(trim_op),
                                      .out_size = sizeof *removed,
                                      .step = read_trimmed};
    pat__op *const op = pat__op_new(&kind, stream, removed);
    if (pat__op_ok(op) && pat__check_range(op, "keep_ms", keep_ms, 0, PAT_MAX_DURATION_MS)) {
        ((trim_op *)op)->keep_ms = keep_ms;
        send_trim(op);
    }
    return pat__op_ready(op);
}

void pat_stream_info_clear(pat_stream_info *info) {
    if (!info)
        return;
    pat__free_const(info->groups);
    *info = (pat_stream_info){0};
}

static void clear_info(void *info) {
    pat_stream_info_clear(info);
}

/* group->name points into the reply. */
static bool read_group(const redisReply *row, pat_stream_group *group) {
    pat_str delivered;
    int64_t exact = 0;
    *group = (pat_stream_group){0};
    const bool fits =
        pat__reply_unpack(row, "snnnnns", &group->name, &group->consumers, &group->pending,
                          &group->lag, &exact, &group->lag_ms, &delivered);
    group->lag_exact = exact != 0;
    return fits && pat_stream_id_parse(delivered, &group->delivered);
}

static void read_info(pat__op *op, const pat__replies *replies) {
    pat_stream_info *const info = op->out;
    const redisReply *rows;
    size_t bytes = 0;
    bool fits = pat__reply_unpack(replies->at[0], "na", &info->length, &rows);
    for (size_t i = 0; fits && i < rows->elements; i++) {
        pat_stream_group group;
        fits = read_group(rows->element[i], &group);
        bytes += sizeof group + group.name.len + 1;
    }
    if (!fits)
        pat__op_unexpected(op);
    pat_stream_group *const groups = fits && bytes > 0 ? pat__op_alloc_result(op, bytes) : NULL;
    if (!groups)
        return;
    char *text = (char *)(groups + rows->elements);
    for (size_t i = 0; i < rows->elements; i++) {
        read_group(rows->element[i], &groups[i]);
        groups[i].name = pat__copy_and_advance(&text, groups[i].name);
    }
    info->groups = groups;
    info->group_count = rows->elements;
}

pat_op pat_stream_stats(const pat_stream *stream, pat_stream_info *out) {
    static const pat__op_kind kind = {.name = "stream_stats",
                                      .handle = "stream",
                                      .out_size = sizeof *out,
                                      .step = read_info,
                                      .clear = clear_info};
    pat__op *const op = pat__op_new(&kind, stream, out);
    if (pat__op_ok(op)) {
        pat__call(op, &stats_lua);
        PAT__KEY(op, stream->handle.name);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}
