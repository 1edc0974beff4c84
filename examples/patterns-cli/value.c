#include "value.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    char text[64];
} figure;

/* The fewest digits that read back as the same double, and whole numbers in full. */
static figure format_score(double score) {
    figure out;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, score);
        if (strtod(out.text, NULL) == score)
            break;
    }
    return out;
}

static figure format_duration(int64_t ms) {
    const int64_t s = ms / 1000, m = s / 60, h = m / 60;
    figure out;
    if (s < 1)
        snprintf(out.text, sizeof out.text, "%" PRId64 "ms", ms);
    else if (m < 1)
        snprintf(out.text, sizeof out.text, "%" PRId64 ".%" PRId64 "s", s, ms % 1000 / 100);
    else if (h < 1)
        snprintf(out.text, sizeof out.text, "%" PRId64 "m%02" PRId64 "s", m, s % 60);
    else if (h < 24)
        snprintf(out.text, sizeof out.text, "%" PRId64 "h%02" PRId64 "m", h, m % 60);
    else
        snprintf(out.text, sizeof out.text, "%" PRId64 "d%02" PRId64 "h", h / 24, h % 24);
    return out;
}

static figure format_number(int64_t number) {
    figure out;
    snprintf(out.text, sizeof out.text, "%" PRId64, number);
    return out;
}

static figure format_time(int64_t unix_ms) {
    const time_t seconds = (time_t)(unix_ms / 1000);
    struct tm utc;
    figure out;
    if (!gmtime_r(&seconds, &utc) || !strftime(out.text, sizeof out.text, "%FT%TZ", &utc))
        return format_number(unix_ms);
    return out;
}

static size_t show_figure(FILE *out, figure shown) {
    return text_show(out, pat_cstr(shown.text));
}

static size_t show_fields(FILE *out, const value *shown) {
    size_t width = 0;
    for (int64_t i = 0; i < shown->number; i++) {
        width += text_show(out, pat_cstr(i ? ", " : ""));
        width += text_show(out, shown->fields[i].name);
        width += text_show(out, pat_cstr("="));
        width += text_show(out, shown->fields[i].value);
    }
    return width ? width : text_show(out, pat_cstr("-"));
}

size_t value_show(FILE *out, const value *shown) {
    switch (shown->absent ? VALUE_NONE : shown->kind) {
    case VALUE_TEXT:
        return text_show(out, shown->text);
    case VALUE_FLAG:
        return text_show(out, pat_cstr(shown->number ? "yes" : "no"));
    case VALUE_NUMBER:
        return show_figure(out, format_number(shown->number));
    case VALUE_SCORE:
        return show_figure(out, format_score(shown->score));
    case VALUE_DURATION:
        return show_figure(out, format_duration(shown->number));
    case VALUE_TIME:
        return show_figure(out, format_time(shown->number));
    case VALUE_FIELDS:
        return show_fields(out, shown);
    default:
        return text_show(out, pat_cstr("-"));
    }
}

/* An array, since a field's name is any bytes too. */
static void json_fields(FILE *out, const value *shown) {
    putc('[', out);
    for (int64_t i = 0; i < shown->number; i++) {
        fputs(i ? ",{" : "{", out);
        text_json_member(out, "name", shown->fields[i].name);
        putc(',', out);
        text_json_member(out, "value", shown->fields[i].value);
        putc('}', out);
    }
    putc(']', out);
}

void value_json(FILE *out, const value *shown) {
    if (shown->kind == VALUE_TEXT && !shown->absent) {
        text_json_member(out, shown->name, shown->text);
        return;
    }
    const bool in_ms = shown->kind == VALUE_DURATION || shown->kind == VALUE_TIME;
    fprintf(out, "\"%s%s\":", shown->name, in_ms ? "_ms" : "");
    if (shown->absent || !isfinite(shown->score))
        fputs("null", out);
    else if (shown->kind == VALUE_FLAG)
        fputs(shown->number ? "true" : "false", out);
    else if (shown->kind == VALUE_FIELDS)
        json_fields(out, shown);
    else if (shown->kind == VALUE_SCORE)
        show_figure(out, format_score(shown->score));
    else
        show_figure(out, format_number(shown->number));
}
