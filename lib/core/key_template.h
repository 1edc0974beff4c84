/* The key_template option: the form of keys that other programs already use, such as
 * "user:<subject>:stats" or "visitors:<%Y-%m-%d>". */
#ifndef PAT__KEY_TEMPLATE_H
#define PAT__KEY_TEMPLATE_H

#include "core/calendar.h"

/* The length of the periods that a template's time formats must tell apart. */
typedef enum {
    PAT__NO_TIME_UNIT,
    PAT__SECONDS,
    PAT__MINUTES,
    PAT__HOURS,
    PAT__DAYS,
    PAT__ISO_WEEKS,
    PAT__MONTHS
} pat__time_unit;

pat__time_unit pat__time_unit_of(pat_period period);

/* What a handle allows in its template, and needs. */
typedef struct {
    const char *option;  /* Its name, for messages. */
    bool has_subjects;   /* <subject> is allowed. */
    bool has_windows;    /* <window> is allowed, in place of a time format. */
    pat__time_unit unit; /* A time format is needed, or without a unit refused. */
} pat__template_rules;

/* Zeroed, it is no template. */
typedef struct {
    pat_str text; /* Borrowed: point it at the handle's own copy. */
    bool has_subject;
} pat__key_template;

/* Checks text, which must not be NULL. Returns false after setting err to PAT_EINVAL. */
bool pat__key_template_parse(pat__key_template *out, const char *text,
                             const pat__template_rules *rules, pat_error *err);

/* What the placeholders stand for. */
typedef struct {
    pat_str subject;
    int64_t window;
    int64_t start_s;  /* The Unix time at which the period or window starts. */
    int64_t offset_s; /* What to add to that for the time on the zone's clocks. */
} pat__template_values;

/* The values for a subject in a period of a calendar. */
pat__template_values pat__template_values_for(const pat__calendar *calendar, int64_t period,
                                              pat_str subject);

enum { PAT__MAX_PLACEHOLDERS = 8 };

/* A key, as parts for pat__key_parts() and the like. They point into the template, the subject and
 * the struct itself. */
typedef struct {
    pat_str parts[2 * PAT__MAX_PLACEHOLDERS + 1];
    size_t count;
    char text[320];
} pat__expanded_key;

/* Returns false after failing op with PAT_EINVAL, if there is a subject but no <subject>. */
bool pat__key_template_expand(pat__op *op, const pat__key_template *key_template,
                              const pat__template_values *values, pat__expanded_key *out);

/* The key of a subject in a period of a calendar, in the operation's memory. It is empty if the
 * operation has failed. */
pat_str pat__key_template_copy(pat__op *op, const pat__key_template *key_template,
                               const pat__calendar *calendar, int64_t period, pat_str subject);

#endif
