/* Jobs and their records. includes/record.lua describes the fields. */
#include "patterns/queue/internal.h"

enum { STATE_AT, LEASE_TOKEN_AT, ATTEMPTS_AT = 13, SIZE_AT = 17, PRIORITY_AT = 21, PUSH_TOKEN_AT };
enum { PUSHED_AT = PAT__RECORD_HEAD_SIZE, STAMP_AT = 37, REASON_AT = 44 };

static int64_t read_big_endian(pat_str record, size_t from, size_t past) {
    int64_t number = 0;
    while (from < past)
        number = number << 8 | (unsigned char)record.ptr[from++];
    return number;
}

void pat__write_big_endian(char *to, size_t size, uint64_t value) {
    for (; size > 0; value >>= 8)
        to[--size] = (char)(value & 0xff);
}

void pat__write_record_head(char *to, size_t payload_size, const pat_push_options *options,
                            const char *token) {
    to[STATE_AT] = options->delay_ms > 0 ? 'd' : 'r';
    memset(to + LEASE_TOKEN_AT, '-', PAT__LEASE_TOKEN_LENGTH);
    pat__write_big_endian(to + ATTEMPTS_AT, SIZE_AT - ATTEMPTS_AT, 0);
    pat__write_big_endian(to + SIZE_AT, PRIORITY_AT - SIZE_AT, payload_size);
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

/* Copies the job's strings to *text. The id and the receipt share their bytes, so the copies need
 * no more room than id, record and payload with a terminator each. */
static bool read_job(pat_job *job, pat_str id, pat_str record, pat_str payload, char **text) {
    if (record.len < REASON_AT || read_big_endian(record, ATTEMPTS_AT, SIZE_AT) > INT32_MAX)
        return false;
    const bool dead = record.ptr[STATE_AT] == 'x';
    *job = (pat_job){.attempt = (int)read_big_endian(record, ATTEMPTS_AT, SIZE_AT),
                     .priority = (unsigned char)record.ptr[PRIORITY_AT],
                     .pushed_ms = read_big_endian(record, PUSHED_AT, STAMP_AT) / 1000,
                     .died_ms = dead ? read_big_endian(record, STAMP_AT, REASON_AT) / 1000 : 0,
                     .receipt = {*text, PAT__LEASE_TOKEN_LENGTH + id.len}};
    *text = pat__join(*text, &(pat_str){record.ptr + LEASE_TOKEN_AT, PAT__LEASE_TOKEN_LENGTH}, 1);
    job->id = pat__copy_and_advance(text, id);
    job->payload = pat__copy_and_advance(text, payload);
    job->reason = pat__copy_and_advance(text, pat__skip(record, REASON_AT));
    if (dead)
        job->receipt = PAT__LIT("");
    return true;
}

bool pat__is_jobs_reply(const redisReply *reply, size_t *count) {
    if (!pat__reply_is_array(reply) || reply->elements % 3 != 1)
        return false;
    *count = reply->elements / 3;
    for (size_t i = 0; i < 3 * *count; i++)
        if (reply->element[i]->type != REDIS_REPLY_STRING)
            return false;
    return reply->element[3 * *count]->type == REDIS_REPLY_INTEGER;
}

bool pat__read_jobs(pat__op *op, redisReply *const *replies, size_t reply_count) {
    pat_jobs *const out = op->out;
    size_t count, total = 0, bytes = 0;
    for (size_t r = 0; r < reply_count; r++) {
        if (!pat__is_jobs_reply(replies[r], &count))
            return pat__op_unexpected(op);
        total += count;
        for (size_t i = 0; i < 3 * count; i++)
            bytes += pat__string_at(replies[r], i).len + 1;
    }
    if (total == 0)
        return true;
    pat_job *job = pat__op_alloc_result(op, total * sizeof *job + bytes);
    if (!job)
        return false;
    out->jobs = job;
    out->count = total;
    char *text = (char *)(job + total);
    for (size_t r = 0; r < reply_count; r++) {
        const redisReply *const reply = replies[r];
        count = reply->elements / 3;
        for (size_t i = 0; i < count; i++)
            if (!read_job(job++, pat__string_at(reply, 2 * i), pat__string_at(reply, 2 * i + 1),
                          pat__string_at(reply, 2 * count + i), &text))
                return pat__op_unexpected(op);
    }
    return true;
}
