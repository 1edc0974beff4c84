/* Reading jobs. keys.lua says what a record holds. */
#include "patterns/queue/layout.h"

#include "core/number.h"

enum {
    LEASE_TOKEN_AT = 1 + PAT__PUSH_TOKEN_LENGTH,
    NUMBERS_AT = LEASE_TOKEN_AT + PAT__LEASE_TOKEN_LENGTH
};

void pat_jobs_clear(pat_jobs *jobs) {
    if (jobs) {
        pat__free_const(jobs->jobs);
        *jobs = (pat_jobs){0};
    }
}

void pat__jobs_clear(void *jobs) {
    pat_jobs_clear(jobs);
}

/* The id is the end of the receipt, so the text needs no more room than its three parts. */
static bool read_job(pat_job *job, pat_str id, pat_str record, pat_str payload, char **text) {
    int64_t priority, attempts, size, pushed_us, stamp_us;
    if (record.len < NUMBERS_AT)
        return false;
    pat_str rest = pat__skip(record, NUMBERS_AT);
    if (!pat__take_count(&rest, &priority) || !pat__take_count(&rest, &attempts) ||
        !pat__take_count(&rest, &size) || !pat__take_count(&rest, &pushed_us) ||
        !pat__take_count(&rest, &stamp_us) || priority > UINT8_MAX)
        return false;
    const bool dead = record.ptr[0] == 'x';
    *job = (pat_job){.attempt = (int)pat__min(attempts, INT32_MAX),
                     .priority = (int)priority,
                     .pushed_ms = pushed_us / 1000,
                     .died_ms = dead ? stamp_us / 1000 : 0,
                     .receipt = {*text, PAT__LEASE_TOKEN_LENGTH + id.len}};
    *text = pat__join(*text, &(pat_str){record.ptr + LEASE_TOKEN_AT, PAT__LEASE_TOKEN_LENGTH}, 1);
    job->id = pat__place(text, id);
    job->payload = pat__place(text, payload);
    job->reason = pat__place(text, rest);
    if (dead)
        job->receipt = PAT__LIT("");
    return true;
}

bool pat__read_jobs(pat__op *op, const redisReply *reply, int64_t *number) {
    pat_jobs *const out = op->out;
    const redisReply *ids, *records, *payloads;
    size_t bytes = 0;
    if (!pat__reply_unpack(reply, "iaaa", number, &ids, &records, &payloads) ||
        !pat__reply_strings(ids, &bytes) || !pat__reply_strings(records, &bytes) ||
        !pat__reply_strings(payloads, &bytes) || records->elements != ids->elements ||
        payloads->elements != ids->elements)
        return pat__op_unexpected(op);
    if (ids->elements == 0)
        return true;
    pat_job *const jobs = pat__op_alloc_result(op, ids->elements * sizeof *jobs + bytes);
    if (!jobs)
        return false;
    out->jobs = jobs;
    out->count = ids->elements;
    char *text = (char *)(jobs + out->count);
    for (size_t i = 0; i < out->count; i++)
        if (!read_job(&jobs[i], pat__string_at(ids, i), pat__string_at(records, i),
                      pat__string_at(payloads, i), &text))
            return pat__op_unexpected(op);
    return true;
}
