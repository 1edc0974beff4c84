/* The store's handle, and the keys and arguments of its commands. */
#include "patterns/session/store.h"

#include "core/number.h"

#include <stdlib.h>

enum {
    DEFAULT_IDLE_MS = 30 * 60 * 1000,
    DEFAULT_ABSOLUTE_MS = 24 * 60 * 60 * 1000,
    DEFAULT_REFRESH_PERCENT = 25,
    DEFAULT_JITTER_PERCENT = 5,
    DEFAULT_MAX_PER_USER = 100,
    DEFAULT_MAX_BYTES = 64 * 1024,
    DEFAULT_GRACE_MS = 10000
};

static bool check_options(const pat_sessions_options *options, pat_error *err) {
    if (!PAT__GROWN_OPTIONS_GIVEN(options, err) ||
        !pat__option_duration("idle_ms", options->idle_ms, err) ||
        !pat__option_duration("absolute_ms", options->absolute_ms, err) ||
        !pat__option_duration("rotate_ms", options->rotate_ms, err) ||
        !pat__option_duration("grace_ms", options->grace_ms, err) ||
        !pat__option_range("refresh_percent", options->refresh_percent, PAT_OFF, 99, err) ||
        !pat__option_range("jitter_percent", options->jitter_percent, PAT_OFF, 99, err) ||
        !pat__option_range("max_per_user", options->max_per_user, PAT_OFF, PAT_MAX_BATCH, err) ||
        !pat__option_range("max_bytes", options->max_bytes, PAT_OFF, PAT_MAX_VALUE - 1, err))
        return false;
    if (pat__setting(options->refresh_percent, DEFAULT_REFRESH_PERCENT, 0) +
            pat__setting(options->jitter_percent, DEFAULT_JITTER_PERCENT, 0) >=
        100)
        return pat__error(err, PAT_EINVAL,
                          "refresh_percent and jitter_percent add up to 100 or more, so a session "
                          "could expire before it is renewed");
    return options->idle_ms != PAT_OFF || options->absolute_ms != PAT_OFF ||
           pat__error(err, PAT_EINVAL,
                      "idle_ms and absolute_ms are both off, so sessions would never end");
}

static bool check_import(const pat_sessions_options *options, pat__key_template *parsed,
                         pat_error *err) {
    static const pat__template_rules rules = {.option = "import_template", .has_subjects = true};
    const char *const user_field = options->import_user_field;
    if (!options->import_template)
        return !user_field ||
               pat__error(err, PAT_EINVAL, "import_user_field is set without import_template");
    if (!pat__key_template_parse(parsed, options->import_template, &rules, err))
        return false;
    if (!parsed->has_subject)
        return pat__error(err, PAT_EINVAL,
                          "import_template needs <subject>, which stands for the old cookie");
    if (pat__equal(parsed->text, PAT__LIT("<subject>")))
        return pat__error(err, PAT_EINVAL,
                          "import_template needs text besides <subject>, or a cookie could name "
                          "any key");
    return !user_field || (user_field[0] && strlen(user_field) <= PAT_MAX_NAME) ||
           pat__error(err, PAT_EINVAL, "import_user_field must have from 1 to %d bytes",
                      PAT_MAX_NAME);
}

pat_sessions *pat_sessions_new(const pat_sessions_options *options, pat_error *err) {
    pat__key_template import = {0};
    if (!check_options(options, err) || !check_import(options, &import, err))
        return NULL;
    const pat_str user_field = pat_cstr(options->import_user_field);
    pat_sessions *const store = pat__handle_new(sizeof *store, import.text.len + user_field.len + 2,
                                                options->name, "session", err);
    if (!store)
        return NULL;
    char *text = pat__handle_extra(store, sizeof *store);
    store->import_template = import;
    if (options->import_template)
        store->import_template.text = pat__copy_and_advance(&text, import.text);
    if (options->import_user_field)
        store->import_user_field = pat__copy_and_advance(&text, user_field);
    store->strict_logout = options->strict_logout;
    store->idle_ms = pat__setting(options->idle_ms, DEFAULT_IDLE_MS, PAT_MAX_DURATION_MS);
    store->absolute_ms =
        pat__setting(options->absolute_ms, DEFAULT_ABSOLUTE_MS, PAT_MAX_DURATION_MS);
    store->refresh_percent = pat__setting(options->refresh_percent, DEFAULT_REFRESH_PERCENT, 0);
    store->jitter_percent = pat__setting(options->jitter_percent, DEFAULT_JITTER_PERCENT, 0);
    store->max_per_user = pat__setting(options->max_per_user, DEFAULT_MAX_PER_USER, 0);
    store->keep_oldest = options->keep_oldest;
    store->max_bytes =
        (size_t)pat__setting(options->max_bytes, DEFAULT_MAX_BYTES, PAT_MAX_VALUE - 1);
    store->rotate_ms = pat__max(0, options->rotate_ms);
    store->grace_ms = pat__setting(options->grace_ms, DEFAULT_GRACE_MS, 0);
    return store;
}

void pat_sessions_free(pat_sessions *store) {
    pat__handle_release(store);
}

void pat__session_key(pat__op *op, const char *tag, pat_str digest) {
    const pat_sessions *const store = op->handle;
    PAT__KEY(op, store->handle.prefix, PAT__LIT("{"), {tag, PAT__TAG_LENGTH}, PAT__LIT("}"),
             digest);
}

void pat__session_id_key(pat__op *op, const pat__session_id *id) {
    pat__session_key(op, id->text, pat__session_digest(id));
}

void pat__session_tagged_key(pat__op *op, const char *kind, const char *tag, pat_str rest) {
    const pat_sessions *const store = op->handle;
    PAT__KEY(op, store->handle.name, PAT__LIT(":"), pat_cstr(kind), PAT__LIT("{"),
             {tag, PAT__TAG_LENGTH}, PAT__LIT("}"), rest);
}

void pat__session_index_key(pat__op *op, const char *tag, pat_str user) {
    pat__session_tagged_key(op, "sessions-of", tag, user);
}

void pat__session_handover_key(pat__op *op, const char *tag, pat_str user) {
    pat__session_tagged_key(op, "session-handover", tag, user);
}

void pat__session_import_record_key(pat__op *op, const pat__session_id *id) {
    pat__session_tagged_key(op, "session-import", id->text, pat__session_digest(id));
}

void pat__session_pending_key(pat__op *op, const char *tag, pat_str user) {
    pat__session_tagged_key(op, "session-imports-of", tag, user);
}

/* Jitter is a hash, not a random number, so that touches which renew one session together send
 * equal calls, and those are merged. */
static int64_t less_jitter(const pat_sessions *store, int64_t idle_ms, const pat__session_id *id,
                           int64_t renewed_ms) {
    const uint64_t seed = pat__hash(pat__session_digest(id)) + (uint64_t)renewed_ms;
    const uint16_t fraction = (uint16_t)(seed * UINT64_C(0x9e3779b97f4a7c15) >> 48);
    return idle_ms - idle_ms * store->jitter_percent / 100 * fraction / (UINT16_MAX + 1);
}

void pat__session_lifetime_words(pat__op *op, const pat__session_id *id,
                                 const pat__session_record *record) {
    const pat_sessions *const store = op->handle;
    const int64_t idle_ms = pat__or_default(record->idle_ms, store->idle_ms);
    pat__session_id_key(op, id);
    if (record->user.len > 0)
        pat__session_index_key(op, id->text, record->user);
    PAT__ARG(op, pat__session_digest(id));
    pat__arg_int(op, less_jitter(store, idle_ms, id, record->renewed_ms));
    pat__arg_int(op, pat__or_default(record->absolute_ms, store->absolute_ms));
}

/* Names were copied in order, so among equal ones a later field has a higher address. */
static int by_name_then_position(const void *left, const void *right) {
    const pat_str a = ((const pat_field *)left)->name, b = ((const pat_field *)right)->name;
    if (a.len != b.len)
        return a.len < b.len ? -1 : 1;
    const int order = memcmp(a.ptr, b.ptr, a.len);
    return order != 0 ? order : (a.ptr > b.ptr) - (a.ptr < b.ptr);
}

static int by_position(const void *left, const void *right) {
    const char *const a = ((const pat_field *)left)->name.ptr;
    const char *const b = ((const pat_field *)right)->name.ptr;
    return (a > b) - (a < b);
}

/* Keeps the last field of each name, and returns how many are left. */
static size_t drop_repeated_names(pat_field *fields, size_t count) {
    size_t kept = 0;
    qsort(fields, count, sizeof *fields, by_name_then_position);
    for (size_t i = 0; i < count; i++)
        if (i + 1 == count || !pat__equal(fields[i].name, fields[i + 1].name))
            fields[kept++] = fields[i];
    qsort(fields, kept, sizeof *fields, by_position);
    return kept;
}

const pat_field *pat__session_keep_fields(pat__op *op, const pat_field *fields, size_t *count) {
    const pat_sessions *const store = op->handle;
    size_t bytes = 0;
    bool valid = pat__check_array(op, "fields", fields, *count);
    for (size_t i = 0; valid && i < *count; i++) {
        bytes += fields[i].name.len + fields[i].value.len;
        valid =
            pat__check_bytes(op, "a field's name", fields[i].name, store->max_bytes) &&
            pat__check_bytes(op, "a field's value", fields[i].value, store->max_bytes) &&
            (bytes <= store->max_bytes ||
             pat__op_fail(
                 op, PAT_EINVAL,
                 "the fields have more than the limit of %zu bytes; store less or raise max_bytes",
                 store->max_bytes));
    }
    pat_field *const copy = valid ? pat__op_alloc(op, *count * (sizeof *copy + 2) + bytes) : NULL;
    if (!copy)
        return NULL;
    char *text = (char *)(copy + *count);
    for (size_t i = 0; i < *count; i++) {
        copy[i].name = pat__copy_and_advance(&text, fields[i].name);
        copy[i].value = pat__copy_and_advance(&text, fields[i].value);
    }
    *count = drop_repeated_names(copy, *count);
    return copy;
}

size_t pat__session_field_bytes(const pat_field *fields, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += fields[i].name.len + fields[i].value.len;
    return bytes;
}

void pat__session_field_words(pat__op *op, const pat_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        pat__digits digits;
        const pat_str name = fields[i].name;
        PAT__ARG(op, PAT__LIT("."), name);
        PAT__ARG(op, pat__format_int(&digits, (int64_t)name.len), PAT__LIT(":"), name,
                 fields[i].value);
    }
}
