/* patterns-cli queue schedules, schedule and unschedule */
#include "kept.h"
#include "queue_access.h"
#include "stored_key.h"

#include <stdlib.h>

typedef struct {
    pat_schedule *all;
    size_t count;
    int64_t total; /* As the last page gave it. */
} listing;

/* As --zone takes it. */
static value zone_value(pat_zone zone) {
    const int minutes = abs(zone.offset_minutes);
    const char *const offset =
        keep_format("%c%02d:%02d", zone.offset_minutes < 0 ? '-' : '+', minutes / 60, minutes % 60);
    return text_value("zone", pat_cstr(zone.local ? "local" : offset));
}

static void keep_schedule(listing *self, pat_schedule one) {
    one.name = keep_bytes(one.name);
    one.payload = keep_bytes(one.payload);
    one.cron = keep_bytes(pat_cstr(one.cron)).ptr;
    self->all = with_room(self->all, self->count, sizeof one);
    self->all[self->count++] = one;
}

static int read_pages(pat_client *db, const pat_queue *queue, const request *asked, listing *self) {
    for (;;) {
        pat_schedules page;
        const int code = perform_on_queue(
            db, asked, pat_queue_list_schedules(queue, (int64_t)self->count, PAT_MAX_BATCH, &page));
        if (code != EXIT_DONE)
            return code;
        for (size_t i = 0; i < page.count; i++)
            keep_schedule(self, page.schedules[i]);
        self->total = page.total;
        const bool is_last = page.count == 0 || (int64_t)self->count >= page.total;
        pat_schedules_clear(&page);
        if (is_last)
            return EXIT_DONE;
    }
}

static int compare_names(const void *a, const void *b) {
    return compare(((const pat_schedule *)a)->name, ((const pat_schedule *)b)->name);
}

/* Pages are in the order of the next ticks, so a tick between two of them can repeat a schedule. */
static void sort_without_repeats(listing *self) {
    if (self->count < 2)
        return;
    qsort(self->all, self->count, sizeof *self->all, compare_names);
    size_t distinct = 1;
    for (size_t i = 1; i < self->count; i++)
        if (!equal(self->all[i].name, self->all[distinct - 1].name))
            self->all[distinct++] = self->all[i];
    self->count = distinct;
}

static row schedule_row(const void *source, size_t index) {
    const pat_schedule *const one = &((const pat_schedule *)source)[index];
    return (row){{
        text_value("name", one->name),
        text_value("cron", pat_cstr(one->cron)),
        zone_value(one->zone),
        time_value("next", one->next_ms),
        number_value("priority", one->priority),
        text_value("payload", one->payload),
    }};
}

static int list(pat_client *db, const pat_queue *queue, const request *asked) {
    listing self = {0};
    const int code = read_pages(db, queue, asked, &self);
    if (code != EXIT_DONE)
        return code;
    sort_without_repeats(&self);
    report_value(number_value("total", self.total));
    report_table("schedules", schedule_row, self.all, self.count);
    if ((int64_t)self.count != self.total)
        report_warning("the schedules changed while they were read, so some may be missing");
    return EXIT_DONE;
}

static int declare(pat_client *db, const pat_queue *queue, const request *asked) {
    const pat_str name = pat_cstr(asked->operands[1]);
    const char *const cron = asked->operands[2];
    const pat_schedule_options how = {.zone = zone_of(asked->number[OPT_ZONE]),
                                      .priority = (int)asked->number[OPT_PRIORITY]};
    int64_t next_ms;
    pat_error err;
    if (pat_cron_next(cron, how.zone, unix_ms(), &next_ms, &err) != PAT_OK)
        return report_error(&err);

    pat_str payload;
    int code = read_payload(asked, asked->operands[3], &payload);
    if (code == EXIT_DONE)
        code = perform_on_queue(db, asked, pat_queue_schedule(queue, name, cron, payload, &how));
    if (code != EXIT_DONE)
        return code;
    report_value(text_value("name", name));
    report_value(zone_value(how.zone));
    report_value(time_value("next", next_ms));
    if (how.zone.local)
        report_warning("local means the workers' zone; next is right only if this machine has it");
    return EXIT_DONE;
}

static int withdraw(pat_client *db, const pat_queue *queue, const request *asked) {
    bool found;
    const int code = perform_on_queue(
        db, asked, pat_queue_unschedule(queue, pat_cstr(asked->operands[1]), &found));
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("removed", found));
    return found ? EXIT_DONE : EXIT_NO;
}

static int run_list(pat_client *db, const request *asked) {
    return with_queue(db, asked, list);
}

static int run_declare(pat_client *db, const request *asked) {
    return with_queue(db, asked, declare);
}

static int run_withdraw(pat_client *db, const request *asked) {
    return with_queue(db, asked, withdraw);
}

const command queue_schedules_command = {
    .topic = "queue",
    .verb = "schedules",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "List a queue's schedules, with their next ticks",
    .details = "It lists all, by name. next is in UTC, and in the past while no worker runs.",
    .run = run_list,
};

const command queue_schedule_command = {
    .topic = "queue",
    .verb = "schedule",
    .operands = "NAME SCHEDULE CRON [PAYLOAD | -]",
    .min_operands = 3,
    .max_operands = 4,
    .surplus_advice = "put CRON in quotes",
    .accepts = OPT(ZONE) | OPT(PRIORITY) | OPT(MAX_PAYLOAD),
    .own_meanings = {{OPT_ZONE, "Of CRON: +05:30, -08:00, or local to the workers", "+00:00"}},
    .summary = "Add a job at each tick of a cron expression",
    .details = "It replaces any schedule named SCHEDULE. Put CRON in quotes: '30 2 * * mon-fri'.\n"
               "It has five fields, or six with seconds first, or is a word such as @daily.\n"
               "With - the payload is all of standard input. The queue's workers fire the ticks.",
    .run = run_declare,
};

const command queue_unschedule_command = {
    .topic = "queue",
    .verb = "unschedule",
    .operands = "NAME SCHEDULE",
    .min_operands = 2,
    .max_operands = 2,
    .summary = "Remove a schedule",
    .details = "The jobs that it has added stay. Exits with 1 if there is no such schedule.",
    .run = run_withdraw,
};
