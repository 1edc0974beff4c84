#include "core/periodic.h"

#include "core/periodic_add.lua.h"

void *pat__periodic_new(size_t size, size_t extra, const char *name, const char *kind,
                        pat__calendar calendar, int64_t keep_periods, pat_error *err) {
    if (!pat__calendar_check(&calendar, err) || !pat__calendar_keep(&calendar, keep_periods, err))
        return NULL;
    pat__periodic *const periodic = pat__handle_new(size, extra, name, kind, err);
    if (periodic)
        periodic->calendar = calendar;
    return periodic;
}

bool pat__periodic_begin(pat__op *op, pat_str subject, int64_t periods, pat__period_time *moment) {
    if (!pat__op_ok(op) || !pat__check_subject(op, "subject", subject))
        return false;
    const pat__periodic *const periodic = op->handle;
    if (periodic->calendar.period != PAT_ALL_TIME || periods != 1)
        return pat__calendar_read_kept(op, &periodic->calendar, periods, moment);
    *moment = (pat__period_time){0}; /* Nothing depends on the time, so no clock is read. */
    return true;
}

void pat__periodic_key(pat__op *op, const pat__periodic *periodic, int64_t period,
                       pat_str subject) {
    pat__period_text text;
    PAT__KEY(op, PAT__PERIODIC_KEY_PARTS(periodic, period, subject, &text));
}

void pat__periodic_expiry(pat__op *op, const pat__periodic *periodic,
                          const pat__period_time *moment) {
    const pat__calendar *const calendar = &periodic->calendar;
    pat__arg_expiry(op, calendar, moment, pat__period_expiry_ms(calendar, moment->chosen));
}

void pat__periodic_add(pat__op *op, const char *command, pat_str subject, const pat_str *members,
                       size_t count) {
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment) ||
        !pat__check_strings(op, "members", members, count, PAT_MAX_SUBJECT) || count == 0)
        return;
    pat__call(op, &periodic_add_lua);
    pat__arg_text(op, command);
    pat__periodic_expiry(op, op->handle, &moment);
    pat__item(op);
    pat__periodic_key(op, op->handle, moment.chosen, subject);
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, members[i]);
    pat__repeat_if_unread(op);
}

void pat__periodic_delete(pat__op *op, pat_str subject) {
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment)) {
        pat__send(op, PAT_WRITES, "UNLINK");
        pat__periodic_key(op, op->handle, moment.chosen, subject);
    }
}
