/* Reads one field of a cron expression: a list of stars, values and ranges, each with an optional
 * step. */
#include "patterns/queue/cron.h"

#include "core/error.h"
#include "core/number.h"
#include "core/text.h"

#include <stdio.h>

enum { SUNDAY = 0, LATE_SUNDAY = 7, SHORT_NAME = 3 };

static const char *const month_names[] = {"january",   "february", "march",    "april",
                                          "may",       "june",     "july",     "august",
                                          "september", "october",  "november", "december"};
static const char *const day_names[] = {"sunday",   "monday", "tuesday", "wednesday",
                                        "thursday", "friday", "saturday"};

typedef struct {
    const char *name;
    int first, last;          /* What a star covers. */
    const char *const *names; /* One for each of those values, or NULL. */
    const char *allowed;      /* For messages. */
} field_rules;

static const field_rules rules_of[PAT__CRON_FIELDS] = {
    [PAT__CRON_SECOND] = {"second", 0, 59, NULL, "0-59"},
    [PAT__CRON_MINUTE] = {"minute", 0, 59, NULL, "0-59"},
    [PAT__CRON_HOUR] = {"hour", 0, 23, NULL, "0-23"},
    [PAT__CRON_DAY] = {"day of month", 1, 31, NULL, "1-31"},
    [PAT__CRON_MONTH] = {"month", 1, 12, month_names, "1-12 or jan-dec"},
    [PAT__CRON_WEEKDAY] = {"day of week", 0, 6, day_names, "0-7 or sun-sat"},
};

/* One item of a field's list. */
typedef struct {
    pat__cron_field field;
    const field_rules *rules;
    pat_str text;
    pat_error *err;
    int from, to, step;
    bool star;
} list_item;

pat__cron_quoted pat__cron_quote(pat_str text) {
    pat__cron_quoted quoted = {"\""};
    size_t used = 1, shown = 0;
    for (; shown < text.len && used + sizeof "\\xNN...\"" <= sizeof quoted.text; shown++) {
        const unsigned char byte = (unsigned char)text.ptr[shown];
        if (byte >= ' ' && byte <= '~')
            quoted.text[used++] = (char)byte;
        else
            used += (size_t)snprintf(quoted.text + used, sizeof "\\xNN", "\\x%02x", byte);
    }
    pat__join(quoted.text + used, PAT__PARTS(pat_cstr(shown < text.len ? "...\"" : "\"")));
    return quoted;
}

static bool refuse(const list_item *item, const char *format, ...) PAT__PRINTF(2, 3);

static bool refuse(const list_item *item, const char *format, ...) {
    pat_error problem;
    va_list values;
    va_start(values, format);
    pat__verror(&problem, PAT_EINVAL, format, values);
    va_end(values);
    return pat__error(item->err, PAT_EINVAL, "cron: the %s field (%s) has %s: %s",
                      item->rules->name, item->rules->allowed, pat__cron_quote(item->text).text,
                      problem.message);
}

static bool is_day_field(pat__cron_field field) {
    return field == PAT__CRON_DAY || field == PAT__CRON_WEEKDAY;
}

/* Returns -1 unless text is all digits. A number that is too large for any field stays so. */
static int number_of(pat_str text) {
    enum { TOO_LARGE = 1000 };
    int number = text.len > 0 ? 0 : -1;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] < '0' || text.ptr[i] > '9')
            return -1;
        number = (int)pat__min(number * 10 + (text.ptr[i] - '0'), TOO_LARGE);
    }
    return number;
}

/* The value of a name or a number, or -1. */
static int value_of(const field_rules *rules, pat_str text) {
    for (int value = rules->first; rules->names && value <= rules->last; value++) {
        const char *const name = rules->names[value - rules->first];
        if (pat__equal_nocase(text, pat_cstr(name)) ||
            pat__equal_nocase(text, (pat_str){name, SHORT_NAME}))
            return value;
    }
    return number_of(text);
}

/* Whether text is like L, LW, 15W, 5L or fri#3. */
static bool is_quartz(const field_rules *rules, pat_str text) {
    if (memchr(text.ptr, '#', text.len))
        return true;
    while (text.len > 0 && strchr("LlWw", text.ptr[text.len - 1]))
        text.len--;
    return text.len == 0 || value_of(rules, text) >= 0;
}

bool pat__cron_is_weekday(pat_str text) {
    const field_rules *const rules = &rules_of[PAT__CRON_WEEKDAY];
    return text.len > 0 && (value_of(rules, text) >= 0 || is_quartz(rules, text));
}

/* Says why text is neither a number nor a name. */
static bool refuse_value(const list_item *item, pat_str text) {
    if (text.len == 0)
        return refuse(item, "a value is missing");
    if (memchr(text.ptr, '?', text.len) && !is_day_field(item->field))
        return refuse(item, "only the two day fields take ?");
    if (is_day_field(item->field) && is_quartz(item->rules, text))
        return refuse(item, "Quartz's L, W and # are not supported");
    return refuse(item, "%s is not a number%s",
                  text.len == item->text.len ? "that" : pat__cron_quote(text).text,
                  item->rules->names ? " or an English name, in full or as three letters" : "");
}

static bool read_value(const list_item *item, pat_str text, int *value) {
    const int most = item->field == PAT__CRON_WEEKDAY ? LATE_SUNDAY : item->rules->last;
    *value = value_of(item->rules, text);
    if (*value < 0)
        return refuse_value(item, text);
    return (*value >= item->rules->first && *value <= most) || refuse(item, "that is out of range");
}

/* Sunday is 0 at the start of a range and 7 at its end, however it was written. */
static void place_sunday(list_item *item) {
    if (item->from == LATE_SUNDAY && item->to != LATE_SUNDAY)
        item->from = SUNDAY;
    if (item->to == SUNDAY && item->from != SUNDAY)
        item->to = LATE_SUNDAY;
}

static bool read_range(list_item *item, pat_str text, bool has_step) {
    item->from = item->rules->first;
    item->to = item->rules->last;
    item->star = pat__equal(text, PAT__LIT("*")) ||
                 (is_day_field(item->field) && pat__equal(text, PAT__LIT("?")));
    if (item->star)
        return true;

    pat_str end = text;
    if (!read_value(item, pat__split(&end, '-'), &item->from) ||
        (end.ptr && !read_value(item, end, &item->to)))
        return false;
    if (!end.ptr && !has_step)
        item->to = item->from;
    if (item->field == PAT__CRON_WEEKDAY)
        place_sunday(item);
    return item->from <= item->to ||
           refuse(item, "the range runs backwards; to wrap around, write %d-%d,%d-%d", item->from,
                  item->rules->last, item->rules->first, item->to);
}

/* A step beyond the field's size is refused because it does not do what it seems to: a step of 90
 * minutes would fire every hour. */
static bool read_step(list_item *item, pat_str text) {
    const int size = item->rules->last - item->rules->first + 1;
    item->step = number_of(text);
    return (item->step >= 1 && item->step <= size) ||
           refuse(item, "the step must be a number from 1 to %d", size);
}

static bool read_item(list_item *item) {
    pat_str step = item->text;
    const pat_str range = pat__split(&step, '/');
    return read_range(item, range, step.ptr != NULL) && (!step.ptr || read_step(item, step));
}

bool pat__cron_parse_field(pat__cron_field field, pat_str text, pat__cron_set *set,
                           pat_error *err) {
    *set = (pat__cron_set){.restricted = true};
    for (pat_str rest = text; rest.ptr;) {
        list_item item = {field, &rules_of[field], pat__split(&rest, ','), err, .step = 1};
        if (item.text.len == 0) {
            item.text = text;
            return refuse(&item, "a comma needs a value on each side, without a space");
        }
        if (!read_item(&item))
            return false;
        for (int value = item.from; value <= item.to; value += item.step)
            set->values |= UINT64_C(1) << (field == PAT__CRON_WEEKDAY ? value % 7 : value);
        if (item.star && item.step == 1)
            set->restricted = false;
    }
    return true;
}
