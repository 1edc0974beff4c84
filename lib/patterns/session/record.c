/* From a session's hash to a result. record.lua describes the hash. */
#include "patterns/session/store.h"

#include "core/number.h"

#include <openssl/crypto.h>

static bool is_user_field(pat_str name) {
    return name.len > 0 && name.ptr[0] == '.';
}

static bool read_times(pat_str text, pat__session_record *record) {
    int64_t *const durations[] = {&record->granted_ms, &record->idle_ms, &record->absolute_ms};
    record->created = pat__split(&text, ' ');
    for (size_t i = 0; i < PAT__COUNT(durations); i++)
        if (!pat__parse_int(pat__split(&text, ' '), durations[i]) || *durations[i] < 0 ||
            *durations[i] > PAT_MAX_DURATION_MS)
            return false;
    return record->created.len == PAT__CREATED_LENGTH &&
           pat__parse_int(record->created, &record->created_us);
}

bool pat__session_read(pat__op *op, const redisReply *hash, pat__session_record *record) {
    bool has_times = false, foreign = false;
    *record = (pat__session_record){.hash = hash};
    if (!pat__reply_strings(hash, &record->field_bytes) || hash->elements % 2 != 0)
        return pat__op_unexpected(op);
    if (hash->elements == 0)
        return false;
    for (size_t i = 0; i < hash->elements; i += 2) {
        const pat_str name = pat__string_at(hash, i), value = pat__string_at(hash, i + 1);
        if (is_user_field(name)) {
            record->field_count++;
        } else if (pat__equal(name, PAT__LIT("t"))) {
            has_times = read_times(value, record);
        } else if (pat__equal(name, PAT__LIT("u")) && value.len >= PAT__CSRF_LENGTH) {
            record->csrf = (pat_str){value.ptr, PAT__CSRF_LENGTH};
            record->user = pat__skip(value, PAT__CSRF_LENGTH);
        } else {
            foreign = true;
        }
    }
    return (has_times && record->csrf.ptr && !foreign) ||
           pat__op_fail(
               op, PAT_EDATA,
               "the session's key holds a hash that this store did not write; use another name");
}

bool pat__session_fill(pat__op *op, pat_session *session, pat_str id,
                       const pat__session_record *record, const pat_field *given) {
    const size_t count = record->field_count;
    pat_field *const fields = pat__op_alloc_result(
        op, count * (sizeof *fields + 2) + record->field_bytes + id.len + record->user.len + 2);
    if (!fields)
        return false;
    char *text = (char *)(fields + count);
    *session = (pat_session){.found = true, .fields = fields, .field_count = count};
    session->id = pat__place(&text, id);
    session->user = pat__place(&text, record->user);
    for (size_t i = 0, at = 0; i < count; i++, at += 2) {
        while (record->hash && !is_user_field(pat__string_at(record->hash, at)))
            at += 2;
        fields[i].name = pat__place(
            &text, record->hash ? pat__skip(pat__string_at(record->hash, at), 1) : given[i].name);
        fields[i].value =
            pat__place(&text, record->hash ? pat__string_at(record->hash, at + 1) : given[i].value);
    }
    return true;
}

pat_str pat_session_field(const pat_session *session, const char *name) {
    for (size_t i = 0; session && name && i < session->field_count; i++)
        if (pat__equal(session->fields[i].name, pat_cstr(name)))
            return session->fields[i].value;
    return (pat_str){NULL, 0};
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

bool pat__session_check_fields(pat__op *op, const pat_field *fields, size_t count, size_t *bytes) {
    const pat_sessions *const store = op->handle;
    *bytes = 0;
    if (!pat__check_array(op, "fields", fields, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!pat__check_bytes(op, "a field's name", fields[i].name, store->max_bytes) ||
            !pat__check_bytes(op, "a field's value", fields[i].value, store->max_bytes))
            return false;
        *bytes += fields[i].name.len + fields[i].value.len;
        if (*bytes > store->max_bytes)
            return pat__op_fail(
                op, PAT_EINVAL,
                "the fields have more than the limit of %zu bytes; store less or raise max_bytes",
                store->max_bytes);
    }
    return true;
}
