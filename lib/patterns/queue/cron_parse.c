/* Reads a whole cron expression, and recognises what people paste in place of one. */
#include "patterns/queue/cron.h"

#include "core/error.h"
#include "core/text.h"

enum { WITHOUT_SECONDS = PAT__CRON_FIELDS - 1, WITH_SECONDS = PAT__CRON_FIELDS };

typedef struct {
    pat_str at[WITH_SECONDS + 1]; /* The first ones. */
    size_t count;                 /* Of all. */
} word_list;

static const struct {
    const char *name, *fields;
} shorthands[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
};

/* Characters that come along from web pages and files, and are hard to see. */
static const struct {
    const char *bytes, *problem;
} stray_characters[] = {
    {"\xef\xbb\xbf", "a byte order mark (BOM); remove it"},
    {"\xc2\xa0", "a non-breaking space (U+00A0); type a plain space"},
    {"\xe2\x80\xaf", "a non-breaking space (U+202F); type a plain space"},
    {"\xe2\x80\x8b", "a zero-width space (U+200B); remove it"},
    {"\xe2\x80\x91", "a non-breaking hyphen (U+2011); type a plain -"},
    {"\xe2\x80\x93", "a dash (U+2013); type a plain -"},
    {"\xe2\x80\x94", "a dash (U+2014); type a plain -"},
    {"\xe2\x88\x92", "a minus sign (U+2212); type a plain -"},
};

#define IN_QUOTES "is in quotes; remove them"
#define NAMES_A_ZONE "begins with a time zone (CRON_TZ= or TZ=); pass that as the zone instead"

static const struct {
    const char *prefix, *problem;
} wrong_beginnings[] = {
    {"\"", IN_QUOTES},
    {"'", IN_QUOTES},
    {"`", IN_QUOTES},
    {"\xe2\x80\x98", IN_QUOTES},
    {"\xe2\x80\x9c", IN_QUOTES},
    {"CRON_TZ=", NAMES_A_ZONE},
    {"TZ=", NAMES_A_ZONE},
    {"cron(", "begins with cron(; pass only the fields"},
    {"#", "begins with #, like a comment in a crontab; remove it"},
};

/* The length of the start of text that holds none of these characters. */
static size_t length_before(pat_str text, const char *characters) {
    size_t length = 0;
    while (length < text.len && !strchr(characters, text.ptr[length]))
        length++;
    return length;
}

static bool check_pasted(pat_str text, pat_error *err) {
    for (size_t i = 0; i < PAT__COUNT(stray_characters); i++) {
        const char *const bytes = stray_characters[i].bytes;
        if (memmem(text.ptr, text.len, bytes, strlen(bytes)))
            return pat__error(err, PAT_EINVAL, "cron has %s", stray_characters[i].problem);
    }
    for (size_t i = 0; i < PAT__COUNT(wrong_beginnings); i++)
        if (pat__starts_with(text, pat_cstr(wrong_beginnings[i].prefix)))
            return pat__error(err, PAT_EINVAL, "cron %s", wrong_beginnings[i].problem);
    if (length_before(text, "\r\n") < text.len)
        return pat__error(err, PAT_EINVAL, "cron has a line break; pass one line");
    return true;
}

static word_list split_words(pat_str text) {
    word_list words = {0};
    for (; (text = pat__trim(text)).len > 0; words.count++) {
        const size_t length = length_before(text, " \t");
        if (words.count < PAT__COUNT(words.at))
            words.at[words.count] = (pat_str){text.ptr, length};
        text = pat__skip(text, length);
    }
    return words;
}

static bool refuse_command(pat_str word, pat_error *err) {
    return pat__error(err, PAT_EINVAL,
                      "cron has %s after its end; leave out a crontab line's command or comment",
                      pat__cron_quote(word).text);
}

/* Replaces a word such as @daily by its fields. */
static bool expand_shorthand(word_list *words, pat_error *err) {
    const pat_str name = words->at[0];
    for (size_t i = 0; i < PAT__COUNT(shorthands); i++) {
        if (!pat__equal_nocase(name, pat_cstr(shorthands[i].name)))
            continue;
        if (words->count > 1)
            return refuse_command(words->at[1], err);
        *words = split_words(pat_cstr(shorthands[i].fields));
        return true;
    }
    if (pat__equal_nocase(name, PAT__LIT("@reboot")))
        return pat__error(err, PAT_EINVAL,
                          "cron: @reboot is not a time; push a job when your program starts");
    if (pat__equal_nocase(name, PAT__LIT("@every")))
        return pat__error(err, PAT_EINVAL,
                          "cron: @every is not supported; use a step, as in */5 * * * *");
    return pat__error(err, PAT_EINVAL,
                      "cron: %s is none of @yearly, @annually, @monthly, @weekly, @daily, "
                      "@midnight and @hourly",
                      pat__cron_quote(name).text);
}

/* Reads the first five or six words. */
static bool read_fields(const word_list *words, size_t count, pat__cron *cron, pat_error *err) {
    const size_t first = PAT__CRON_FIELDS - count;
    cron->fields[PAT__CRON_SECOND] = (pat__cron_set){.values = 1, .restricted = true};
    for (size_t field = first; field < PAT__CRON_FIELDS; field++)
        if (!pat__cron_parse_field((pat__cron_field)field, words->at[field - first],
                                   &cron->fields[field], err))
            return false;
    return true;
}

/* Whether word begins as a program or a path does, and as no day of the week could. */
static bool is_command(pat_str word) {
    return !strchr("0123456789*?,-", word.ptr[0]) &&
           !pat__cron_is_weekday((pat_str){word.ptr, length_before(word, ",-/#")});
}

static bool is_year(pat_str word) {
    return length_before(word, ",-/") == 4 &&
           (pat__starts_with(word, PAT__LIT("19")) || pat__starts_with(word, PAT__LIT("20")));
}

/* Six words are not six fields. If the first five are an expression, the sixth may be the cause. */
static void explain_sixth_word(const word_list *words, pat_error *err) {
    pat__cron unused;
    const pat_str sixth = words->at[WITHOUT_SECONDS];
    if (!err || !read_fields(words, WITHOUT_SECONDS, &unused, NULL))
        return;
    if (is_year(sixth) || pat__equal(words->at[WITHOUT_SECONDS - 1], PAT__LIT("?")))
        pat__error(err, PAT_EINVAL, "%s; six fields begin with seconds, and there is no year field",
                   err->message);
    else if (is_command(sixth))
        pat__error(err, PAT_EINVAL,
                   "cron: %s is not a day of week (0-7 or sun-sat); if it is the command of a "
                   "crontab line, leave it out",
                   pat__cron_quote(sixth).text);
}

static bool refuse_count(const word_list *words, pat_error *err) {
    for (size_t i = WITHOUT_SECONDS; words->count > WITH_SECONDS && i <= WITH_SECONDS; i++)
        if (is_command(words->at[i]))
            return refuse_command(words->at[i], err);
    const char *hint = words->count == WITH_SECONDS + 1 ? "; there is no year field" : "";
    for (size_t i = 0; words->count > WITH_SECONDS && i < WITH_SECONDS; i++)
        if (words->at[i].ptr[words->at[i].len - 1] == ',')
            hint = "; a list has no space after its commas";
    return pat__error(err, PAT_EINVAL,
                      "cron has %zu field%s, but needs 5 (minute, hour, day of month, month, day "
                      "of week) or 6 with seconds first%s",
                      words->count, words->count == 1 ? "" : "s", hint);
}

/* Only a day of the month that none of the months has can keep an expression from firing. */
static bool check_can_fire(const pat__cron *cron, const word_list *words, pat_error *err) {
    static const int most_days[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int longest = 0;
    for (int month = 1; month <= 12; month++)
        if ((cron->fields[PAT__CRON_MONTH].values >> month & 1) && most_days[month] > longest)
            longest = most_days[month];
    if (cron->fields[PAT__CRON_WEEKDAY].restricted ||
        __builtin_ctzll(cron->fields[PAT__CRON_DAY].values) <= longest)
        return true;
    const size_t first = PAT__CRON_FIELDS - words->count;
    return pat__error(err, PAT_EINVAL,
                      "cron can never fire: the day of month field has %s, but month %s has only "
                      "days 1-%d",
                      pat__cron_quote(words->at[PAT__CRON_DAY - first]).text,
                      pat__cron_quote(words->at[PAT__CRON_MONTH - first]).text, longest);
}

bool pat__cron_parse(const char *text, pat__cron *cron, pat_error *err) {
    *cron = (pat__cron){0};
    if (!text)
        return pat__error(err, PAT_EINVAL, "cron is NULL");
    if (strnlen(text, PAT_MAX_CRON + 1) > PAT_MAX_CRON)
        return pat__error(err, PAT_EINVAL, "cron is too long: the most is %d bytes", PAT_MAX_CRON);
    const pat_str line = pat__trim(pat_cstr(text));
    word_list words = split_words(line);
    if (words.count == 0)
        return pat__error(err, PAT_EINVAL, "cron is empty; it needs 5 fields, as in 30 4 * * *");
    if (!check_pasted(line, err) || (line.ptr[0] == '@' && !expand_shorthand(&words, err)))
        return false;
    if (words.count != WITHOUT_SECONDS && words.count != WITH_SECONDS)
        return refuse_count(&words, err);
    if (read_fields(&words, words.count, cron, err))
        return check_can_fire(cron, &words, err);
    if (words.count == WITH_SECONDS)
        explain_sixth_word(&words, err);
    return false;
}
