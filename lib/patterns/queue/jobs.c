/* Reading the jobs that a script returns. */
#include "patterns/queue/internal.h"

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
static bool read_job(pat_job *job, pat_str id, pat_str bytes, pat_str payload, char **text) {
    pat__record record;
    if (!pat__read_record(bytes, &record))
        return false;
    const bool dead = record.state == 'x';
    *job = (pat_job){.attempt = record.attempts,
                     .priority = record.priority,
                     .pushed_ms = record.pushed_us / 1000,
                     .died_ms = dead ? record.stamp_us / 1000 : 0,
                     .receipt = {*text, record.token.len + id.len}};
    *text = pat__join(*text, &record.token, 1);
    job->id = pat__copy_and_advance(text, id);
    job->payload = pat__copy_and_advance(text, payload);
    job->reason = pat__copy_and_advance(text, record.text);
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
