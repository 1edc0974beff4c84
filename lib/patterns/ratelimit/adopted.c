#include "patterns/ratelimit/adopted.h"

#include "core/server_error.h"

enum { SECOND_MS = 1000, MINUTE_MS = 60000, HOUR_MS = 3600000, DAY_MS = 86400000 };

/* The longest unit of which every window's start is a multiple, or else seconds. */
static pat__time_unit unit_of(int64_t window_ms) {
    if (window_ms % DAY_MS == 0)
        return PAT__DAYS;
    if (window_ms % HOUR_MS == 0)
        return PAT__HOURS;
    return window_ms % MINUTE_MS == 0 ? PAT__MINUTES : PAT__SECONDS;
}

/* Returns NULL, or what is wrong with the other options. */
static const char *conflict_in(const pat_ratelimit_options *options) {
    if (options->algorithm != PAT_FIXED_WINDOW)
        return "adopts plain counters, so algorithm must be PAT_FIXED_WINDOW";
    if (options->group)
        return "gives the whole key, so there can be no group; put a hash tag in the template";
    if (options->shards > 0)
        return "gives the whole key, so there can be no shards";
    if (!options->name && (options->blocks || options->block_ms > 0))
        return "with blocks or block_ms needs a name, which starts the keys of the blocks";
    if (options->period != PAT_ALL_TIME)
        return NULL;
    if (options->window_ms < SECOND_MS && !strstr(options->key_template, "<window>"))
        return "needs <window>, since no time format can tell apart a window_ms under a second";
    return NULL;
}

bool pat__adopted_parse(pat__key_template *out, const pat_ratelimit_options *options,
                        pat_error *err) {
    const bool has_period = options->period != PAT_ALL_TIME;
    const pat__template_rules rules = {.option = "key_template",
                                       .has_subjects = true,
                                       .has_windows = !has_period,
                                       .unit = has_period ? pat__time_unit_of(options->period)
                                                          : unit_of(options->window_ms)};
    const char *const conflict = conflict_in(options);
    return conflict ? pat__error(err, PAT_EINVAL, "key_template %s", conflict)
                    : pat__key_template_parse(out, options->key_template, &rules, err);
}

/* Whether all placeholders in text are whole, and are <subject>. */
static bool has_only_subjects(pat_str text) {
    while (pat__split(&text, '<'), text.ptr)
        if (!pat__starts_with(text, PAT__LIT("subject>")))
            return false;
    return true;
}

pat__key_template pat__adopted_lasting_tag(pat__key_template key_template) {
    pat_str rest = key_template.text;
    pat__split(&rest, '{');
    const pat_str tag = rest.ptr ? pat__split(&rest, '}') : rest;
    const bool lasts = rest.ptr && has_only_subjects(tag) && !memchr(tag.ptr, '%', tag.len);
    return lasts ? (pat__key_template){tag, key_template.has_subject} : (pat__key_template){0};
}

bool pat__adopted_check_subject(pat__op *op, const pat_ratelimit *limiter, pat_str subject) {
    pat__expanded_key unused;
    return limiter->key_template.has_subject ||
           pat__key_template_expand(op, &limiter->key_template,
                                    &(pat__template_values){.subject = subject}, &unused);
}

void pat__adopted_counter_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject,
                              const pat__window *window) {
    const pat__template_values values = pat__window_values(&limiter->windows, window, subject);
    pat__expanded_key key;
    if (pat__key_template_expand(op, &limiter->key_template, &values, &key))
        pat__key_parts(op, key.parts, key.count);
}

void pat__adopted_block_key(pat__op *op, const pat_ratelimit *limiter, pat_str subject) {
    pat__expanded_key tag;
    if (pat__key_template_expand(op, &limiter->tag_template,
                                 &(pat__template_values){.subject = subject}, &tag))
        PAT__KEY(op, limiter->handle.name, PAT__LIT(":block-adopted{"),
                 pat__op_copy(op, tag.parts, tag.count), PAT__LIT("}"), subject);
}

void pat__adopted_fail(pat__op *op, const redisReply *error, const pat__script *script) {
    pat_error cause;
    if (pat__classify_error(error) == PAT__CROSS_SLOT)
        pat__error(&cause, PAT_EINVAL,
                   "this server needs all keys of a check in one slot, but key_template puts the "
                   "counter in another than the block or the other limits: check it alone and "
                   "without blocks, or use a hash tag, as in \"rate:{<subject>}:<window>\"");
    else
        pat__describe_script_error(error, script, &cause);
    pat__op_unchanged(op);
    pat__op_fail_as(op, &cause);
}
