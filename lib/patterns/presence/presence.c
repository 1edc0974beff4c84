#include "patterns/presence.h"

#include "core/clock.h"
#include "core/number.h"
#include "core/rewrite.h"
#include "patterns/presence/count.lua.h"
#include "patterns/presence/heartbeat.lua.h"
#include "patterns/presence/is_online.lua.h"
#include "patterns/presence/leave.lua.h"
#include "patterns/presence/list.lua.h"

enum { DEFAULT_TIMEOUT_MS = 60000 };

/* A room lives this much longer than its last member. The server counts a key's expiry from a
 * slightly older time than TIME gives, and heartbeat.lua lets the expiry fall behind a little. */
enum { EXTRA_TTL_MS = 1000 };

struct pat_presence {
    pat__handle handle;
    int64_t timeout_ms;
    pat_clock clock;
};

pat_presence *pat_presence_new(const pat_presence_options *options, pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_range("timeout_ms", options->timeout_ms, 0, PAT_MAX_DURATION_MS, err))
        return NULL;
    pat_presence *const presence =
        pat__handle_new(sizeof *presence, 0, options->name, "online", err);
    if (presence) {
        presence->timeout_ms = pat__or_default(options->timeout_ms, DEFAULT_TIMEOUT_MS);
        presence->clock = options->clock;
    }
    return presence;
}

void pat_presence_free(pat_presence *presence) {
    pat__handle_release(presence);
}

static bool check_names(pat__op *op, pat_str room, pat_str member) {
    return pat__op_ok(op) && pat__check_subject(op, "room", room) &&
           pat__check_subject(op, "member", member);
}

static void add_room(pat__op *op, pat_str room) {
    PAT__KEY(op, ((const pat__handle *)op->handle)->prefix, PAT__SUBJECT_TAG(room));
}

static void add_time(pat__op *op) {
    const pat_clock *const clock = &((const pat_presence *)op->handle)->clock;
    int64_t now_ms;
    if (!clock->now_ms)
        pat__arg_text(op, "");
    else if (pat__check_clock(op, clock, &now_ms))
        pat__arg_int(op, now_ms);
}

static void add_room_ttl(pat__op *op) {
    const pat_presence *const presence = op->handle;
    pat__arg_int(op, pat__max(presence->timeout_ms + EXTRA_TTL_MS,
                              presence->clock.now_ms ? PAT__CLOCKED_TTL_MS : 0));
}

/* The latest time that agrees with this machine's clock. It changes only once a second, so that
 * heartbeats fuse. A pat_clock is taken as it is. */
static int64_t latest_plausible_ms(const pat_presence *presence) {
    return presence->clock.now_ms ? PAT__LAST_MS : (pat__unix_ms() / 1000 + 2) * 1000;
}

/* See includes/future.lua. */
static bool is_online(double deadline_ms, int64_t now_ms) {
    const double left_ms = deadline_ms - (double)now_ms;
    if (!(left_ms >= 1 && left_ms <= (double)PAT__MAX_EXACT))
        return left_ms >= 1;
    const int exponent = (int)((left_ms - (double)(int64_t)left_ms) * 100 + 0.5);
    return exponent == 0 || exponent > 62 || left_ms <= (double)(INT64_C(1) << exponent);
}

static void call_on_room(pat__op *op, const pat__script *script, pat_str room) {
    pat__call(op, script);
    add_room(op, room);
    add_time(op);
}

static void add_item(pat__op *op, pat_str room, pat_str member) {
    pat__item(op);
    add_room(op, room);
    PAT__ARG(op, member);
}

pat_op pat_presence_heartbeat(const pat_presence *presence, pat_str room, pat_str member,
                              bool *arrived) {
    static const pat__op_kind kind = {.name = "presence_heartbeat",
                                      .handle = "presence",
                                      .out_size = sizeof *arrived,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, presence, arrived);
    if (check_names(op, room, member)) {
        pat__call(op, &heartbeat_lua);
        add_time(op);
        pat__arg_int(op, presence->timeout_ms);
        add_room_ttl(op);
        pat__arg_int(op, latest_plausible_ms(presence));
        add_item(op, room, member);
        pat__repeat_if_unread(op);
    }
    return pat__op_ready(op);
}

pat_op pat_presence_leave(const pat_presence *presence, pat_str room, pat_str member,
                          bool *was_online) {
    static const pat__op_kind kind = {.name = "presence_leave",
                                      .handle = "presence",
                                      .out_size = sizeof *was_online,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, presence, was_online);
    if (check_names(op, room, member)) {
        call_on_room(op, &leave_lua, room);
        PAT__ARG(op, member);
        pat__repeat_if_unread(op);
    }
    return pat__op_ready(op);
}

/* The replies are the time, and then each member's deadline. */
static bool split_deadlines(pat__command *const *commands, size_t count, redisReply **reply,
                            redisReply **answers) {
    redisReply *const *const replies = (*reply)->element;
    int64_t seconds, microseconds;
    (void)commands;
    if (!pat__reply_unpack(replies[0], "nn", &seconds, &microseconds))
        return false;
    const int64_t now_ms = seconds * 1000 + microseconds / 1000;
    for (size_t i = 0; i < count; i++) {
        double deadline_ms = 0;
        if (!pat__reply_is_nil(replies[1 + i]) && !pat__reply_double(replies[1 + i], &deadline_ms))
            return false;
        answers[i] = pat__reply_new_int(is_online(deadline_ms, now_ms));
    }
    return true;
}

/* Does the work of is_online.lua with native commands. An error fails a whole transaction, so this
 * is only for one room. */
static const pat__call_form *rewrite_is_online(pat__op *call, pat__command *const *commands,
                                               size_t *count) {
    static const pat__call_form form = {.split = split_deadlines, .transaction = true};
    const pat_str room = pat__command_key(commands[0]);
    for (size_t i = 1; i < *count; i++)
        if (!pat__equal(pat__command_key(commands[i]), room))
            return NULL;
    pat__send(call, PAT_READS, "TIME");
    for (size_t i = 0; i < *count; i++) {
        pat__send(call, PAT_READS, "ZSCORE");
        PAT__KEY(call, room);
        PAT__ARG(call, pat__item_arg(commands[i], 0));
    }
    return &form;
}

pat_op pat_presence_is_online(const pat_presence *presence, pat_str room, pat_str member,
                              bool *online) {
    static const pat__op_kind kind = {.name = "presence_is_online",
                                      .handle = "presence",
                                      .out_size = sizeof *online,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, presence, online);
    if (check_names(op, room, member)) {
        pat__call(op, &is_online_lua);
        add_time(op);
        add_item(op, room, member);
        if (!presence->clock.now_ms)
            pat__set_rewrite(op, rewrite_is_online);
    }
    return pat__op_ready(op);
}

pat_op pat_presence_count(const pat_presence *presence, pat_str room, int64_t *count) {
    static const pat__op_kind kind = {.name = "presence_count",
                                      .handle = "presence",
                                      .out_size = sizeof *count,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, presence, count);
    if (pat__op_ok(op) && pat__check_subject(op, "room", room)) {
        call_on_room(op, &count_lua, room);
        add_room_ttl(op);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}

void pat_attendees_clear(pat_attendees *page) {
    if (page) {
        pat__free_const(page->attendees);
        *page = (pat_attendees){0};
    }
}

static void clear_page(void *page) {
    pat_attendees_clear(page);
}

static void read_page(pat__op *op, const pat__replies *replies) {
    pat_attendees *const page = op->out;
    const redisReply *rows;
    int64_t now_ms;
    size_t bytes = 0;
    if (!pat__reply_unpack(replies->at[0], "nnna", &now_ms, &page->total, &page->cursor, &rows) ||
        !pat__reply_strings(rows, &bytes) || rows->elements % 2) {
        pat__op_unexpected(op);
        return;
    }
    const size_t count = rows->elements / 2;
    pat_attendee *const attendees =
        count > 0 ? pat__op_alloc_result(op, count * sizeof *attendees + bytes) : NULL;
    if (!attendees)
        return;
    page->attendees = attendees;
    char *text = (char *)(attendees + count);
    for (size_t i = 0; i < count; i++) {
        double deadline_ms; /* Some servers write round scores with an exponent. */
        if (!pat__reply_double(rows->element[2 * i + 1], &deadline_ms))
            pat__op_unexpected(op);
        else if (!(deadline_ms <= (double)PAT__MAX_EXACT))
            pat__op_fail(op, PAT_EDATA, "the room holds a score that is not a time");
        else if (is_online(deadline_ms, now_ms))
            attendees[page->count++] =
                (pat_attendee){.member = pat__copy_and_advance(&text, pat__string_at(rows, 2 * i)),
                               .remaining_ms = (int64_t)deadline_ms - now_ms};
    }
}

pat_op pat_presence_list(const pat_presence *presence, pat_str room, int64_t cursor, size_t size,
                         pat_attendees *out) {
    static const pat__op_kind kind = {.name = "presence_list",
                                      .handle = "presence",
                                      .out_size = sizeof *out,
                                      .step = read_page,
                                      .clear = clear_page};
    pat__op *const op = pat__op_new(&kind, presence, out);
    if (pat__op_ok(op) && pat__check_subject(op, "room", room) &&
        pat__check_range(op, "cursor", cursor, 0, INT64_MAX) &&
        pat__check_range(op, "size", (int64_t)size, 1, PAT_MAX_BATCH)) {
        call_on_room(op, &list_lua, room);
        add_room_ttl(op);
        pat__arg_int(op, cursor);
        pat__arg_int(op, (int64_t)size);
        pat__merge_equal(op);
    }
    return pat__op_ready(op);
}
