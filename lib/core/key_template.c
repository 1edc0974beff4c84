#include "core/key_template.h"

#include "core/number.h"
#include "core/time_format.h"

enum { MOST_WINDOW_BYTES = 20 };

pat__time_unit pat__time_unit_of(pat_period period) {
    static const pat__time_unit units[] = {[PAT_ALL_TIME] = PAT__NO_TIME_UNIT,
                                           [PAT_HOURLY] = PAT__HOURS,
                                           [PAT_DAILY] = PAT__DAYS,
                                           [PAT_WEEKLY] = PAT__ISO_WEEKS,
                                           [PAT_MONTHLY] = PAT__MONTHS};
    return units[period];
}

static bool is_subject(pat_str placeholder) {
    return pat__equal(placeholder, PAT__LIT("subject"));
}

static bool is_window(pat_str placeholder) {
    return pat__equal(placeholder, PAT__LIT("window"));
}

typedef struct {
    pat_str text;
    const pat__template_rules *rules;
    pat_error *err;
    bool has_subject, has_window, has_format;
    size_t placeholders;
    pat__time_format_summary time;
} parser;

static bool reject(const parser *p, const char *fault, const char *advice) {
    return pat__error(p->err, PAT_EINVAL, "%s \"%.*s\" %s%s", p->rules->option, PAT__SHOW(p->text),
                      fault, advice);
}

static bool parse_placeholder(parser *p, pat_str placeholder) {
    if (++p->placeholders > PAT__MAX_PLACEHOLDERS)
        return reject(p, "has more than 8 placeholders", "");
    if (is_subject(placeholder)) {
        p->has_subject = true;
        return p->rules->has_subjects ||
               reject(p, "has <subject>, but this kind of handle has no subjects", "");
    }
    if (is_window(placeholder)) {
        p->has_window = true;
        p->time.most_bytes += MOST_WINDOW_BYTES;
        return p->rules->has_windows ||
               reject(p, "has <window>, which only a fixed window of window_ms has", "");
    }
    if (!memchr(placeholder.ptr, '%', placeholder.len))
        return reject(p, "has an unknown placeholder",
                      "; there are <subject>, <window> and formats such as <%Y-%m-%d>");
    const char *const fault = pat__time_format_check(placeholder, &p->time);
    p->has_format = true;
    return !fault || reject(p, fault, "");
}

static bool check_time(const parser *p) {
    static const char *const advice[] = {[PAT__SECONDS] = "; use <window> or <%Y%m%d%H%M%S>",
                                         [PAT__MINUTES] = "; use <window> or <%Y%m%d%H%M>",
                                         [PAT__HOURS] = "; use a format such as <%Y-%m-%d-%H>",
                                         [PAT__DAYS] = "; use a format such as <%Y-%m-%d>",
                                         [PAT__ISO_WEEKS] = "; use a format such as <%G-%V>",
                                         [PAT__MONTHS] = "; use a format such as <%Y-%m>"};
    const pat__time_unit unit = p->rules->unit;
    if (p->time.most_bytes >= sizeof((pat__expanded_key){0}).text)
        return reject(p, "has formats that are too long", "");
    if (unit == PAT__NO_TIME_UNIT)
        return !p->has_format || reject(p, "has a time format, but the handle has no period", "");
    return p->has_window || pat__time_format_tells_apart(&p->time, unit) ||
           reject(p, "cannot tell the handle's periods apart", advice[unit]);
}

bool pat__key_template_parse(pat__key_template *out, const char *text,
                             const pat__template_rules *rules, pat_error *err) {
    parser p = {.text = pat_cstr(text), .rules = rules, .err = err};
    if (p.text.len == 0 || p.text.len > PAT_MAX_NAME)
        return pat__error(err, PAT_EINVAL, "%s must have from 1 to %d bytes", rules->option,
                          PAT_MAX_NAME);
    if (pat__trim(p.text).len != p.text.len)
        return reject(&p, "begins or ends with white space", "; remove it");
    for (pat_str rest = p.text;;) {
        pat__time_format_pass_text(pat__split(&rest, '<'), &p.time);
        if (!rest.ptr)
            break;
        const pat_str placeholder = pat__split(&rest, '>');
        if (!rest.ptr)
            return reject(&p, "has a < without its >", "");
        if (!parse_placeholder(&p, placeholder))
            return false;
    }
    *out = (pat__key_template){p.text, p.has_subject};
    return check_time(&p);
}

pat__template_values pat__template_values_for(const pat__calendar *calendar, int64_t period,
                                              pat_str subject) {
    if (calendar->period == PAT_ALL_TIME)
        return (pat__template_values){.subject = subject};
    const int64_t start_s = pat__period_start_ms(calendar, period) / 1000;
    return (pat__template_values){.subject = subject,
                                  .start_s = start_s,
                                  .offset_s =
                                      pat__period_wall_start_s(calendar->period, period) - start_s};
}

bool pat__key_template_expand(pat__op *op, const pat__key_template *key_template,
                              const pat__template_values *values, pat__expanded_key *out) {
    out->count = 0;
    if (!key_template->has_subject && values->subject.len > 0)
        return pat__op_fail(op, PAT_EINVAL,
                            "key_template has no <subject>, so the subject must be empty");
    char *text = out->text;
    for (pat_str rest = key_template->text;;) {
        out->parts[out->count++] = pat__split(&rest, '<');
        if (!rest.ptr)
            return true;
        const pat_str placeholder = pat__split(&rest, '>');
        const char *const start = text;
        pat__digits digits;
        if (is_window(placeholder))
            text = pat__join(text, PAT__PARTS(pat__format_int(&digits, values->window)));
        else if (!is_subject(placeholder))
            text = pat__time_format_write(text, placeholder, values->start_s, values->offset_s);
        out->parts[out->count++] =
            is_subject(placeholder) ? values->subject : (pat_str){start, (size_t)(text - start)};
    }
}

pat_str pat__key_template_copy(pat__op *op, const pat__key_template *key_template,
                               const pat__calendar *calendar, int64_t period, pat_str subject) {
    const pat__template_values values = pat__template_values_for(calendar, period, subject);
    pat__expanded_key key;
    return pat__op_ok(op) && pat__key_template_expand(op, key_template, &values, &key)
               ? pat__op_copy(op, key.parts, key.count)
               : PAT__LIT("");
}
