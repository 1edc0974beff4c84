/* The store's handle, its ids and its keys. */
#include "patterns/session/store.h"

#include "core/number.h"

enum {
    DEFAULT_IDLE_MS = 30 * 60 * 1000,
    DEFAULT_ABSOLUTE_MS = 24 * 60 * 60 * 1000,
    DEFAULT_REFRESH_PERCENT = 25,
    DEFAULT_JITTER_PERCENT = 5,
    DEFAULT_MAX_PER_USER = 100,
    DEFAULT_MAX_BYTES = 64 * 1024
};

static int setting(int value, int fallback) {
    return value == PAT_OFF ? 0 : (int)pat__or_default(value, fallback);
}

static int64_t timeout(int64_t value, int64_t fallback) {
    return value == PAT_OFF ? PAT_MAX_DURATION_MS : pat__or_default(value, fallback);
}

pat_sessions *pat_sessions_new(const pat_sessions_options *options, pat_error *err) {
    if (!PAT__OPTIONS_GIVEN(options, err) ||
        !pat__option_range("idle_ms", options->idle_ms, PAT_OFF, PAT_MAX_DURATION_MS, err) ||
        !pat__option_range("absolute_ms", options->absolute_ms, PAT_OFF, PAT_MAX_DURATION_MS,
                           err) ||
        !pat__option_range("refresh_percent", options->refresh_percent, PAT_OFF, 99, err) ||
        !pat__option_range("jitter_percent", options->jitter_percent, PAT_OFF, 99, err) ||
        !pat__option_range("max_per_user", options->max_per_user, PAT_OFF, PAT_MAX_BATCH, err))
        return NULL;
    const pat_sessions chosen = {
        .idle_ms = timeout(options->idle_ms, DEFAULT_IDLE_MS),
        .absolute_ms = timeout(options->absolute_ms, DEFAULT_ABSOLUTE_MS),
        .refresh_percent = setting(options->refresh_percent, DEFAULT_REFRESH_PERCENT),
        .jitter_percent = setting(options->jitter_percent, DEFAULT_JITTER_PERCENT),
        .max_per_user = setting(options->max_per_user, DEFAULT_MAX_PER_USER),
        .max_bytes = DEFAULT_MAX_BYTES};
    if (chosen.refresh_percent + chosen.jitter_percent >= 100) {
        pat__error(err, PAT_EINVAL,
                   "refresh_percent and jitter_percent add up to 100 or more, so a session could "
                   "expire before it is renewed");
        return NULL;
    }
    if (options->idle_ms == PAT_OFF && options->absolute_ms == PAT_OFF) {
        pat__error(err, PAT_EINVAL,
                   "idle_ms and absolute_ms are both off, so sessions would never end");
        return NULL;
    }
    pat_sessions *const store = pat__handle_new(sizeof *store, 0, options->name, "session", err);
    if (store)
        memcpy(&store->idle_ms, &chosen.idle_ms, sizeof chosen - offsetof(pat_sessions, idle_ms));
    return store;
}

void pat_sessions_free(pat_sessions *store) {
    pat__handle_release(store);
}

static void set_digest(pat__session_id *id) {
    unsigned char digest[PAT__DIGEST_SIZE];
    pat__digest(digest, PAT__PARTS({id->text, sizeof id->text}));
    pat__base64(id->digest, digest, sizeof digest);
}

bool pat__session_id_parse(pat__session_id *id, pat_str text) {
    if (!text.ptr || text.len != PAT__ID_LENGTH || !pat__is_base64(text))
        return false;
    for (size_t i = 0; i < PAT__TAG_LENGTH; i++)
        if (pat__hex_digit(text.ptr[i]) < 0)
            return false;
    memcpy(id->text, text.ptr, text.len);
    set_digest(id);
    return true;
}

bool pat__session_id_make(pat__op *op, pat__session_id *id, pat_str user) {
    unsigned char secret[PAT__DIGEST_SIZE + 2], digest[PAT__DIGEST_SIZE];
    if (!pat__random(op, secret, sizeof secret))
        return false;
    pat__digest(digest, &user, 1);
    pat__hex(id->text, user.len > 0 ? digest : secret + PAT__DIGEST_SIZE, 2);
    pat__base64(id->text + PAT__TAG_LENGTH, secret, PAT__DIGEST_SIZE);
    set_digest(id);
    return true;
}

void pat__session_key(pat__op *op, const char *tag, pat_str digest) {
    const pat_sessions *const store = op->handle;
    PAT__KEY(op, store->handle.prefix, PAT__LIT("{"), {tag, PAT__TAG_LENGTH}, PAT__LIT("}"),
             digest);
}

void pat__session_index_key(pat__op *op, const char *tag, pat_str user) {
    const pat_sessions *const store = op->handle;
    PAT__KEY(op, store->handle.prefix, PAT__LIT("s-of{"), {tag, PAT__TAG_LENGTH}, PAT__LIT("}"),
             user);
}

void pat__session_lifetime_words(pat__op *op, const pat__session_id *id, pat_str user,
                                 int64_t idle_ms, int64_t absolute_ms) {
    const pat_sessions *const store = op->handle;
    uint16_t chance = 0;
    if (store->jitter_percent > 0)
        pat__random(op, &chance, sizeof chance);
    idle_ms = pat__or_default(idle_ms, store->idle_ms);
    pat__session_key(op, id->text, pat__session_digest(id));
    if (user.len > 0)
        pat__session_index_key(op, id->text, user);
    PAT__ARG(op, pat__session_digest(id));
    pat__arg_int(op, idle_ms - idle_ms * store->jitter_percent / 100 * chance / (UINT16_MAX + 1));
    pat__arg_int(op, pat__or_default(absolute_ms, store->absolute_ms));
}
