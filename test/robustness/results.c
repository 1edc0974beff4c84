#include "catalogue.h"

#include <math.h>
#include <stdlib.h>

static void read_text(pat_str text) {
    const volatile char *const bytes = text.ptr;
    DEMAND(text.ptr && text.ptr[text.len] == '\0');
    for (size_t i = 0; i < text.len; i++)
        (void)bytes[i];
}

static void read_optional(pat_str text) {
    if (text.ptr || text.len > 0)
        read_text(text);
}

static int64_t read_texts(const pat_str *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        read_text(texts[i]);
    return (int64_t)count;
}

static int64_t read_fields(const pat_field *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        read_text(fields[i].name);
        read_text(fields[i].value);
    }
    return (int64_t)count;
}

static void free_reply(redisReply **reply) {
    if (*reply)
        freeReplyObject(*reply);
    *reply = NULL;
}

/* Each is followed by the body of a function that reads `it` and returns the gist. */
#define PLAIN(name, type) KIND(name, type, .size = sizeof(type))
#define OWNING(name, type, clear_it)      \
    static void clear_##name(void *out) { \
        clear_it(out);                    \
    }                                     \
    KIND(name, type, .size = sizeof(type), .clear = clear_##name)
#define KEEPING(name, type, member)                                           \
    KIND(name, type, .size = sizeof(type), .kept_at = offsetof(type, member), \
         .kept_size = sizeof((type){0}.member))
#define KIND(name, type, ...)                                     \
    static int64_t read_##name(type const *it);                   \
    static int64_t visit_##name(const void *out) {                \
        return read_##name(out);                                  \
    }                                                             \
    const result_kind name = {.read = visit_##name, __VA_ARGS__}; \
    static int64_t read_##name(type const *it)

const result_kind nothing = {0};
const result_kind an_id = {.size = sizeof(pat_stream_id)};

PLAIN(a_flag, bool) {
    return *it;
}

PLAIN(a_number, int64_t) {
    return *it;
}

KIND(three_numbers, int64_t, .size = THREE * sizeof(int64_t)) {
    return it[0] ^ it[1] ^ it[2];
}

KIND(three_points, pat_counter_point, .size = THREE * sizeof(pat_counter_point)) {
    return it[0].value ^ it[1].value ^ it[2].value;
}

OWNING(a_reply, redisReply *, free_reply) {
    DEMAND(*it && (*it)->type != REDIS_REPLY_ERROR);
    return (*it)->type;
}

OWNING(a_report, pat_health, pat_health_clear) {
    for (size_t i = 0; i < it->server_count; i++) {
        const pat_server_health *const s = &it->servers[i];
        const pat_str texts[] = {s->address, s->server, s->version, s->eviction_policy,
                                 s->append_fsync};
        read_texts(texts, COUNT_OF(texts));
    }
    for (size_t i = 0; i < it->finding_count; i++) {
        DEMAND(it->findings[i].server < it->server_count);
        read_text(it->findings[i].text);
    }
    return (int64_t)it->server_count;
}

OWNING(a_session, pat_session, pat_session_clear) {
    const pat_str texts[] = {it->id, it->user, it->handle, it->csrf_token};
    if (!it->found)
        return -1;
    read_texts(texts, COUNT_OF(texts));
    return read_fields(it->fields, it->field_count);
}

PLAIN(a_sum, pat_session_sum) {
    return it->found ? it->value : -1;
}

OWNING(a_taking, pat_session_taken, pat_session_taken_clear) {
    read_optional(it->value);
    return it->found ? (int64_t)it->value.len : -1;
}

OWNING(some_sessions, pat_session_roster, pat_session_roster_clear) {
    for (size_t i = 0; i < it->count; i++)
        DEMAND(read_a_session(&it->sessions[i]) >= 0);
    return (int64_t)it->count;
}

PLAIN(a_verdict, pat_verdict) {
    DEMAND(it->remaining >= 0 && it->retry_after_ms >= 0 && it->reset_after_ms >= 0);
    DEMAND(it->allowed == (it->retry_after_ms == 0));
    return it->allowed;
}

PLAIN(some_verdicts, pat_verdicts) {
    DEMAND(it->decisive < it->count && it->count <= PAT_MAX_CHARGES);
    for (size_t i = 0; i < it->count; i++)
        DEMAND(read_a_verdict(&it->each[i]) || !it->allowed);
    return it->allowed;
}

PLAIN(a_standing, pat_standing) {
    DEMAND(it->total >= 0 && it->found == (it->rank > 0) && !isnan(it->score));
    DEMAND(it->percentile >= 0 && it->percentile <= 100.0001);
    return it->rank;
}

OWNING(a_page, pat_page, pat_page_clear) {
    DEMAND(it->total >= 0 && it->matching >= 0);
    for (size_t i = 0; i < it->count; i++) {
        DEMAND(it->entries[i].rank > 0 && !isnan(it->entries[i].score));
        read_text(it->entries[i].member);
        read_optional(it->entries[i].data);
    }
    return (int64_t)it->count;
}

PLAIN(a_receipt, pat_counter_receipt) {
    return it->value ^ it->repeated;
}

OWNING(some_totals, pat_totals, pat_totals_clear) {
    for (size_t i = 0; i < it->count; i++)
        read_text(it->totals[i].name);
    return (int64_t)it->count;
}

OWNING(some_members, pat_members, pat_members_clear) {
    DEMAND(it->cursor >= 0);
    return read_texts(it->members, it->count);
}

OWNING(some_attendees, pat_attendees, pat_attendees_clear) {
    DEMAND(it->cursor >= 0 && it->total >= 0);
    for (size_t i = 0; i < it->count; i++)
        read_text(it->attendees[i].member);
    return it->total;
}

KEEPING(a_lease, pat_lease, owner) {
    DEMAND(memchr(it->owner, '\0', sizeof it->owner) && it->fence >= 0);
    DEMAND(it->held == (it->valid_ms > 0) && pat_lease_left_ms(it) >= 0);
    return it->held;
}

KIND(a_lease_in_place, pat_lease, .size = sizeof(pat_lease), .kept_size = sizeof(pat_lease)) {
    return read_a_lease(it);
}

KEEPING(a_push, pat_pushed, id) {
    DEMAND(memchr(it->id, '\0', sizeof it->id));
    return it->added;
}

OWNING(some_jobs, pat_jobs, pat_jobs_clear) {
    DEMAND(it->total >= 0 && it->valid_ms >= 0);
    for (size_t i = 0; i < it->count; i++) {
        const pat_job *const job = &it->jobs[i];
        const pat_str texts[] = {job->id, job->payload, job->receipt};
        DEMAND(job->attempt >= 0 && job->priority >= 0 && job->priority <= 255);
        read_texts(texts, COUNT_OF(texts));
        read_optional(job->reason);
    }
    return (int64_t)it->count;
}

PLAIN(job_counts, pat_queue_counts) {
    DEMAND(it->ready >= 0 && it->delayed >= 0 && it->leased >= 0 && it->dead >= 0);
    DEMAND(it->behind >= 0 && it->done >= 0);
    return it->ready;
}

OWNING(a_job_status, pat_job_status, pat_job_status_clear) {
    DEMAND(it->state <= PAT_STATE_DEAD && it->attempts >= 0);
    DEMAND(it->pushed_ms >= 0 && it->ended_ms >= 0);
    DEMAND(it->result.len == 0 || it->state == PAT_STATE_DONE);
    DEMAND(it->reason.len == 0 || it->state == PAT_STATE_DEAD);
    read_optional(it->result);
    read_optional(it->reason);
    return it->state;
}

PLAIN(a_repair, pat_repair_report) {
    DEMAND(it->recovered >= 0 && it->lost_payloads >= 0);
    DEMAND(it->lost_results >= 0 && it->lost_schedules >= 0);
    return it->lost_payloads;
}

OWNING(some_schedules, pat_schedules, pat_schedules_clear) {
    DEMAND(it->total >= (int64_t)it->count);
    for (size_t i = 0; i < it->count; i++) {
        const pat_schedule *const s = &it->schedules[i];
        const pat_str texts[] = {s->name, s->payload, pat_cstr(s->cron)};
        DEMAND(s->next_ms > 0 && s->priority >= 0 && s->priority <= 255);
        read_texts(texts, COUNT_OF(texts));
    }
    return (int64_t)it->count;
}

PLAIN(a_delay, int64_t) {
    DEMAND(*it >= 0);
    return *it > 0;
}

OWNING(some_items, pat_items, pat_items_clear) {
    return read_texts(it->items, it->count);
}

OWNING(some_entries, pat_stream_entries, pat_stream_entries_clear) {
    for (size_t i = 0; i < it->count; i++) {
        DEMAND(it->entries[i].deliveries >= 0);
        read_optional(it->entries[i].payload);
        read_fields(it->entries[i].fields, it->entries[i].field_count);
    }
    return (int64_t)it->count;
}

OWNING(stream_info, pat_stream_info, pat_stream_info_clear) {
    DEMAND(it->length >= 0);
    for (size_t i = 0; i < it->group_count; i++)
        read_text(it->groups[i].name);
    return (int64_t)it->group_count;
}

void *result_new(const result_kind *kind) {
    return memset(allocate(kind->size), 0xa5, kind->size);
}

static void demand_zero(const unsigned char *bytes, size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        DEMAND(bytes[i] == 0);
}

int64_t result_finish(const result_kind *kind, void *out, const pat_error *outcome) {
    int64_t gist = 0;
    demand_well_formed(outcome);
    if (!out)
        return gist;
    if (outcome->status != PAT_OK) {
        demand_zero(out, 0, kind->kept_at);
        demand_zero(out, kind->kept_at + kind->kept_size, kind->size);
    } else if (kind->read) {
        gist = kind->read(out);
    }
    if (kind->clear) {
        kind->clear(out);
        demand_zero(out, 0, kind->size);
    }
    free(out);
    return gist;
}
