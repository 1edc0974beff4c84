/* Declaring, listing and removing schedules. */
#include "patterns/queue/ticks.h"

#include "core/payload.h"
#include "patterns/queue/schedule.lua.h"
#include "patterns/queue/unschedule.lua.h"

static bool check_name(pat__op *op, pat_str name) {
    return pat__check_bytes(op, "name", name, PAT_MAX_SCHEDULE_NAME) &&
           (name.len > 0 || pat__op_fail(op, PAT_EINVAL, "name is empty"));
}

static bool check_schedule(pat__op *op, const char *cron, const pat_schedule_options *options) {
    pat_error error;
    int64_t unused;
    if (!PAT__OPTIONS_GIVEN(options, &error) ||
        pat_cron_next(cron, options->zone, 0, &unused, &error) != PAT_OK)
        return pat__op_fail_as(op, &error);
    return pat__check_priority(op, options->priority);
}

/* Copies cron in lower case and with single spaces, so that hosts that type it differently declare
 * the same schedule. */
static void copy_tidied(char *to, const char *cron) {
    const pat_str text = pat__trim(pat_cstr(cron));
    for (size_t i = 0; i < text.len; i++) {
        const char c = text.ptr[i];
        if ((unsigned char)c > ' ')
            *to++ = (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
        else if (i > 0 && (unsigned char)text.ptr[i - 1] > ' ')
            *to++ = ' ';
    }
    *to = '\0';
}

pat_op pat_queue_schedule(const pat_queue *queue, pat_str name, const char *cron, pat_str payload,
                          const pat_schedule_options *options) {
    static const pat__op_kind kind = {
        .name = "queue_schedule", .handle = "queue", .step = pat__step_count};
    const pat_schedule_options chosen = options ? *options : (pat_schedule_options){0};
    pat__op *const op = pat__op_new(&kind, queue, NULL);
    if (pat__op_ok(op) && check_name(op, name) && check_schedule(op, cron, &chosen) &&
        pat__check_payload(op, payload, queue->max_payload)) {
        pat__schedule_header header = {.priority = chosen.priority, .zone = chosen.zone};
        char bytes[PAT__MAX_HEADER_SIZE];
        copy_tidied(header.cron, cron);
        pat__queue_call(op, queue, &schedule_lua, PAT__CONTROL_KEYS);
        PAT__ARG(op, name);
        PAT__ARG(op, pat__skip(pat__write_schedule_header(bytes, &header), PAT__HEADER_TIMES_SIZE));
        PAT__ARG(op, payload);
    }
    return pat__op_ready(op);
}

pat_op pat_queue_unschedule(const pat_queue *queue, pat_str name, bool *found) {
    static const pat__op_kind kind = {.name = "queue_unschedule",
                                      .handle = "queue",
                                      .out_size = sizeof *found,
                                      .step = pat__step_flag};
    pat__op *const op = pat__op_new(&kind, queue, found);
    if (pat__op_ok(op) && check_name(op, name)) {
        pat__queue_call(op, queue, &unschedule_lua, PAT__CONTROL_KEYS);
        PAT__ARG(op, name);
        pat__repeat_if_unread(op);
    }
    return pat__op_ready(op);
}

void pat_schedules_clear(pat_schedules *schedules) {
    if (schedules) {
        pat__free_const(schedules->schedules);
        *schedules = (pat_schedules){0};
    }
}

static void clear_schedules(void *schedules) {
    pat_schedules_clear(schedules);
}

static void read_schedules(pat__op *op, const pat__replies *replies) {
    pat_schedules *const out = op->out;
    pat__schedule_page page;
    if (!pat__read_schedule_page(op, replies->at[0], &page))
        return;
    out->total = page.total;
    pat_schedule *const list =
        page.count > 0 ? pat__op_alloc_result(op, page.count * sizeof *list + page.bytes) : NULL;
    if (!list)
        return;
    out->schedules = list;
    out->count = page.count;
    char *text = (char *)(list + page.count);
    for (size_t i = 0; i < page.count; i++) {
        const pat_str name = pat__string_at(page.strings, 3 * i);
        pat__schedule_header header;
        if (!pat__read_schedule_header(op, name, pat__string_at(page.strings, 3 * i + 1), &header))
            return;
        list[i] = (pat_schedule){
            .zone = header.zone, .priority = header.priority, .next_ms = header.next_ms};
        list[i].name = pat__copy_and_advance(&text, name);
        list[i].cron = pat__copy_and_advance(&text, pat_cstr(header.cron)).ptr;
        list[i].payload = pat__copy_and_advance(&text, pat__string_at(page.strings, 3 * i + 2));
    }
}

pat_op pat_queue_list_schedules(const pat_queue *queue, int64_t offset, size_t count,
                                pat_schedules *out) {
    static const pat__op_kind kind = {.name = "queue_list_schedules",
                                      .handle = "queue",
                                      .out_size = sizeof *out,
                                      .step = read_schedules,
                                      .clear = clear_schedules};
    pat__op *const op = pat__op_new(&kind, queue, out);
    if (pat__op_ok(op) && pat__check_range(op, "offset", offset, 0, INT64_MAX) &&
        pat__check_array(op, "the page", op, count))
        pat__ask_for_schedules(op, false, offset, count);
    return pat__op_ready(op);
}
