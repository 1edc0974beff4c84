/* From a session's hash to a result. */
#include "patterns/session/store.h"

#include <openssl/crypto.h>

enum { LENGTH_DIGITS = 9 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool pat__session_unpack_field(pat_str stored, pat_field *field) {
    size_t at = 0, length = 0;
    while (at < stored.len && at < LENGTH_DIGITS && is_digit(stored.ptr[at]))
        length = length * 10 + (size_t)(stored.ptr[at++] - '0');
    if (at == 0 || stored.len - at <= length || stored.ptr[at++] != ':')
        return false;
    *field = (pat_field){{stored.ptr + at, length}, pat__skip(stored, at + length)};
    return true;
}

/* Whether stored begins with the letter of one of the store's own fields. rest is what follows. */
static bool is_own(pat_str stored, char kind, pat_str *rest) {
    if (stored.len == 0 || stored.ptr[0] != kind)
        return false;
    *rest = pat__skip(stored, 1);
    return true;
}

static bool read_numbers(pat_str text, pat__session_record *record) {
    int64_t *const numbers[] = {&record->created_us, &record->renewed_ms, &record->issued_ms,
                                &record->granted_ms, &record->idle_ms,    &record->absolute_ms,
                                &record->size};
    size_t count = 0, digits = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == ' ' && digits > 0 && ++count < PAT__COUNT(numbers))
            digits = 0;
        else if (is_digit(text.ptr[i]) && ++digits <= PAT__HANDLE_LENGTH)
            *numbers[count] = *numbers[count] * 10 + (text.ptr[i] - '0');
        else
            return false;
    }
    record->handle = (pat_str){text.ptr, PAT__HANDLE_LENGTH};
    return count == PAT__COUNT(numbers) - 1 && text.len > PAT__HANDLE_LENGTH &&
           text.ptr[PAT__HANDLE_LENGTH] == ' ' && record->idle_ms <= PAT_MAX_DURATION_MS;
}

bool pat__session_fail_foreign(pat__op *op) {
    return pat__op_fail(
        op, PAT_EDATA,
        "the session's key holds a hash that this store did not write; use another name");
}

bool pat__session_is_replaced(const redisReply *hash, pat_str *salt) {
    pat_str stored;
    return pat__reply_has(hash, 1) && pat__reply_text(hash->element[0], &stored) &&
           is_own(stored, 'n', salt) && salt->len == PAT__TOKEN_LENGTH;
}

static bool read_value(pat_str stored, pat__session_record *record) {
    pat_field field;
    pat_str rest;
    if (pat__session_unpack_field(stored, &field)) {
        record->field_count++;
        return true;
    }
    if (is_own(stored, 't', &rest))
        return !record->handle.ptr && read_numbers(rest, record);
    if (!is_own(stored, 'u', &rest) || rest.len < PAT__TOKEN_LENGTH || record->csrf.ptr)
        return false;
    record->csrf = (pat_str){rest.ptr, PAT__TOKEN_LENGTH};
    record->user = pat__skip(rest, PAT__TOKEN_LENGTH);
    return true;
}

bool pat__session_read(pat__op *op, const redisReply *hash, pat__session_record *record) {
    pat_str salt;
    *record = (pat__session_record){.hash = hash};
    if (!pat__reply_strings(hash, &record->text_bytes))
        return pat__op_unexpected(op);
    if (hash->elements == 0 || pat__session_is_replaced(hash, &salt))
        return false;
    for (size_t i = 0; i < hash->elements; i++)
        if (!read_value(pat__string_at(hash, i), record))
            return pat__session_fail_foreign(op);
    return (record->handle.ptr && record->csrf.ptr) || pat__session_fail_foreign(op);
}

bool pat__session_read_numbers(pat__op *op, const redisReply *reply, pat__session_record *record) {
    pat_str stored, numbers;
    return (pat__reply_text(reply, &stored) && is_own(stored, 't', &numbers) &&
            read_numbers(numbers, record)) ||
           pat__op_unexpected(op);
}

bool pat__session_next_field(const pat__session_record *record, size_t *at, pat_field *field) {
    if (!record->hash && *at < record->field_count) {
        *field = record->fields[(*at)++];
        return true;
    }
    while (record->hash && *at < record->hash->elements)
        if (pat__session_unpack_field(pat__string_at(record->hash, (*at)++), field))
            return true;
    return false;
}

void pat__session_fill_times(pat_session *session, const pat__session_record *record) {
    session->ttl_ms = record->granted_ms;
    session->created_ms = record->created_us / 1000;
    session->renewed_ms = session->created_ms + record->renewed_ms;
}

bool pat__session_fill(pat__op *op, pat_session *session, const pat__session_id *id,
                       const pat__session_record *record) {
    pat_field *const fields = pat__op_alloc_result(op, record->field_count * sizeof *fields +
                                                           record->text_bytes + PAT__ID_LENGTH + 1);
    if (!fields)
        return false;
    char *text = (char *)(fields + record->field_count);
    pat_session_clear(session);
    session->found = true;
    session->fields = fields;
    session->id =
        pat__copy_and_advance(&text, id ? (pat_str){id->text, sizeof id->text} : PAT__LIT(""));
    session->csrf_token = pat__copy_and_advance(&text, id ? record->csrf : PAT__LIT(""));
    session->user = pat__copy_and_advance(&text, record->user);
    session->handle = pat__copy_and_advance(&text, record->handle);
    pat__session_fill_times(session, record);
    pat_field field;
    for (size_t at = 0; pat__session_next_field(record, &at, &field); session->field_count++) {
        fields[session->field_count].name = pat__copy_and_advance(&text, field.name);
        fields[session->field_count].value = pat__copy_and_advance(&text, field.value);
    }
    return true;
}

pat_str pat_session_field(const pat_session *session, const char *name) {
    for (size_t i = 0; session && name && i < session->field_count; i++)
        if (pat__equal(session->fields[i].name, pat_cstr(name)))
            return session->fields[i].value;
    return (pat_str){NULL, 0};
}

bool pat_session_csrf_matches(const pat_session *session, pat_str token) {
    return session && session->csrf_token.len == PAT__TOKEN_LENGTH && token.ptr &&
           token.len == PAT__TOKEN_LENGTH &&
           CRYPTO_memcmp(session->csrf_token.ptr, token.ptr, PAT__TOKEN_LENGTH) == 0;
}

void pat_session_clear(pat_session *session) {
    if (session) {
        pat__free_const(session->fields); /* One block holds it all. */
        *session = (pat_session){0};
    }
}

void pat__session_clear(void *session) {
    pat_session_clear(session);
}
