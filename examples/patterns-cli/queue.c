/* patterns-cli queue stats, push, dead, retry and purge */
#include "queue_access.h"

static int stats(pat_client *db, const pat_queue *queue, const request *asked) {
    pat_queue_counts counts;
    const int code = perform_on_queue(db, asked, pat_queue_stats(queue, &counts));
    if (code != EXIT_DONE)
        return code;
    report_value(number_value("ready", counts.ready));
    report_value(number_value("delayed", counts.delayed));
    report_value(number_value("leased", counts.leased));
    report_value(number_value("dead", counts.dead));
    report_value(duration_value("oldest_ready", counts.oldest_ready_ms));
    report_value(number_value("behind", counts.behind));
    report_value(number_value("done", counts.done));
    report_value(flag_value("paused", counts.paused));
    return EXIT_DONE;
}

static int push(pat_client *db, const pat_queue *queue, const request *asked) {
    const pat_push_options how = {.id = pat_cstr(asked->text[OPT_ID]),
                                  .delay_ms = asked->number[OPT_DELAY],
                                  .priority = (int)asked->number[OPT_PRIORITY],
                                  .replace = asked->given & OPT(REPLACE),
                                  .order_key = pat_cstr(asked->text[OPT_ORDER_KEY])};
    if (how.replace && !asked->text[OPT_ID])
        return report_failure(EXIT_USAGE, "--replace needs an --id");
    pat_str payload;
    const int code = read_payload(asked, asked->operands[1], &payload);
    if (code != EXIT_DONE)
        return code;

    pat_pushed pushed;
    pat_error err;
    const pat_status status = pat_run(db, pat_queue_push(queue, payload, &how, &pushed), &err);
    if (status == PAT_EINDOUBT)
        return report_failure(EXIT_IN_DOUBT, "%s; to be sure, push again with --id %s", err.message,
                              pushed.id);
    if (status != PAT_OK)
        return report_queue_error(asked, &err);
    report_value(flag_value("added", pushed.added));
    report_value(text_value("id", pat_cstr(pushed.id)));
    if (how.replace)
        report_value(flag_value("replaced", pushed.replaced));
    return pushed.added || pushed.replaced ? EXIT_DONE : EXIT_NO;
}

static row dead_row(const void *source, size_t index) {
    const pat_job *job = &((const pat_jobs *)source)->jobs[index];
    return (row){{
        text_value("id", job->id),
        time_value("pushed", job->pushed_ms),
        time_value("died", job->died_ms),
        number_value("attempts", job->attempt),
        number_value("priority", job->priority),
        text_value("reason", job->reason),
        text_value("payload", job->payload),
    }};
}

static int dead(pat_client *db, const pat_queue *queue, const request *asked) {
    pat_jobs jobs;
    const int code = perform_on_queue(db, asked,
                                      pat_queue_list_dead(queue, asked->number[OPT_OFFSET],
                                                          (size_t)asked->number[OPT_COUNT], &jobs));
    if (code == EXIT_DONE) {
        report_value(number_value("total", jobs.total));
        report_table("jobs", dead_row, &jobs, jobs.count);
    }
    pat_jobs_clear(&jobs);
    return code;
}

static int retry(pat_client *db, const pat_queue *queue, const request *asked) {
    const char *id = asked->operands[1];
    const bool all = asked->given & OPT(ALL);
    if (all == (id != NULL))
        return report_failure(EXIT_USAGE, "give either an ID or --all");

    int64_t count = 0;
    bool found = false;
    const int code = perform_on_queue(db, asked,
                                      all ? pat_queue_retry_dead(queue, &count)
                                          : pat_queue_retry(queue, pat_cstr(id), &found));
    if (code != EXIT_DONE)
        return code;
    report_value(number_value("retried", all ? count : found));
    return all || found ? EXIT_DONE : EXIT_NO;
}

static int purge(pat_client *db, const pat_queue *queue, const request *asked) {
    int64_t count;
    const int code = perform_on_queue(db, asked, pat_queue_purge_dead(queue, &count));
    if (code == EXIT_DONE)
        report_value(number_value("purged", count));
    return code;
}

static int run_stats(pat_client *db, const request *asked) {
    return with_queue(db, asked, stats);
}

static int run_push(pat_client *db, const request *asked) {
    return with_queue(db, asked, push);
}

static int run_dead(pat_client *db, const request *asked) {
    return with_queue(db, asked, dead);
}

static int run_retry(pat_client *db, const request *asked) {
    return with_queue(db, asked, retry);
}

static int run_purge(pat_client *db, const request *asked) {
    return with_queue(db, asked, purge);
}

const command queue_stats_command = {
    .topic = "queue",
    .verb = "stats",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Count a queue's jobs by state",
    .details = "oldest_ready is the longest that a ready job has waited. behind counts the ready\n"
               "jobs that wait for another of their order key, and done those that are still kept.",
    .run = run_stats,
};

const command queue_push_command = {
    .topic = "queue",
    .verb = "push",
    .operands = "NAME (PAYLOAD | -)",
    .min_operands = 2,
    .max_operands = 2,
    .accepts =
        OPT(ID) | OPT(REPLACE) | OPT(ORDER_KEY) | OPT(DELAY) | OPT(PRIORITY) | OPT(MAX_PAYLOAD),
    .summary = "Add a job",
    .details = "With - the payload is all of standard input. Exits with 1 if the id is taken,\n"
               "unless --replace is given. A running job that is replaced runs once more.",
    .run = run_push,
};

const command queue_dead_command = {
    .topic = "queue",
    .verb = "dead",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .accepts = OPT(COUNT) | OPT(OFFSET),
    .summary = "List dead jobs, oldest first",
    .details = "A page ends early at 16 MB of payloads.",
    .run = run_dead,
};

const command queue_retry_command = {
    .topic = "queue",
    .verb = "retry",
    .operands = "NAME (ID | --all)",
    .min_operands = 1,
    .max_operands = 2,
    .accepts = OPT(ALL),
    .summary = "Make a dead job ready again, or all",
    .details = "It gets all its attempts back. Exits with 1 if no dead job has that id, or if its\n"
               "payload is lost.",
    .run = run_retry,
};

const command queue_purge_command = {
    .topic = "queue",
    .verb = "purge",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Remove all dead jobs",
    .details = "Jobs in other states stay.",
    .run = run_purge,
};
