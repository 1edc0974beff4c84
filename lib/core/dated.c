#include "core/dated.h"

#include "core/dated_add.lua.h"

void *pat__dated_new(size_t size, size_t extra, const char *name, const char *kind,
                     pat__calendar calendar, int64_t keep_periods, pat_error *err) {
    if (!pat__calendar_check(&calendar, err) || !pat__calendar_keep(&calendar, keep_periods, err))
        return NULL;
    pat__dated *const dated = pat__handle_new(size, extra, name, kind, err);
    if (dated)
        dated->calendar = calendar;
    return dated;
}

bool pat__dated_begin(pat__op *op, pat_str subject, int64_t periods, pat__moment *moment) {
    if (!pat__op_ok(op) || !pat__check_subject(op, "subject", subject))
        return false;
    const pat__dated *const dated = op->handle;
    if (dated->calendar.period != PAT_ALL_TIME || periods != 1)
        return pat__calendar_read_kept(op, &dated->calendar, periods, moment);
    *moment = (pat__moment){0}; /* Nothing depends on the time, so no clock is read. */
    return true;
}

void pat__dated_key(pat__op *op, const pat__dated *dated, int64_t period, pat_str subject) {
    pat__period_text text;
    PAT__KEY(op, PAT__DATED_PARTS(dated, period, subject, &text));
}

void pat__dated_expiry(pat__op *op, const pat__dated *dated, const pat__moment *moment) {
    const pat__calendar *const calendar = &dated->calendar;
    pat__arg_expiry(op, calendar, moment, pat__period_expiry_ms(calendar, moment->chosen));
}

void pat__dated_add(pat__op *op, const char *command, pat_str subject, const pat_str *members,
                    size_t count) {
    pat__moment moment;
    if (!pat__dated_begin(op, subject, 1, &moment) ||
        !pat__check_strings(op, "members", members, count, PAT_MAX_SUBJECT) || count == 0)
        return;
    pat__call(op, &dated_add_lua);
    pat__arg_text(op, command);
    pat__dated_expiry(op, op->handle, &moment);
    pat__item(op);
    pat__dated_key(op, op->handle, moment.chosen, subject);
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, members[i]);
    pat__repeat_if_unread(op);
}

void pat__dated_delete(pat__op *op, pat_str subject) {
    pat__moment moment;
    if (pat__dated_begin(op, subject, 1, &moment)) {
        pat__send(op, PAT_WRITES, "UNLINK");
        pat__dated_key(op, op->handle, moment.chosen, subject);
    }
}
