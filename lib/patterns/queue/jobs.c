/* Jobs and their records. keys.lua says what one holds. */
#include "patterns/queue/internal.h"

enum { STATE_AT, LEASE_TOKEN_AT, ATTEMPTS_AT = 13, SIZE_AT = 17, PRIORITY_AT = 21, PUSH_TOKEN_AT };
enum { PUSHED_AT = PAT__RECORD_START_SIZE, STAMP_AT = 37, REASON_AT = 44 };

static int64_t number_in(pat_str record, size_t from, size_t past) {
    int64_t number = 0;
    while (from < past)
        number = number << 8 | (unsigned char)record.ptr[from++];
    return number;
}

void pat__record_start(char *to, size_t payload_size, const pat_push_options *options,
                       const char *token) {
    to[STATE_AT] = options->delay_ms > 0 ? 'd' : 'r';
    memset(to + LEASE_TOKEN_AT, '-', PAT__LEASE_TOKEN_LENGTH);
    for (size_t at = PRIORITY_AT; at > ATTEMPTS_AT; payload_size >>= 8)
        to[--at] = (char)(payload_size & 0xff);
    to[PRIORITY_AT] = (char)options->priority;
    memcpy(to + PUSH_TOKEN_AT, token, PAT__PUSH_TOKEN_LENGTH);
}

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
    if (record.len < REASON_AT || number_in(record, ATTEMPTS_AT, SIZE_AT) > INT32_MAX)
        return false;
    const bool dead = record.ptr[STATE_AT] == 'x';
    *job = (pat_job){.attempt = (int)number_in(record, ATTEMPTS_AT, SIZE_AT),
                     .priority = (unsigned char)record.ptr[PRIORITY_AT],
                     .pushed_ms = number_in(record, PUSHED_AT, STAMP_AT) / 1000,
                     .died_ms = dead ? number_in(record, STAMP_AT, REASON_AT) / 1000 : 0,
                     .receipt = {*text, PAT__LEASE_TOKEN_LENGTH + id.len}};
    *text = pat__join(*text, &(pat_str){record.ptr + LEASE_TOKEN_AT, PAT__LEASE_TOKEN_LENGTH}, 1);
    job->id = pat__copy_and_advance(text, id);
    job->payload = pat__copy_and_advance(text, payload);
    job->reason = pat__copy_and_advance(text, pat__skip(record, REASON_AT));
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
