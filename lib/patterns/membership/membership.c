/* Operations on one set. */
#include "patterns/membership/handle.h"

pat_membership *pat_membership_new(const pat_membership_options *options, pat_error *err) {
    return PAT__GROWN_OPTIONS_GIVEN(options, err)
               ? PAT__PERIODIC_NEW(sizeof(pat_membership), 0, options, "set", err)
               : NULL;
}

void pat_membership_free(pat_membership *family) {
    pat__handle_release(family);
}

/* An empty list of members sends nothing. */
static void read_changed(pat__op *op, const pat__replies *replies) {
    if (replies->count > 0)
        pat__step_count(op, replies);
}

static bool send_read(pat__op *op, const char *command, pat_str subject) {
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment))
        return false;
    pat__send(op, PAT_READS, command);
    pat__periodic_key(op, op->handle, moment.chosen, subject);
    pat__merge_equal(op);
    return true;
}

pat_op pat_membership_add(const pat_membership *family, pat_str subject, const pat_str *members,
                          size_t count, int64_t *added) {
    static const pat__op_kind kind = {.name = "membership_add",
                                      .handle = "family",
                                      .out_size = sizeof *added,
                                      .step = read_changed};
    pat__op *const op = pat__op_new(&kind, family, added);
    pat__periodic_add(op, "SADD", subject, members, count);
    return pat__op_ready(op);
}

pat_op pat_membership_remove(const pat_membership *family, pat_str subject, const pat_str *members,
                             size_t count, int64_t *removed) {
    static const pat__op_kind kind = {.name = "membership_remove",
                                      .handle = "family",
                                      .out_size = sizeof *removed,
                                      .step = read_changed};
    pat__op *const op = pat__op_new(&kind, family, removed);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment) &&
        pat__check_strings(op, "members", members, count, PAT_MAX_SUBJECT) && count > 0) {
        pat__send(op, PAT_WRITES, "SREM");
        pat__periodic_key(op, &family->periodic, moment.chosen, subject);
        for (size_t i = 0; i < count; i++)
            PAT__ARG(op, members[i]);
        pat__repeat_if_unread(op);
    }
    return pat__op_ready(op);
}

pat_op pat_membership_contains(const pat_membership *family, pat_str subject, pat_str member,
                               bool *found) {
    static const pat__op_kind kind = {.name = "membership_contains",
                                      .handle = "family",
                                      .out_size = sizeof *found,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, family, found);
    if (send_read(op, "SISMEMBER", subject) && pat__check_subject(op, "member", member))
        PAT__ARG(op, member);
    return pat__op_ready(op);
}

pat_op pat_membership_count(const pat_membership *family, pat_str subject, int64_t *count) {
    static const pat__op_kind kind = {.name = "membership_count",
                                      .handle = "family",
                                      .out_size = sizeof *count,
                                      .step = pat__step_count};
    pat__op *const op = pat__op_new(&kind, family, count);
    send_read(op, "SCARD", subject);
    return pat__op_ready(op);
}

pat_op pat_membership_delete(const pat_membership *family, pat_str subject, bool *existed) {
    static const pat__op_kind kind = {.name = "membership_delete",
                                      .handle = "family",
                                      .out_size = sizeof *existed,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, family, existed);
    pat__periodic_delete(op, subject);
    return pat__op_ready(op);
}

void pat__send_sscan(pat__op *op, pat_str key, int64_t cursor, size_t size) {
    pat__send(op, PAT_READS, "SSCAN");
    PAT__KEY(op, key);
    pat__arg_int(op, cursor);
    pat__arg_text(op, "COUNT");
    pat__arg_int(op, (int64_t)size);
}

const redisReply *pat__read_sscan(pat__op *op, const redisReply *reply, int64_t *cursor,
                                  size_t *bytes) {
    const redisReply *members;
    if (pat__reply_unpack(reply, "na", cursor, &members) && pat__reply_strings(members, bytes))
        return members;
    pat__op_unexpected(op);
    return NULL;
}

void pat_members_clear(pat_members *page) {
    if (page) {
        pat__free_const(page->members);
        *page = (pat_members){0};
    }
}

static void clear_page(void *page) {
    pat_members_clear(page);
}

static void read_page(pat__op *op, const pat__replies *replies) {
    pat_members *const page = op->out;
    size_t bytes = 0;
    const redisReply *const found = pat__read_sscan(op, replies->at[0], &page->cursor, &bytes);
    if (!found || found->elements == 0)
        return;
    pat_str *const members = pat__op_alloc_result(op, found->elements * sizeof *members + bytes);
    if (!members)
        return;
    page->members = members;
    page->count = found->elements;
    char *text = (char *)(members + page->count);
    for (size_t i = 0; i < page->count; i++)
        members[i] = pat__copy_and_advance(&text, pat__string_at(found, i));
}

pat_op pat_membership_scan(const pat_membership *family, pat_str subject, int64_t cursor,
                           size_t size, pat_members *out) {
    static const pat__op_kind kind = {.name = "membership_scan",
                                      .handle = "family",
                                      .out_size = sizeof *out,
                                      .step = read_page,
                                      .clear = clear_page};
    pat__op *const op = pat__op_new(&kind, family, out);
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment) &&
        pat__check_range(op, "cursor", cursor, 0, INT64_MAX) &&
        pat__check_range(op, "size", (int64_t)size, 1, PAT_MAX_BATCH))
        pat__send_sscan(op, pat__periodic_copy_key(op, &family->periodic, moment.chosen, subject),
                        cursor, size);
    return pat__op_ready(op);
}
