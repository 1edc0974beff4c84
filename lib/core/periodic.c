#include "core/periodic.h"

#include "core/periodic_add.lua.h"
#include "core/rewrite.h"
#include "core/server_error.h"
#include "core/wire.h"

void *pat__periodic_new(size_t size, size_t extra, const char *kind, pat__periodic_options options,
                        pat_error *err) {
    pat__key_template key_template = {0};
    if (!pat__calendar_check(&options.calendar, err))
        return NULL;
    if (options.key_template) {
        const pat__template_rules rules = {.option = "key_template",
                                           .has_subjects = true,
                                           .unit = pat__time_unit_of(options.calendar.period)};
        if (!pat__key_template_parse(&key_template, options.key_template, &rules, err))
            return NULL;
        options.name = options.name ? options.name : "adopted";
        options.keep_periods = pat__or_default(options.keep_periods, PAT_OFF);
    }
    if (!pat__calendar_keep(&options.calendar, options.keep_periods, err))
        return NULL;
    pat__periodic *const periodic =
        pat__handle_new(size, extra + key_template.text.len + 1, options.name, kind, err);
    if (!periodic)
        return NULL;
    char *text = pat__handle_extra(periodic, size) + extra;
    if (options.key_template)
        key_template.text = pat__copy_and_advance(&text, key_template.text);
    periodic->calendar = options.calendar;
    periodic->key_template = key_template;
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

/* The parts of a key that is not adopted. text is a pat__period_text. */
#define OWN_KEY_PARTS(periodic, period, subject, text)                                 \
    (periodic)->handle.prefix, pat__period_label(&(periodic)->calendar, period, text), \
        PAT__SUBJECT_TAG(subject)

pat_str pat__periodic_copy_key(pat__op *op, const pat__periodic *periodic, int64_t period,
                               pat_str subject) {
    pat__period_text text;
    if (pat__has_template(periodic))
        return pat__key_template_copy(op, &periodic->key_template, &periodic->calendar, period,
                                      subject);
    return pat__op_copy(op, PAT__PARTS(OWN_KEY_PARTS(periodic, period, subject, &text)));
}

void pat__periodic_key(pat__op *op, const pat__periodic *periodic, int64_t period,
                       pat_str subject) {
    pat__period_text text;
    if (pat__has_template(periodic))
        PAT__KEY(op, pat__periodic_copy_key(op, periodic, period, subject));
    else
        PAT__KEY(op, OWN_KEY_PARTS(periodic, period, subject, &text));
}

pat_str pat__periodic_side_key(pat__op *op, const pat__periodic *periodic, int64_t period,
                               pat_str subject, pat_str role) {
    const pat_str prefix = periodic->handle.prefix;
    if (!pat__has_template(periodic))
        return pat__op_copy(op, PAT__PARTS(prefix, role, PAT__SUBJECT_TAG(subject)));
    pat__digits digits;
    const pat_str tag =
        pat__tag_for_slot_of(pat__periodic_copy_key(op, periodic, period, subject), &digits);
    return pat__op_copy(op, PAT__PARTS(prefix, role, PAT__LIT("{"), tag, PAT__LIT("}")));
}

int64_t pat__periodic_expiry(const pat__periodic *periodic, const pat__period_time *moment) {
    const pat__calendar *const calendar = &periodic->calendar;
    return pat__expiry(calendar, moment, pat__period_expiry_ms(calendar, moment->chosen));
}

void pat__periodic_arg_expiry(pat__op *op, const pat__periodic *periodic, int64_t expiry) {
    if (pat__has_template(periodic))
        pat__arg_expiry_if_new(op, expiry);
    else
        pat__arg_int(op, expiry);
}

bool pat__is_cross_slot_error(pat__op *op, const redisReply *error, const pat__script *script) {
    pat_error described;
    if (pat__classify_error(error) == PAT__CROSS_SLOT)
        return true;
    pat__describe_script_error(error, script, &described);
    return pat__op_fail_as(op, &described);
}

/* An item has one argument before its members: their number, or the key of a plain command. */
static void add_members_of(pat__op *call, const pat__command *command) {
    pat_str words = pat__encoded_args(command, &command->own);
    pat__take_word(&words);
    while (words.len > 0)
        PAT__ARG(call, pat__take_word(&words));
}

/* Nobody reads these numbers, so each add gets a copy of the reply for its key. */
static bool split_merged_adds(pat__command *const *commands, size_t count, redisReply **reply,
                              redisReply **answers) {
    uint8_t key_of[PAT__MAX_GROUP];
    const size_t keys = pat__classify_keys(commands, count, key_of);
    const bool native = keys == 1 && !commands[0]->script;
    if (!native && !pat__reply_has(*reply, keys))
        return false;
    for (size_t i = 0; i < count; i++)
        answers[i] = pat__reply_copy(native ? *reply : (*reply)->element[key_of[i]]);
    return true;
}

/* Turns adds that want no result into one add for each key. */
static const pat__call_form *merge_adds(pat__op *call, pat__command *const *commands,
                                        size_t *count) {
    static const pat__call_form form = {.split = split_merged_adds};
    const pat__command *const first = commands[0];
    uint8_t key_of[PAT__MAX_GROUP];
    if (*count == 1)
        return NULL;
    const size_t keys = pat__classify_keys(commands, *count, key_of);
    if (keys == 1 && !first->script) {
        pat__send(call, PAT_WRITES, "");
        PAT__ARG(call, pat__shared_arg(first, 0));
        PAT__KEY(call, pat__command_key(first));
        for (size_t i = 0; i < *count; i++)
            add_members_of(call, commands[i]);
        return &form;
    }
    if (first->script ? keys == *count : !pat__merging_pays(first, *count, keys))
        return NULL;

    int64_t members[PAT__MAX_GROUP] = {0};
    for (size_t i = 0; i < *count; i++)
        members[key_of[i]] += commands[i]->own.args - 1;
    pat__call(call, &periodic_add_lua);
    pat__send_distinct_keys(call, commands, *count, key_of);
    PAT__ARG(call, pat__shared_arg(first, 0));
    PAT__ARG(call, first->script ? pat__shared_arg(first, 1) : PAT__LIT("0"));
    for (size_t key = 0; key < keys; key++) {
        pat__arg_int(call, members[key]);
        for (size_t i = 0; i < *count; i++)
            if (key_of[i] == key)
                add_members_of(call, commands[i]);
    }
    return &form;
}

void pat__periodic_add(pat__op *op, const char *command, pat_str subject, const pat_str *members,
                       size_t count) {
    pat__period_time moment;
    if (!pat__periodic_begin(op, subject, 1, &moment) ||
        !pat__check_strings(op, "members", members, count, PAT_MAX_SUBJECT) || count == 0)
        return;
    const int64_t expiry = pat__periodic_expiry(op->handle, &moment);
    if (expiry == 0) {
        pat__send(op, PAT_WRITES, command);
        pat__item(op);
        pat__periodic_key(op, op->handle, moment.chosen, subject);
    } else {
        pat__call(op, &periodic_add_lua);
        pat__arg_text(op, command);
        pat__periodic_arg_expiry(op, op->handle, expiry);
        pat__item(op);
        pat__periodic_key(op, op->handle, moment.chosen, subject);
        pat__arg_int(op, (int64_t)count);
    }
    for (size_t i = 0; i < count; i++)
        PAT__ARG(op, members[i]);
    pat__repeat_if_unread(op);
    if (op->scratch_out)
        pat__set_rewrite(op, merge_adds);
}

void pat__periodic_delete(pat__op *op, pat_str subject) {
    pat__period_time moment;
    if (pat__periodic_begin(op, subject, 1, &moment)) {
        pat__send(op, PAT_WRITES, "UNLINK");
        pat__periodic_key(op, op->handle, moment.chosen, subject);
    }
}
