#include "patterns/queue/ticks.h"

#include "core/number.h"
#include "patterns/queue/list_schedules.lua.h"
#include "patterns/queue/tick.lua.h"

enum { TIME_SIZE = 7, OFFSET_BIAS = 1440, SCHEDULES_PER_STEP = 50 };
enum { PRIORITY_AT = PAT__HEADER_TIMES_SIZE, LOCAL_AT, OFFSET_AT };

pat_str pat__write_schedule_header(char *to, const pat__schedule_header *header) {
    const int64_t times[] = {header->next_ms, header->since_ms, header->gap_from_ms,
                             header->fired_from_ms, header->fired_to_ms};
    const pat_str cron = pat_cstr(header->cron);
    const int offset = header->zone.offset_minutes + OFFSET_BIAS;
    for (size_t i = 0; i < PAT__COUNT(times); i++)
        pat__write_big_endian(to + i * TIME_SIZE, TIME_SIZE, (uint64_t)times[i]);
    to[PRIORITY_AT] = (char)header->priority;
    to[LOCAL_AT] = (char)header->zone.local;
    pat__write_big_endian(to + OFFSET_AT, 2, (uint64_t)offset);
    pat__join(to + PAT__HEADER_CRON_AT, &cron, 1);
    return (pat_str){to, PAT__HEADER_CRON_AT + cron.len};
}

static bool unreadable(pat__op *op, pat_str name, const char *why) {
    return pat__op_fail(op, PAT_EDATA,
                        "the schedule \"%.*s\" cannot be read; declare it again or remove it: %s",
                        (int)pat__min_size(name.len, PAT_MAX_SCHEDULE_NAME), name.ptr, why);
}

/* Sets *tick_ms to the first tick after after_ms that has not fired. */
static bool tick_after(pat__op *op, pat_str name, const pat__schedule_header *header,
                       int64_t after_ms, int64_t *tick_ms) {
    pat_error error;
    pat_status status = pat_cron_next(header->cron, header->zone, after_ms, tick_ms, &error);
    if (status == PAT_OK && header->fired_from_ms < *tick_ms && *tick_ms < header->fired_to_ms)
        status =
            pat_cron_next(header->cron, header->zone, header->fired_to_ms - 1, tick_ms, &error);
    return status == PAT_OK || unreadable(op, name, error.message);
}

bool pat__read_schedule_header(pat__op *op, pat_str name, pat_str bytes,
                               pat__schedule_header *header) {
    int64_t *const times[] = {&header->next_ms, &header->since_ms, &header->gap_from_ms,
                              &header->fired_from_ms, &header->fired_to_ms};
    if (bytes.len < PAT__HEADER_CRON_AT || bytes.len > PAT__MAX_HEADER_SIZE)
        return unreadable(op, name, "it has the wrong size");
    for (size_t i = 0; i < PAT__COUNT(times); i++)
        *times[i] = pat__read_big_endian(bytes.ptr + i * TIME_SIZE, TIME_SIZE);
    header->priority = (unsigned char)bytes.ptr[PRIORITY_AT];
    header->zone = (pat_zone){
        .local = bytes.ptr[LOCAL_AT] != 0,
        .offset_minutes = (int)pat__read_big_endian(bytes.ptr + OFFSET_AT, 2) - OFFSET_BIAS};
    char *cron = header->cron;
    pat__copy_and_advance(&cron, pat__skip(bytes, PAT__HEADER_CRON_AT));
    return header->next_ms != 0 || tick_after(op, name, header, header->since_ms, &header->next_ms);
}

void pat__ask_for_schedules(pat__op *op, bool only_due, int64_t offset, size_t count) {
    pat__queue_call(op, op->handle, &list_schedules_lua[only_due], PAT__CONTROL_KEYS);
    pat__arg_int(op, offset);
    pat__arg_int(op, (int64_t)count);
}

bool pat__read_schedule_page(pat__op *op, const redisReply *reply, pat__schedule_page *page) {
    *page = (pat__schedule_page){0};
    if (!pat__reply_unpack(reply, "nna", &page->now_ms, &page->total, &page->strings) ||
        !pat__reply_strings(page->strings, &page->bytes) || page->strings->elements % 3 != 0 ||
        (int64_t)page->strings->elements / 3 > page->total)
        return pat__op_unexpected(op);
    page->count = page->strings->elements / 3;
    return true;
}

/* Moves header on to now_ms. Sets *fired_ms to the tick that gets a job, or to 0. */
static bool move_on(pat__op *op, pat_str name, pat__schedule_header *header, int64_t now_ms,
                    int64_t *fired_ms) {
    *fired_ms = 0;
    if (now_ms < header->since_ms) { /* The clock has stepped back. */
        header->fired_from_ms = header->since_ms;
        header->fired_to_ms = header->next_ms;
        header->since_ms = now_ms;
        return tick_after(op, name, header, pat__max(now_ms, header->gap_from_ms),
                          &header->next_ms);
    }
    if (now_ms < header->next_ms)
        return true;
    *fired_ms = header->next_ms;
    if (!tick_after(op, name, header, *fired_ms, &header->next_ms))
        return false;
    if (now_ms < header->next_ms)
        return true;
    /* Further ticks were missed, and this job stands for them all. */
    header->gap_from_ms = *fired_ms;
    header->since_ms = now_ms;
    return tick_after(op, name, header, now_ms, &header->next_ms);
}

static bool add_schedule(pat__op *op, pat_str name, pat_str stored, int64_t now_ms) {
    pat__schedule_header header = {0};
    char bytes[PAT__MAX_HEADER_SIZE];
    int64_t fired_ms;
    pat__digits digits;
    if (!pat__read_schedule_header(op, name, stored, &header) ||
        !move_on(op, name, &header, now_ms, &fired_ms))
        return false;
    PAT__ARG(op, name);
    PAT__ARG(op, stored);
    PAT__ARG(op, pat__write_schedule_header(bytes, &header));
    if (fired_ms > 0)
        PAT__ARG(op, name, PAT__LIT("@"), pat__format_int(&digits, fired_ms));
    else
        PAT__ARG(op, PAT__LIT(""));
    return true;
}

static void read_due(pat__op *op, const pat__replies *replies) {
    pat__schedule_page page;
    if (!pat__read_schedule_page(op, replies->at[0], &page))
        return;
    op->step = ((pat__ticking_op *)op)->after_ticks;
    pat__queue_call(op, op->handle, &tick_lua, PAT__CONTROL_KEYS);
    for (size_t i = 0; i < page.count; i++)
        if (!add_schedule(op, pat__string_at(page.strings, 3 * i),
                          pat__string_at(page.strings, 3 * i + 1), page.now_ms))
            return;
}

void pat__fire_ticks(pat__ticking_op *self, pat__step_fn *after_ticks) {
    self->after_ticks = after_ticks;
    self->op.step = read_due;
    pat__ask_for_schedules(&self->op, true, 0, SCHEDULES_PER_STEP);
}

static void read_next_tick(pat__op *op, const pat__replies *replies) {
    int64_t ms;
    if (pat__reply_int(replies->at[0], &ms) && ms >= -1)
        *(int64_t *)op->out = ms < 0 ? 0 : pat__max(ms, 1);
    else
        pat__op_unexpected(op);
}

pat_op pat__queue_tick(const pat_queue *queue, int64_t *next_in_ms) {
    static const pat__op_kind kind = {.name = "queue_tick",
                                      .handle = "queue",
                                      .size = sizeof(pat__ticking_op),
                                      .out_size = sizeof *next_in_ms};
    pat__ticking_op *const self = pat__op_new(&kind, queue, next_in_ms);
    if (pat__op_ok(self))
        pat__fire_ticks(self, read_next_tick);
    return pat__op_ready(self);
}
