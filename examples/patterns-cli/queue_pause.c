/* patterns-cli queue pause and resume */
#include "queue_access.h"

/* Any name can be paused, so a mistyped one would look like success. */
static void warn_if_empty(pat_client *db, const pat_queue *queue, const request *asked) {
    pat_queue_counts jobs;
    pat_error ignored;
    if (pat_run(db, pat_queue_stats(queue, &jobs), &ignored) == PAT_OK &&
        jobs.ready + jobs.delayed + jobs.leased + jobs.dead + jobs.done == 0)
        report_warning("%s holds no jobs; check the name", quoted(asked->operands[0]).text);
}

static int set_paused(pat_client *db, const pat_queue *queue, const request *asked) {
    const bool paused = asked->command == &queue_pause_command;
    const int code =
        perform_on_queue(db, asked, paused ? pat_queue_pause(queue) : pat_queue_resume(queue));
    if (code != EXIT_DONE)
        return code;
    report_value(flag_value("paused", paused));
    warn_if_empty(db, queue, asked);
    return EXIT_DONE;
}

static int run_set_paused(pat_client *db, const request *asked) {
    return with_queue(db, asked, set_paused);
}

const command queue_pause_command = {
    .topic = "queue",
    .verb = "pause",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Let no further job start, in any worker",
    .details = "Running jobs finish, and pushes and schedules go on adding jobs.",
    .run = run_set_paused,
};

const command queue_resume_command = {
    .topic = "queue",
    .verb = "resume",
    .operands = "NAME",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "End a pause, and wake the workers",
    .details = "It does no harm to a queue that is not paused.",
    .run = run_set_paused,
};
