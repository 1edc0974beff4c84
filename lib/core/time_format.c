#include "core/time_format.h"

#include "core/number.h"

#include <locale.h>
#include <time.h>

enum {
    YEAR = 1 << 0,
    ISO_YEAR = 1 << 1,
    MONTH = 1 << 2,
    WEEK = 1 << 3,
    ISO_WEEK = 1 << 4,
    DAY_OF_MONTH = 1 << 5,
    DAY_OF_YEAR = 1 << 6,
    WEEKDAY = 1 << 7,
    HOUR_OF_HALF_DAY = 1 << 8,
    HALF_DAY = 1 << 9,
    MINUTE = 1 << 10,
    SECOND = 1 << 11,
    DATE = YEAR | MONTH | DAY_OF_MONTH,
    HOUR = HOUR_OF_HALF_DAY | HALF_DAY
};

static const struct conversion {
    const char *letters;
    unsigned fields;
    size_t most_bytes;
} conversions[] = {{"Yy", YEAR, 4},
                   {"Gg", ISO_YEAR, 4},
                   {"mbhB", MONTH, 9},
                   {"UW", WEEK, 2},
                   {"V", ISO_WEEK, 2},
                   {"de", DAY_OF_MONTH, 2},
                   {"j", DAY_OF_YEAR, 3},
                   {"uwaA", WEEKDAY, 9},
                   {"FD", DATE, 10},
                   {"H", HOUR, 2},
                   {"I", HOUR_OF_HALF_DAY, 2},
                   {"p", HALF_DAY, 2},
                   {"M", MINUTE, 2},
                   {"S", SECOND, 2},
                   {"R", HOUR | MINUTE, 5},
                   {"T", HOUR | MINUTE | SECOND, 8},
                   {"s", DATE | HOUR | MINUTE | SECOND, 20},
                   {"Cz%", 0, 5}};

/* The conversion that format begins with, such as "%d" or "%-d". */
static pat_str conversion_at(pat_str format) {
    return (pat_str){format.ptr,
                     pat__min_size(format.len, format.len > 1 && format.ptr[1] == '-' ? 3 : 2)};
}

/* NULL if there is no such conversion. */
static const struct conversion *meaning_of(pat_str conversion) {
    for (size_t i = 0; conversion.len > 1 && i < PAT__COUNT(conversions); i++)
        if (strchr(conversions[i].letters, conversion.ptr[conversion.len - 1]))
            return &conversions[i];
    return NULL;
}

void pat__time_format_pass_text(pat_str text, pat__time_format_summary *summary) {
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] < '0' || text.ptr[i] > '9')
            summary->unpadded = 0;
}

const char *pat__time_format_check(pat_str format, pat__time_format_summary *summary) {
    while (format.len > 0) {
        const char first = format.ptr[0];
        const pat_str piece = first == '%' ? conversion_at(format) : (pat_str){format.ptr, 1};
        const struct conversion *const meaning = meaning_of(piece);
        if (first == '%' && !meaning)
            return "has a conversion that is unknown, or depends on the locale or a zone's name";
        if (first != '%')
            pat__time_format_pass_text(piece, summary);
        else if (piece.len == 3 && ++summary->unpadded > 1)
            return "has two numbers without padding side by side, so two dates can look the same";
        summary->fields |= meaning ? meaning->fields : 0;
        summary->most_bytes += meaning ? meaning->most_bytes : 1;
        format = pat__skip(format, piece.len);
    }
    return NULL;
}

static bool shows(const pat__time_format_summary *summary, unsigned fields) {
    return (summary->fields & fields) == fields;
}

/* Around the new year, an ISO week's number does not go with the calendar year. */
bool pat__time_format_tells_apart(const pat__time_format_summary *summary, pat__time_unit unit) {
    static const unsigned time_of_day[] = {[PAT__SECONDS] = HOUR | MINUTE | SECOND,
                                           [PAT__MINUTES] = HOUR | MINUTE,
                                           [PAT__HOURS] = HOUR,
                                           [PAT__DAYS] = 0};
    const bool week = shows(summary, ISO_YEAR | ISO_WEEK) || shows(summary, YEAR | WEEK);
    const bool day = shows(summary, DATE) || shows(summary, YEAR | DAY_OF_YEAR) ||
                     (week && shows(summary, WEEKDAY));
    if (unit == PAT__MONTHS)
        return day || shows(summary, YEAR | MONTH);
    if (unit == PAT__ISO_WEEKS)
        return day || week;
    return day && shows(summary, time_of_day[unit]);
}

char *pat__time_format_write(char *to, pat_str format, int64_t unix_s, int64_t offset_s) {
    const time_t wall_s = (time_t)(unix_s + offset_s);
    struct tm fields;
    gmtime_r(&wall_s, &fields);
    fields.tm_gmtoff = (long)offset_s;
    /* glibc and musl both return a static object for this locale. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    while (format.len > 0) {
        const pat_str piece =
            format.ptr[0] == '%' ? conversion_at(format) : (pat_str){format.ptr, 1};
        char conversion[4] = "";
        pat__digits digits;
        pat__join(conversion, &piece, 1);
        if (piece.len == 1)
            *to++ = piece.ptr[0];
        else if (piece.ptr[piece.len - 1] == 's') /* strftime() would take fields for local time. */
            to = pat__join(to, PAT__PARTS(pat__format_int(&digits, unix_s)));
        else /* NOLINTNEXTLINE(clang-diagnostic-format-nonliteral) */
            to += strftime_l(to, meaning_of(piece)->most_bytes + 1, conversion, &fields, plain);
        format = pat__skip(format, piece.len);
    }
    freelocale(plain);
    return to;
}
